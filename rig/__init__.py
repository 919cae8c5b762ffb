"""Real kind on a machine with no image registry, in a network with no way out."""
