"""Keeps a suite's clusters for as long as it is watched."""

import contextlib
import os

from filelock import FileLock

from gherkube.clusters import lifecycle
from gherkube.clusters.base import Cluster
from gherkube.config.model import DEFAULT_CLUSTER, ClusterSettings, Config


class WatchedClusters:
    """Starts those that are not kept already. Other commands find them as they do kept ones."""

    def __init__(self, *, keep: bool) -> None:
        self._owner = None if keep else os.getpid()  # which they follow even if it is killed
        self._own: dict[str, Cluster] = {}

    def ensure(self, config: Config, provider: str | None) -> None:
        """Start each cluster that does not run, or not as the config asks."""
        for name, settings in lifecycle.keepable(config).items():
            if lifecycle.provider_class(settings.provider).is_shared:
                continue
            if name in self._own and self._own[name].settings != settings:
                lifecycle.remove(self._own.pop(name).directory)
            wanted = provider if name == DEFAULT_CLUSTER else settings.provider
            if not lifecycle.find_kept(config.directory, settings, wanted, name):
                self._start(config, name, settings)

    def remove(self) -> None:
        """Remove those that `ensure` started, unless they are to be kept."""
        with contextlib.ExitStack() as each_even_after_an_error:
            for cluster in self._own.values():
                if self._owner:
                    each_even_after_an_error.callback(lifecycle.remove, cluster.directory)
                else:
                    lifecycle.remove_unstarted(cluster)

    def _start(self, config: Config, name: str, settings: ClusterSettings) -> None:
        cluster = self._own[name] = lifecycle.make_kept(config.directory, settings, name)
        with FileLock(cluster.files.start_lock):
            if not lifecycle.ensure_started(cluster, self._owner):  # another command was faster
                del self._own[name]
