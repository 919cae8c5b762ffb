"""A system as it runs: its pods, readiness, scaling and log."""
