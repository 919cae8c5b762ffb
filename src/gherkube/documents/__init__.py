"""Reads what users write: text files, features, variables, YAML and manifests."""
