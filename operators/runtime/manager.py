"""What an operator's components share: the client, the caches, health and metrics."""

from __future__ import annotations

import argparse
import logging
import threading
from collections import Counter
from collections.abc import Sequence

from operators.runtime.client import Client
from operators.runtime.events import record_event
from operators.runtime.informer import Informer
from operators.runtime.objects import Kind, Object
from operators.runtime.servers import Response, serve

log = logging.getLogger(__name__)


class Component:
    """A part of an operator: a controller, or a server."""

    def __init__(self, manager: Manager) -> None:
        self.manager = manager
        self.client = manager.client
        self.options = manager.options
        self.log = logging.getLogger(type(self).__name__)

    def setup(self) -> None:
        """Asks for caches and opens servers. Caches asked for here must sync before `start`."""

    def start(self) -> None:
        """Begins work in the background."""


class Manager:
    """Runs an operator's components, and owns what they share."""

    def __init__(self, name: str, client: Client, options: argparse.Namespace) -> None:
        self.name, self.client, self.options = name, client, options
        self.ready = False
        """What /readyz answers. True once started; a component may set it sooner."""
        self._informers: dict[tuple[Kind, str, str], Informer] = {}
        self._counters: Counter[str] = Counter()
        self._lock = threading.Lock()

    def informer(self, kind: Kind, *, namespace: str = "", selector: str = "") -> Informer:
        """The shared cache, started at first use. It may not have synced yet."""
        with self._lock:
            scope = (kind, namespace, selector)
            if scope not in self._informers:
                self._informers[scope] = Informer(self.client, *scope)
            return self._informers[scope]

    def event(self, about: Object, reason: str, message: str, *, warning: bool = False) -> None:
        type_ = "Warning" if warning else "Normal"
        record_event(self.client, self.name, about, type_, reason, message)

    def count(self, metric: str, **labels: str) -> None:
        """Raises a counter that /metrics shows."""
        pairs = ",".join(f'{name}="{value}"' for name, value in labels.items())
        with self._lock:
            self._counters[f"{metric}{{{pairs}}}"] += 1

    def start(self, components: Sequence[Component]) -> None:
        """Raises NotSynced if a cache cannot be filled, as for want of a permission."""
        if self.options.health_port:
            serve(self.options.health_port, self._report)
        for component in components:
            component.setup()
        for informer in list(self._informers.values()):
            informer.wait(self.options.cache_sync_timeout)
        for component in components:
            component.start()
        log.info("Starting workers")
        self.ready = True

    def _report(self, path: str, _body: bytes) -> Response:
        if path == "/metrics":
            with self._lock:
                lines = [f"{series} {n}\n" for series, n in sorted(self._counters.items())]
            return Response(200, "".join(lines).encode(), {"Content-Type": "text/plain"})
        if path == "/readyz" and not self.ready:
            return Response(503, b"not started")
        return Response(200, b"ok") if path in ("/healthz", "/readyz") else Response(404)
