"""One scenario: its state, its waits, and the Python API that sentences and tests call."""
