"""One result record, and its rendering in each format."""
