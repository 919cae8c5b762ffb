"""The kubelet's API, which the API server calls for `kubectl logs`, `exec` and `port-forward`.

It has no port: connections come through the egress socket in the cluster's private directory.
"""
