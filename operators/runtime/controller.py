"""The reconcile loop for one kind."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from operators.runtime.client import ApiError
from operators.runtime.informer import Change, Informer
from operators.runtime.manager import Component, Manager
from operators.runtime.objects import Key, Kind, Object, dig
from operators.runtime.workqueue import WorkQueue

Mapper = Callable[[Change], Iterable[Key]]
"""From a change of any kind to the objects that it makes worth reconciling."""


class Controller(Component):
    """Watches `kind`, and calls `reconcile` for each object that changes."""

    kind: ClassVar[Kind]
    workers: ClassVar[int] = 3
    longest_retry: ClassVar[float] = 10.0
    expected_errors: ClassVar[tuple[type[Exception], ...]] = ()
    """Failures that, like the server's refusals, are logged without a traceback."""

    def __init__(self, manager: Manager) -> None:
        super().__init__(manager)
        self.queue = WorkQueue(self.longest_retry)
        self._watches: set[tuple[Informer, Mapper]] = set()
        self._watches_lock = threading.Lock()
        self._started = False

    def reconcile(self, obj: Object) -> float | None:
        """Gets a fresh copy from the server. Gives the seconds until another pass, if any.

        An exception brings another pass after a growing delay.
        """
        raise NotImplementedError

    def forget(self, key: Key) -> None:
        """Runs instead of `reconcile` when the object is gone."""

    def setup(self) -> None:
        self.cache = self.watch(self.kind, self.itself)

    def start(self) -> None:
        self._started = True
        for _ in range(self.workers):
            threading.Thread(target=self._work, name=self.kind.name, daemon=True).start()

    def watch(
        self, kind: Kind, mapper: Mapper, *, namespace: str = "", selector: str = ""
    ) -> Informer:
        """Queues what `mapper` names at each change. Repeating it with one method adds nothing.

        Within a reconcile it also waits for the cache, so that no later change is missed.
        """
        informer = self.manager.informer(kind, namespace=namespace, selector=selector)
        with self._watches_lock:
            is_new = (informer, mapper) not in self._watches
            self._watches.add((informer, mapper))
        if is_new:
            informer.subscribe(lambda change: self.enqueue(mapper(change)))
        if self._started:
            informer.wait(self.options.cache_sync_timeout)
        return informer

    def enqueue(self, keys: Iterable[Key]) -> None:
        for key in keys:
            self.queue.add(key)

    def itself(self, change: Change) -> Iterable[Key]:
        """Maps a change of the controller's own kind, unless only the status changed."""
        if change.type == "MODIFIED" and change.old and _intent(change.old) == _intent(change.obj):
            return []
        return [Key.of(change.obj)]

    def owners(self, change: Change) -> Iterable[Key]:
        """Maps a change to the object's owners of this kind, past and present."""
        namespaced = self.client.resource(self.kind).namespaced
        return {
            Key(reference["name"], Key.of(obj).namespace if namespaced else "")
            for obj in (change.obj, change.old or {})
            for reference in dig(obj, "metadata", "ownerReferences") or []
            if Kind.of(reference) == self.kind
        }

    def everything(self, _change: Change) -> Iterable[Key]:
        """Maps a change to every object of this kind."""
        return [Key.of(obj) for obj in self.manager.informer(self.kind).list()]

    def add_finalizer(self, obj: Object, name: str) -> None:
        """Like `remove_finalizer`, takes `patch` and brings `obj`'s metadata up to date."""
        if name not in (present := obj["metadata"].get("finalizers", [])):
            self._set_finalizers(obj, [*present, name])

    def remove_finalizer(self, obj: Object, name: str) -> None:
        if name in (present := obj["metadata"].get("finalizers", [])):
            self._set_finalizers(obj, [other for other in present if other != name])

    @contextmanager
    def saving_status(self, obj: Object) -> Iterator[None]:
        """Writes `obj`'s status at the end, also after an exception, if it was changed."""
        before = copy.deepcopy(obj.get("status"))
        try:
            yield
        finally:
            if obj.get("status") != before:
                self.save_status(obj)

    def save_status(self, obj: Object) -> None:
        """Takes `update` on the status. Fails with 409 if `obj` is stale."""
        obj["metadata"] = self.client.update_status(obj)["metadata"]

    def _set_finalizers(self, obj: Object, finalizers: list[str]) -> None:
        metadata = {"finalizers": finalizers, "resourceVersion": obj["metadata"]["resourceVersion"]}
        obj["metadata"] = self.client.patch(obj, {"metadata": metadata})["metadata"]

    def _work(self) -> None:
        while True:
            key = self.queue.take()
            succeeded = self._attempt(key)
            self.queue.done(key, failed=not succeeded)
            result = "success" if succeeded else "error"
            self.manager.count("reconcile_total", controller=self.kind.name, result=result)

    def _attempt(self, key: Key) -> bool:
        try:
            if (obj := self.client.find(self.kind, *key)) is None:
                self.forget(key)
            elif (delay := self.reconcile(obj)) is not None:
                self.queue.add(key, delay)
        except Exception as error:
            if isinstance(error, ApiError) and error.code == 409:
                self.log.info("%s will be reconciled again: %s", key, error)
            elif isinstance(error, (ApiError, *self.expected_errors)):
                self.log.error("failed to reconcile %s: %s", key, error)
            else:
                self.log.exception("failed to reconcile %s", key)
            return False
        return True


def _intent(obj: Object) -> Object:
    metadata = obj["metadata"] | {"resourceVersion": None, "managedFields": None}
    return obj | {"metadata": metadata, "status": None}
