"""One module or package for each value of `cluster.provider`."""
