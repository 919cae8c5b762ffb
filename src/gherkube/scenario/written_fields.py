"""Records the fields that a scenario wrote, as it sent them. `is preserved` compares with these."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.checks.edits import Effect, Emptied, effects, is_shared, losses, relocated
from gherkube.checks.matching import match
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.patches import json_patch, merge_patch
from gherkube.checks.segments import ABSENT, Segments, from_pointer, value_at, with_value
from gherkube.errors import InputError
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
    effect: Effect | None = None
    """What must hold at the path in place of a value, such as that a removed item stays away."""

    def is_in_force(self, resource_version: int) -> bool:
        has_ended = self.until is not None and resource_version >= self.until
        return self.resource_version <= resource_version and not has_ended

    def mismatches(self, obj: Object) -> list[Mismatch]:
        path = relocated(self.path, self.stored, obj)
        actual = value_at(obj, path)
        if self.effect:
            return self.effect.mismatches(actual, path)
        if self.value is ABSENT:
            return [] if actual in (ABSENT, None) else [Mismatch(path, "", ABSENT, actual)]
        return losses(self.value, actual, path)

    def narrowed(self, path: Segments) -> WrittenField | None:
        """The part of this field that concerns a path."""
        if _is_within(self.path, path):
            return self
        if not _is_within(path, self.path):
            return None
        if self.effect:
            is_gone = value_at(self.stored, path) is ABSENT and isinstance(self.effect, Emptied)
            return dataclasses.replace(self, path=path, effect=None) if is_gone else None
        inner = relocated(path[len(self.path) :], value_at(self.stored, self.path), self.value)
        value = value_at(self.value, inner)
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
        self._last_applied: dict[object, dict[Segments, Any]] = {}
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
        before: Object | None = None,
        meant: Object | None = None,
    ) -> None:
        """Record values, and what the write removed from `before` to make the object `meant`."""
        fields, meant = self.on(ref), meant or stored
        blank = WrittenField(ref, (), ABSENT, stored, resource_version, at_creation)
        fresh: list[WrittenField] = []
        found = list(effects(before, meant, stored)) if before else []
        for path, value in changes:
            if value == {}:  # merged into a map, it changes nothing
                old, now = value_at(before, path), value_at(stored, path)
                if old not in (ABSENT, None, {}) and value_at(meant, path) in ({}, ABSENT):
                    defaults = now if isinstance(now, dict) else {}
                    found += [] if is_shared(path) else [(path, Emptied(defaults))]
                if old not in (ABSENT, None) or now is ABSENT:
                    continue
            field = dataclasses.replace(blank, path=path, value=_as_stored(path, value, stored))
            fields = [kept for old in fields for kept in _overwritten(old, field)]
            fresh = [old for old in fresh if not _is_within(old.path, path)] + [field]
        fields = [old for old in fields if (old.path, old.effect) not in found]
        if before and meant is not stored:
            fields = [_ended_if_undone(old, before, meant, resource_version) for old in fields]
        done = [dataclasses.replace(blank, path=path, effect=effect) for path, effect in found]
        # A key that is expected to be absent needs no second record.
        absent = [field.path for field in fresh if field.value is ABSENT]
        done = [each for each in done if not any(_is_within(each.path, path) for path in absent)]
        self._fields[ref.key] = fields + fresh + done

    def record_patch(
        self, ref: Ref, patch: PatchBody, before: Object, stored: Object, resource_version: int
    ) -> None:
        """Record a merge patch or a JSON patch."""
        try:
            meant = (
                json_patch(before, patch) if isinstance(patch, list) else merge_patch(before, patch)
            )
        except InputError:  # it fitted only the version that the server patched
            meant = dict(stored)
        changes = fields_set_by(patch, meant)
        self.record(ref, changes, stored, resource_version, before=before, meant=meant)

    def record_apply(
        self,
        ref: Ref,
        manager: str,
        sent: Object,
        stored: Object,
        resource_version: int,
        *,
        at_creation: bool,
        before: Object | None = None,
    ) -> None:
        """Record a server-side apply. A field that its manager now leaves out is a removal."""
        changes = fields_set_by(sent, stored)
        applied = dict(changes)
        earlier = {} if at_creation else self._last_applied.get((ref.key, manager), {})
        self._last_applied[ref.key, manager] = applied
        left_out = [path for path in earlier if path not in applied]
        # Others may have entries in a list or a map, so of those only the removed ones count.
        emptied = [path for path in left_out if isinstance(earlier[path], list | dict)]
        dropped = [(path, value_at(stored, path)) for path in left_out if path not in emptied]
        self._fields[ref.key] = [
            old
            for old in self.on(ref)
            if old.path not in emptied or (old.effect and not old.mismatches(stored))
        ]
        if before and ref.kind.has_status:  # only its controller can have changed that
            before = {key: value for key, value in before.items() if key != "status"}
        changes = dropped + changes
        self.record(ref, changes, stored, resource_version, at_creation=at_creation, before=before)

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
        changes = [change for operation in sent for change in _operation(operation, stored)]
        # A later operation may have moved or replaced what an earlier one set.
        changes = [(path, value) for path, value in changes if _has(stored, path, value)]
    else:
        changes = [change for change in leaves((), sent) if change[0][:2] not in _IDENTITY]
    if stored["kind"] == "Secret":
        return [_as_data(path, value) for path, value in changes]
    return changes


def leaves(path: Segments, value: Any) -> Iterator[PathValue]:
    if isinstance(value, dict) and (value or not path):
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
        if items := value_at(stored, parent):
            yield parent, items
    elif operation["op"] == "remove":
        yield from_pointer(pointer, stored), ABSENT
    else:
        path = from_pointer(pointer, stored)
        yield from leaves(path, operation.get("value", value_at(stored, path)))


def _has(obj: Object, path: Segments, value: Any) -> bool:
    actual = value_at(obj, path)
    return actual in (ABSENT, None) if value is ABSENT else not match(value, actual, path=path)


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
    if old.effect:  # writing a list again does not put back what was removed from it
        is_rewritten = _is_within(old.path, new.path) or _is_within(new.path, old.path)
        return [] if is_rewritten and _contradicts(new, old) else [old]
    if _is_within(old.path, new.path):
        return []
    if not _is_within(new.path, old.path) or old.until is not None:
        return [old]
    ended = dataclasses.replace(old, until=new.resource_version)
    if not isinstance(old.value, list) or uid_of(old.stored) != uid_of(new.stored):
        return [ended]
    inner = relocated(new.path[len(old.path) :], value_at(new.stored, old.path), old.value)
    if value_at(old.value, inner[:1]) is ABSENT:
        return [old]
    value = with_value({"list": old.value}, ("list", *inner), new.value)["list"]
    return [ended, dataclasses.replace(old, value=value, resource_version=new.resource_version)]


def _contradicts(new: WrittenField, old: WrittenField) -> bool:
    """Whether a later write itself brings back what an earlier one removed."""
    if not _is_within(old.path, new.path):
        return bool(old.mismatches(new.stored))
    return value_at(new.stored, new.path) is not ABSENT and bool(
        old.mismatches(with_value(new.stored, new.path, new.value))
    )


def _ended_if_undone(
    old: WrittenField, before: Object, meant: Object, resource_version: int
) -> WrittenField:
    """End a field that the scenario itself undoes, as by replacing the map that holds it."""
    is_undone = old.until is None and old.mismatches(meant) and not old.mismatches(before)
    return dataclasses.replace(old, until=resource_version) if is_undone else old


def _is_within(path: Segments, outer: Segments) -> bool:
    return path[: len(outer)] == outer
