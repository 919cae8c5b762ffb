"""A system's manifests: reading, rendering and overriding them. Needs no cluster."""
