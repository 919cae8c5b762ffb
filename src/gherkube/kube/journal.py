"""A worker's watches, shared by its scenarios."""

import threading
import time
from collections.abc import Callable

from gherkube.kube.api import Api
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import Kind
from gherkube.kube.rights import Right
from gherkube.kube.watch import Watch

_IDLE_SCENARIOS = 50

_Scope = tuple[Kind, str | None]
"""A kind, and a namespace or None for all."""


class Journal:
    """Opens one watch for each kind on demand, and keeps its versions for the present scenario."""

    def __init__(
        self, api: Api, changed: threading.Condition | None = None, namespace: str | None = None
    ) -> None:
        """With the `namespace` of all scenarios, it watches each namespace by itself."""
        self.api = api
        self._namespace = namespace
        self.changed = changed or threading.Condition()
        """Shared by the journals of all clusters, so that one wait can follow several."""
        self.start = 0
        """The resourceVersion at which the present scenario began."""
        self.namespaces: set[str | None] = set()
        """Those that were looked into since then."""
        self._watches: dict[_Scope, Watch] = {}
        self._last_used: dict[_Scope, int] = {}
        self._scenarios = 0

    def begin(self, resource_version: int) -> None:
        """Start a scenario: free what came before, and watches that nobody uses."""
        self.start = resource_version
        self.namespaces = set()
        self._scenarios += 1
        for scope, watch in list(self._watches.items()):
            is_idle = self._scenarios - self._last_used[scope] >= _IDLE_SCENARIOS
            if watch.feed.is_served and not is_idle and watch.namespace in (None, self._namespace):
                watch.release_until(resource_version)
                continue
            self._watches.pop(scope).close()
            del self._last_used[scope]
            if is_idle or not watch.feed.is_served:
                self.api.discovery.forget()

    def watch(self, kind: Kind, namespace: str | None = None) -> Watch:
        """The watch that covers a kind in a namespace. A new one replays from the scenario's start.

        One cluster-wide watch serves every namespace. Where the server forbids that, `namespace`
        gets a watch of its own, which lasts until the next scenario begins.
        """
        self.namespaces.add(namespace)
        if (kind, namespace) in self._watches or (self._namespace and kind.namespaced):
            return self._open(kind, namespace)
        try:
            return self._open(kind, None)
        except ApiError as error:
            if not (error.status == 403 and namespace and kind.namespaced):
                raise
        return self._open(kind, namespace)

    def wait(self, is_done: Callable[[], bool], seconds: float) -> None:
        """Block until `is_done` is true or the time is up. It is called after each change."""
        deadline = time.monotonic() + seconds
        while True:
            left = max(deadline - time.monotonic(), 0)
            with self.changed:
                if self.changed.wait_for(is_done, min(left, 1)):
                    return
            if any(watch.feed.connected_at is None for watch in list(self._watches.values())):
                self.api.client.raise_on_breakdown()
            if left <= 1:
                return

    def close(self) -> None:
        while self._watches:
            self._watches.popitem()[1].close()

    def _open(self, kind: Kind, namespace: str | None) -> Watch:
        scope = kind, namespace
        if scope not in self._watches:
            verbs = [verb for verb in ("list", "watch") if verb in kind.verbs]
            self.api.rights.require(*Right.on(kind, namespace, *verbs))
            start = self.start
            if not start and "watch" in kind.verbs:
                # A name keeps the listing small; only its resourceVersion is wanted.
                start = self.api.list(kind, namespace, name="gherkube").resource_version
            self._watches[scope] = Watch(self.api.client, kind, start, self.changed, namespace)
        self._last_used[scope] = self._scenarios
        return self._watches[scope]
