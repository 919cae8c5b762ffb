"""Reference operator for the locked resources of operator-utils."""
