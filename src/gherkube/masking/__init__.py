"""Keeps the values of Secrets out of all output."""
