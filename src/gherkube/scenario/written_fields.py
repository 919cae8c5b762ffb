"""Records the fields that a scenario wrote, as it sent them. `is preserved` compares with these."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.checks.matching import match
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.segments import ABSENT, Segments, from_pointer, value_at, with_value
from gherkube.kube.api import PatchBody, Ref
from gherkube.kube.objects import Object, resource_version_of, uid_of

PathValue = tuple[Segments, Any]
_IDENTITY = {
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "generateName", "namespace", "resourceVersion", "uid")),
    *(("metadata", key) for key in ("creationTimestamp", "generation", "managedFields")),
}


@dataclass(frozen=True)
class WrittenField:
    """A value that the scenario wrote to one path of an object."""

    ref: Ref
    path: Segments
    value: Any
    stored: Object
    """The object as the write left it."""
    resource_version: int
    at_creation: bool
    until: int | None = None
    """The resourceVersion of a later write to a part of this value."""

    def is_in_force(self, resource_version: int) -> bool:
        has_ended = self.until is not None and resource_version >= self.until
        return self.resource_version <= resource_version and not has_ended

    def mismatches(self, obj: Object) -> list[Mismatch]:
        actual = value_at(obj, self.path)
        if self.value is ABSENT:
            return [] if actual in (ABSENT, None) else [Mismatch(self.path, "", ABSENT, actual)]
        return match(self.value, actual, path=self.path)

    def narrowed(self, path: Segments) -> WrittenField | None:
        """The part of this field that concerns a path."""
        if _is_within(self.path, path):
            return self
        if _is_within(path, self.path):
            value = value_at(self.value, path[len(self.path) :])
            if value is not ABSENT or self.value is ABSENT:
                return dataclasses.replace(self, path=path, value=value)
        return None


@dataclass(frozen=True)
class FieldWrite:
    """The replacement of one field, with the versions on either side of it."""

    ref: Ref
    path: Segments
    value: Any
    before: Object
    after: Object
    resource_version: int
    """The latest at which the object is known to have been as `after`."""


class WrittenFields:
    """All fields that one scenario wrote. The last write of a path counts."""

    def __init__(self) -> None:
        self._fields: dict[object, list[WrittenField]] = {}
        self._last_applied: dict[object, list[Segments]] = {}
        self._reconcile_writes: list[FieldWrite] = []

    def on(self, ref: Ref) -> list[WrittenField]:
        return self._fields.get(ref.key, [])

    def forget(self, ref: Ref) -> None:
        self._fields.pop(ref.key, None)

    def record(
        self,
        ref: Ref,
        changes: list[PathValue],
        stored: Object,
        resource_version: int,
        *,
        at_creation: bool = False,
    ) -> None:
        fields = self.on(ref)
        fresh: list[WrittenField] = []
        for path, value in changes:
            expected = _as_stored(path, value, stored)
            field = WrittenField(ref, path, expected, stored, resource_version, at_creation)
            fields = [kept for old in fields for kept in _overwritten(old, field)]
            fresh = [old for old in fresh if not _is_within(old.path, path)] + [field]
        self._fields[ref.key] = fields + fresh

    def record_apply(
        self,
        ref: Ref,
        manager: str,
        sent: Object,
        stored: Object,
        resource_version: int,
        *,
        at_creation: bool,
    ) -> None:
        """Record a server-side apply. A field that its manager now leaves out is a removal."""
        changes = fields_set_by(sent, stored)
        paths = [path for path, _ in changes]
        before = [] if at_creation else self._last_applied.get((ref.key, manager), [])
        dropped = [(path, value_at(stored, path)) for path in before if path not in paths]
        self._last_applied[ref.key, manager] = paths
        self.record(ref, dropped + changes, stored, resource_version, at_creation=at_creation)

    def record_reconcile_write(self, write: FieldWrite) -> None:
        """Note a write that only provokes a reconcile, and so is no change to the object."""
        self._reconcile_writes.append(write)

    def without_reconcile_writes(self, ref: Ref, obj: Object, *, since: int) -> Object:
        """Return a version of an object as if those writes had not been made."""
        for write in reversed(self._reconcile_writes):
            is_between = since < resource_version_of(write.after) <= resource_version_of(obj)
            is_ours = write.ref.key == ref.key and is_between
            if is_ours and value_at(obj, write.path) == value_at(write.after, write.path):
                path, old = write.path, value_at(write.before, write.path)
                obj = without(obj, path) if old is ABSENT else with_value(obj, path, old)
        return obj


def without(obj: Object, path: Segments) -> Object:
    """Remove a field, and the maps that this leaves empty, as the server would not make those."""
    obj = with_value(obj, path, ABSENT)
    while len(path := path[:-1]) > 0 and isinstance(path[-1], str) and value_at(obj, path) == {}:
        obj = with_value(obj, path, ABSENT)
    return dict(obj)


def fields_set_by(sent: PatchBody, stored: Object) -> list[PathValue]:
    """The fields that a manifest, merge patch or JSON patch sets."""
    if isinstance(sent, list):
        return [change for operation in sent for change in _operation(operation, stored)]
    changes = [change for change in leaves((), sent) if change[0][:2] not in _IDENTITY]
    if stored["kind"] == "Secret":
        return [_as_data(path, value) for path, value in changes]
    return changes


def leaves(path: Segments, value: Any) -> Iterator[PathValue]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves((*path, key), item)
    else:
        yield path, ABSENT if value is None else value


def _operation(operation: Object, stored: Object) -> Iterator[PathValue]:
    if operation["op"] == "test":
        return
    pointer = operation["path"]
    parent = from_pointer(pointer.rpartition("/")[0], stored)
    is_item = isinstance(value_at(stored, parent), list)
    if is_item and operation["op"] != "replace":  # indexes have shifted, so record the list
        yield parent, value_at(stored, parent)
    elif operation["op"] == "remove":
        yield from_pointer(pointer, stored), ABSENT
    else:
        path = from_pointer(pointer, stored)
        yield from leaves(path, operation.get("value", value_at(stored, path)))


def _as_data(path: Segments, value: Any) -> PathValue:
    if path[0] != "stringData":
        return path, value
    encoded = base64.b64encode(value.encode()).decode() if isinstance(value, str) else value
    return ("data", *path[1:]), encoded


def _as_stored(path: Segments, value: Any, stored: Object) -> Any:
    """Return the value to expect: as sent, except that built-in kinds drop an empty one."""
    actual = value_at(stored, path)
    if value is ABSENT or (isinstance(value, list) and not value):
        return value if actual in (ABSENT, None) or value is ABSENT else actual
    mismatches = match(value, actual, path=path)
    is_dropped_zero = all(m.actual is ABSENT and m.expected in (0, "", [], {}) for m in mismatches)
    return actual if mismatches and is_dropped_zero else value


def _overwritten(old: WrittenField, new: WrittenField) -> list[WrittenField]:
    """What remains of a field after a later write: the last write of a path counts."""
    if _is_within(old.path, new.path):
        return []
    if not _is_within(new.path, old.path) or old.until is not None:
        return [old]
    ended = dataclasses.replace(old, until=new.resource_version)
    if not isinstance(old.value, list) or uid_of(old.stored) != uid_of(new.stored):
        return [ended]
    inner = new.path[len(old.path) :]
    if value_at(old.value, inner[:1]) is ABSENT:
        return [old]
    value = with_value({"list": old.value}, ("list", *inner), new.value)["list"]
    return [ended, dataclasses.replace(old, value=value, resource_version=new.resource_version)]


def _is_within(path: Segments, outer: Segments) -> bool:
    return path[: len(outer)] == outer
