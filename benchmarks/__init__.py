"""Measures gherkube against its speed targets: `make bench`."""
