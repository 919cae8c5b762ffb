"""Checks features and config without a cluster, and lists the sentences."""
