"""Systems under test: installing them, and stopping, starting and varying them."""
