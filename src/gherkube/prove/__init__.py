"""Shows that scenarios can fail: without their systems, and against seeded faults."""
