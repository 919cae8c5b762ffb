"""A worker's watches, one per kind, shared by its scenarios."""

from __future__ import annotations

import threading
from collections.abc import Callable

from gherkube.kube.api import Api
from gherkube.kube.discovery import Kind
from gherkube.kube.watch import Watch

_IDLE_SCENARIOS = 50


class Journal:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.changed = threading.Condition()
        self.start = 0
        """The resourceVersion at which the present scenario began."""
        self._watches: dict[Kind, Watch] = {}
        self._last_used: dict[Kind, int] = {}
        self._scenarios = 0

    def begin(self, resource_version: int) -> None:
        """Start a scenario: free what came before, and watches that nobody uses."""
        self.start = resource_version
        self._scenarios += 1
        for kind, watch in list(self._watches.items()):
            if watch.feed.is_served and self._scenarios - self._last_used[kind] < _IDLE_SCENARIOS:
                watch.release_until(resource_version)
            else:
                self._watches.pop(kind).close()
                del self._last_used[kind]
                self.api.discovery.forget()

    def watch(self, kind: Kind) -> Watch:
        """A kind that is first named late is replayed from the scenario's start."""
        if kind not in self._watches:
            start = self.start or self.api.list(kind, name="gherkube-revision").resource_version
            self._watches[kind] = Watch(self.api.client, kind, start, self.changed)
        self._last_used[kind] = self._scenarios
        return self._watches[kind]

    def wait(self, has_news: Callable[[], bool], seconds: float) -> None:
        with self.changed:
            self.changed.wait_for(has_news, max(seconds, 0))

    def close(self) -> None:
        while self._watches:
            self._watches.popitem()[1].close()
