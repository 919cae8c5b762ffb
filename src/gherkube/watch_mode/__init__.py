"""`gherkube run --watch`: notices changes, and chooses the scenarios that they touch."""
