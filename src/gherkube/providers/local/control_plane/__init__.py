"""Runs etcd, kube-apiserver and kube-controller-manager as children of the supervisor."""
