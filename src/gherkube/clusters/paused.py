"""Lets other commands find the clusters of a run that has paused at a failure."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from gherkube.clusters.base import Cluster
from gherkube.clusters.lifecycle import cluster_in, kept_directory
from gherkube.clusters.programs import cache_directory


@contextlib.contextmanager
def announced(suite: Path, clusters: Mapping[str, Cluster]) -> Iterator[None]:
    """Have `find_paused` return these clusters, by their names in the config."""
    with contextlib.ExitStack() as links:
        for name, cluster in clusters.items():
            link = _link(suite, name)
            with contextlib.suppress(OSError):  # the pause is of use without it
                link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(cluster.directory)
                links.callback(link.unlink, missing_ok=True)
        yield


def find_paused(suite: Path, name: str) -> Cluster | None:
    """The running cluster of a suite's paused run."""
    cluster = cluster_in(_link(suite, name).resolve())
    return cluster if cluster and cluster.is_running() else None


def _link(suite: Path, name: str) -> Path:
    return cache_directory() / "paused" / kept_directory(suite, name).name
