"""Compares what a check reads with its kind's schema. Only `store` needs a cluster."""
