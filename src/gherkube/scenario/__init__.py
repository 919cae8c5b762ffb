"""One scenario: its namespace, variables, writes, waits and clean-up. The typed Python API."""
