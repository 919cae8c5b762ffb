"""A cluster of real nodes and pods, made by the `kind` program on Docker or Podman."""

from gherkube.providers.kind.cluster import KindCluster

__all__ = ["KindCluster"]
