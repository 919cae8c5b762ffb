"""Behaviour-driven end-to-end tests for Kubernetes operators."""
