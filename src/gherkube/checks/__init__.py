"""Functions from objects to mismatches. They read no file, cluster or clock.

The one side effect is in `regex`, which limits a search with a signal timer.
"""
