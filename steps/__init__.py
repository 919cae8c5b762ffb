"""Sentences particular to the systems that this repository tests."""
