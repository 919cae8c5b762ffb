"""Permissions: parsing them, asking the API server, and evaluating roles and bindings."""
