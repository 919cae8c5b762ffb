"""A reference operator for KollectClusterScope: a ceiling on what targets may collect."""
