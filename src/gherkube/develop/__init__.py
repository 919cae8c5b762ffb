"""Runs an operator under a debugger, or so that it records its coverage."""
