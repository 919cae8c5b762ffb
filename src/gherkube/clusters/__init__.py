"""The `local`, `kind` and `existing` clusters, behind the one interface in `base`."""
