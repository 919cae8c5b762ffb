"""The proxy between a system and the API server, and the faults that it causes."""
