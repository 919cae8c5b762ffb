"""A reference operator for OperatorPolicy: it installs and removes operators through OLM v0."""
