"""Reading what users write: text files, variables, YAML and manifests."""
