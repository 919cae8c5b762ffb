"""The built-in sentences, a module per topic."""
