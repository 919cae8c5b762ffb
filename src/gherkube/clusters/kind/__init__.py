"""A cluster of real nodes and pods, made by the `kind` program on Docker or Podman."""

from gherkube.clusters.kind.cluster import KindCluster

__all__ = ["KindCluster"]
