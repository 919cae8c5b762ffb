"""The Kubernetes API as plain dicts: a client, discovery, watches and the journal."""
