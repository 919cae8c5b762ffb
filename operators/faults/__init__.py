"""Seeded faults: for each operator, a module of subclasses marked with `runtime.fault`."""
