"""Child processes, network namespaces and the bubblewrap sandbox. Nothing here knows the API."""
