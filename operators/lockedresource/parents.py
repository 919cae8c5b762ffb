"""The two kinds that declare locked objects."""

import copy
from collections.abc import Iterable
from typing import Any, ClassVar

from operators.lockedresource.enforcer import Enforcer, Lock, status_key
from operators.lockedresource.paths import BadPath
from operators.lockedresource.templates import load, render
from operators.runtime import (
    ApiError,
    Change,
    Controller,
    Key,
    Kind,
    Manager,
    NotSynced,
    Object,
    UnknownKind,
    annotations,
    dig,
    is_terminating,
    labels,
    now,
)

API_VERSION = "operator-utils.example.io/v1alpha1"
FINALIZER = "MyCRD_controller"
ALWAYS_EXCLUDED = (".metadata", ".status", ".spec.replicas")
REASONS = {
    "ReconcileSuccess": "LastReconcileCycleSucceded",  # as upstream spells it
    "ReconcileError": "LastReconcileCycleFailed",
    "Initializing": "ReconcilerManagerRestarting",
}


class BadEntry(ValueError):
    """Stops all of a parent's entries from taking effect."""


class Parents(Controller):
    """Reconciles a kind whose entries declare locked objects."""

    entries_field: ClassVar[str]
    enforcer: ClassVar[type[Enforcer]] = Enforcer
    expected_errors = (BadEntry, BadPath, NotSynced)
    longest_retry = 1.0

    def __init__(self, manager: Manager) -> None:
        super().__init__(manager)
        self._enforcer = self.enforcer(self.client)
        self._locks: dict[Key, dict[str, Lock]] = {}

    def objects_of(self, entry: Object, parent: Object) -> list[Any]:
        raise NotImplementedError

    def reconcile(self, obj: Object) -> float | None:
        if is_terminating(obj):
            self._finalize(obj)
        elif (initialised := self._initialised(obj)) != obj:
            self.client.update(initialised)  # its event brings the next pass
        else:
            with self.saving_status(obj):
                failures = self._enforce(obj)
            if failures:
                raise failures[0]
        return None

    def forget(self, key: Key) -> None:
        self._locks.pop(key, None)

    def successor(self, old: Lock, new: Lock) -> Lock:
        """What has been learned stays valid while the rendering and the exclusions do."""
        return old if old == new else new

    def watch_objects(self, kind: Kind) -> None:
        self.watch(kind, self._parents_of)

    def _parents_of(self, change: Change) -> Iterable[Key]:
        name = status_key(change.obj)
        return [parent for parent, locks in self._locks.copy().items() if name in locks]

    def _entries(self, parent: Object) -> list[Object]:
        return dig(parent, "spec", self.entries_field) or []

    def _initialised(self, parent: Object) -> Object:
        parent = copy.deepcopy(parent)
        for entry in self._entries(parent):
            paths = entry.setdefault("excludedPaths", [])
            paths += [path for path in ALWAYS_EXCLUDED if path not in paths]
        finalizers = parent["metadata"].get("finalizers", [])
        if self._entries(parent) and FINALIZER not in finalizers:
            parent["metadata"]["finalizers"] = [*finalizers, FINALIZER]
        elif not self._entries(parent) and FINALIZER in finalizers:
            self._adopt(Key.of(parent), [])
            finalizers.remove(FINALIZER)
        return parent

    def _finalize(self, parent: Object) -> None:
        if FINALIZER not in parent["metadata"].get("finalizers", []):
            return
        if Key.of(parent) not in self._locks:  # deleted while the operator was down
            try:
                self._adopt(Key.of(parent), self._declared(parent))
            except BadEntry as error:
                self.log.warning("%s may leave objects behind: %s", Key.of(parent), error)
        self._adopt(Key.of(parent), [])
        self.remove_finalizer(parent, FINALIZER)

    def _enforce(self, parent: Object) -> list[Exception]:
        """Fills in the status. While an entry is bad, the last good ones stay in force."""
        status, key = parent.setdefault("status", {}), Key.of(parent)
        conditions, generation = (
            status.setdefault("conditions", []),
            parent["metadata"]["generation"],
        )
        failures: list[Exception] = []
        try:
            self._adopt(key, self._declared(parent))
            _set_outcome(conditions, "ReconcileSuccess", observedGeneration=generation)
        except (BadEntry, ApiError) as error:
            _set_outcome(conditions, "ReconcileError", str(error), observedGeneration=generation)
            self.manager.event(parent, "ProcessingError", str(error), warning=True)
            failures.append(error)
        locks = self._locks.get(key, {})
        for lock in locks.values():
            try:
                self.watch_objects(Kind.of(lock.rendered))
                self._enforcer.enforce(lock)
                _set_outcome(lock.conditions, "ReconcileSuccess")
            except (ApiError, BadPath, NotSynced) as error:
                if not (isinstance(error, ApiError) and error.code == 409):
                    _set_outcome(lock.conditions, "ReconcileError", str(error))
                failures.append(error)
        status["lockedResourceStatuses"] = {name: lock.conditions for name, lock in locks.items()}
        return failures

    def _declared(self, parent: Object) -> list[Lock]:
        return [
            Lock(self._validated(obj), frozenset(entry.get("excludedPaths", [])))
            for entry in self._entries(parent)
            for obj in self.objects_of(entry, parent)
        ]

    def _validated(self, obj: Any) -> Object:
        identity = [dig(obj, "apiVersion"), dig(obj, "kind"), dig(obj, "metadata", "name")]
        if not all(part and isinstance(part, str) for part in identity):
            raise BadEntry("an object needs an apiVersion, a kind and a name")
        kind = Kind.of(obj)
        try:
            namespaced = self.client.resource(kind).namespaced
        except UnknownKind:
            raise BadEntry(f"resource type {kind.api_version} {kind.name} not defined") from None
        if namespaced and not Key.of(obj).namespace:
            raise BadEntry("namespaced resources must specify a namespace")
        valid: Object = copy.deepcopy(obj)
        if not namespaced:
            valid["metadata"].pop("namespace", None)
        return valid

    def _adopt(self, parent: Key, declared: list[Lock]) -> None:
        """Makes these the parent's locks, and deletes the objects of those that it had besides."""
        old, new = self._locks.get(parent, {}), {}
        for lock in declared:
            _set_outcome(lock.conditions, "Initializing")
            new[lock.name] = self.successor(old[lock.name], lock) if lock.name in old else lock
        still_wanted = set(map(_identity, new.values()))
        for lock in old.values():
            if _identity(lock) not in still_wanted:
                self.client.delete(lock.rendered)
        self._locks[parent] = new


class PlainParents(Parents):
    """Reconciles EnforcingCRDs, whose entries are objects."""

    kind = Kind(API_VERSION, "EnforcingCRD")
    entries_field = "resources"

    def objects_of(self, entry: Object, parent: Object) -> list[Any]:
        return [entry["object"]]


class TemplatedParents(Parents):
    """Reconciles TemplatedEnforcingCRDs, whose entries are templates."""

    kind = Kind(API_VERSION, "TemplatedEnforcingCRD")
    entries_field = "templates"

    def objects_of(self, entry: Object, parent: Object) -> list[Any]:
        name, namespace = Key.of(parent)
        values = {
            "Name": name,
            "Namespace": namespace,
            "Labels": labels(parent),
            "Annotations": annotations(parent),
        }
        try:
            found = load(render(entry["objectTemplate"], values))
        except ValueError as error:
            raise BadEntry(f"unable to render the template: {error}") from error
        return [] if found is None else found if isinstance(found, list) else [found]


def _identity(lock: Lock) -> tuple[str, str, Key]:
    """The same under every version of a kind."""
    kind = Kind.of(lock.rendered)
    return kind.group, kind.name, Key.of(lock.rendered)


def _set_outcome(conditions: list[Object], type_: str, message: str = "", **more: object) -> None:
    """Conditions are never cleared: the one with the newer time counts."""
    condition = {"type": type_, "status": "True", "reason": REASONS[type_], "message": message}
    fresh = {**condition, "lastTransitionTime": now(), **more}
    by_type = {old["type"]: old for old in conditions} | {type_: fresh}
    conditions[:] = by_type.values()
