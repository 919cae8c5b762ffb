"""A cache of one kind, kept current by list and watch."""

from __future__ import annotations

import http.client
import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

from operators.runtime.client import ApiError, Client
from operators.runtime.objects import Key, Kind, Object

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 0.1
LAST_RETRY_SECONDS = 30.0


class NotSynced(Exception):
    """A cache could not be filled in time."""


class Change(NamedTuple):
    """One watch event, with the version that it replaces."""

    type: str
    """ADDED, MODIFIED or DELETED."""
    obj: Object
    old: Object | None


class Informer:
    """Cached objects are shared: copy one before changing it."""

    def __init__(self, client: Client, kind: Kind, namespace: str = "", selector: str = "") -> None:
        self.kind = kind
        self._client, self._namespace, self._selector = client, namespace, selector
        self._objects: dict[Key, Object] = {}
        self._handlers: list[Callable[[Change], None]] = []
        self._lock = threading.RLock()
        self._synced = threading.Event()
        self._wanted = threading.Event()
        self._problem = "no answer"
        threading.Thread(target=self._run, name=f"watch {kind.name}", daemon=True).start()

    @property
    def synced(self) -> bool:
        return self._synced.is_set()

    def wait(self, timeout: float) -> None:
        """Returns once the cache is filled; else raises NotSynced with the last failure."""
        if not self.synced:
            self._wanted.set()
        if not self._synced.wait(timeout):
            raise NotSynced(
                f"timed out waiting for the cache of {self.kind.name} to sync: {self._problem}"
            )

    def get(self, name: str, namespace: str = "") -> Object | None:
        return self._objects.get(Key(name, namespace))

    def list(self, namespace: str = "") -> list[Object]:
        cached = sorted(self._objects.copy().items())
        return [obj for key, obj in cached if namespace in ("", key.namespace)]

    def subscribe(self, handler: Callable[[Change], None]) -> None:
        """The handler first hears of every cached object, as ADDED. It should be quick."""
        with self._lock:
            self._handlers.append(handler)
            for obj in self.list():
                self._tell(handler, Change("ADDED", obj, None))

    def _run(self) -> None:
        version, delay = "", FIRST_RETRY_SECONDS
        while True:
            try:
                version = version or self._relist()
                self._synced.set()
                for event, obj in self._client.watch(
                    self.kind, version, self._namespace, selector=self._selector
                ):
                    version = obj["metadata"]["resourceVersion"]
                    if event != "BOOKMARK":
                        self._record(obj, deleted=event == "DELETED")
                delay = FIRST_RETRY_SECONDS
            except (ApiError, OSError, http.client.HTTPException, ValueError) as error:
                if isinstance(error, ApiError):
                    version = ""
                    if error.code == 410:
                        continue
                    if error.code == 404:  # its CRD is gone, and may come back
                        self._synced.clear()
                self._problem = str(error)
                log.warning("failed to watch %s: %s", self.kind.name, error)
                self._wanted.wait(delay)
                self._wanted.clear()
                delay = min(delay * 2, LAST_RETRY_SECONDS)

    def _relist(self) -> str:
        # As in client-go, only the first list accepts any version.
        items, version = self._client.snapshot(
            self.kind, self._namespace, selector=self._selector, version="" if self.synced else "0"
        )
        for key in self._objects.keys() - {Key.of(obj) for obj in items}:
            self._record(self._objects[key], deleted=True)
        for obj in items:
            if obj != self._objects.get(Key.of(obj)):
                self._record(obj, deleted=False)
        return version

    def _record(self, obj: Object, *, deleted: bool) -> None:
        key = Key.of(obj)
        with self._lock:
            old = self._objects.get(key)
            if deleted:
                self._objects.pop(key, None)
            else:
                self._objects[key] = obj
            event = "DELETED" if deleted else "MODIFIED" if old else "ADDED"
            for handler in self._handlers:
                self._tell(handler, Change(event, obj, old))

    def _tell(self, handler: Callable[[Change], None], change: Change) -> None:
        try:
            handler(change)
        except Exception:
            log.exception("failed to handle %s %s", self.kind.name, Key.of(change.obj))
