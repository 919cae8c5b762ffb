"""Reference operators that the suites run against by default. They need only Python."""
