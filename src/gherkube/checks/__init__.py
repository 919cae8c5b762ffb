"""Pure functions from objects to mismatches: no I/O and no clock."""
