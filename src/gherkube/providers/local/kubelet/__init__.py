"""Stands in for the scheduler, the kubelet, kube-proxy and DNS of a cluster with one node."""
