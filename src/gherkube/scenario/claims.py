"""What a scenario has set, field by field, as it sent it. `is preserved` is judged against this."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.checks.matching import match
from gherkube.checks.mismatch import ABSENT, Mismatch
from gherkube.checks.paths import Segments, from_pointer, value_at, with_value
from gherkube.kube.api import Patch, Ref
from gherkube.kube.objects import Object, uid_of

Change = tuple[Segments, Any]
_IDENTITY = {
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "generateName", "namespace", "resourceVersion", "uid")),
    *(("metadata", key) for key in ("creationTimestamp", "generation", "managedFields")),
}


@dataclass(frozen=True)
class Claim:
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
        return self.resource_version <= resource_version and (
            self.until is None or resource_version < self.until
        )

    def mismatches(self, obj: Object) -> list[Mismatch]:
        actual = value_at(obj, self.path)
        if self.value is ABSENT:
            return [] if actual in (ABSENT, None) else [Mismatch(self.path, "", ABSENT, actual)]
        return match(self.value, actual, path=self.path)

    def narrowed(self, path: Segments) -> Claim | None:
        """The part of this claim that concerns a path."""
        if _is_within(self.path, path):
            return self
        if _is_within(path, self.path):
            value = value_at(self.value, path[len(self.path) :])
            if value is not ABSENT or self.value is ABSENT:
                return dataclasses.replace(self, path=path, value=value)
        return None


class Claims:
    def __init__(self) -> None:
        self._claims: dict[object, list[Claim]] = {}
        self._last_applied: dict[object, list[Segments]] = {}

    def on(self, ref: Ref) -> list[Claim]:
        return self._claims.get(ref.key, [])

    def forget(self, ref: Ref) -> None:
        self._claims.pop(ref.key, None)

    def record(
        self,
        ref: Ref,
        changes: list[Change],
        stored: Object,
        resource_version: int,
        *,
        at_creation: bool = False,
    ) -> None:
        claims = self.on(ref)
        fresh: list[Claim] = []
        for path, value in changes:
            claim = Claim(
                ref, path, _as_stored(path, value, stored), stored, resource_version, at_creation
            )
            claims = [kept for old in claims for kept in _overwritten(old, claim)]
            fresh = [old for old in fresh if not _is_within(old.path, path)] + [claim]
        self._claims[ref.key] = claims + fresh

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
        """A field that a manager applied before and now leaves out is that manager's removal."""
        changes = changes_of(sent, stored)
        paths = [path for path, _ in changes]
        before = [] if at_creation else self._last_applied.get((ref.key, manager), [])
        dropped = [(path, value_at(stored, path)) for path in before if path not in paths]
        self._last_applied[ref.key, manager] = paths
        self.record(ref, dropped + changes, stored, resource_version, at_creation=at_creation)


def changes_of(sent: Patch, stored: Object) -> list[Change]:
    """The fields that a manifest, merge patch or JSON patch sets."""
    if isinstance(sent, list):
        return [change for operation in sent for change in _operation(operation, stored)]
    changes = [change for change in leaves((), sent) if change[0][:2] not in _IDENTITY]
    if stored["kind"] == "Secret":
        return [_as_data(path, value) for path, value in changes]
    return changes


def leaves(path: Segments, value: Any) -> Iterator[Change]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves((*path, key), item)
    else:
        yield path, ABSENT if value is None else value


def _operation(operation: Object, stored: Object) -> Iterator[Change]:
    if operation["op"] == "test":
        return
    pointer = operation["path"]
    parent = from_pointer(pointer.rpartition("/")[0], stored)
    is_item = isinstance(value_at(stored, parent), list)
    if is_item and operation["op"] != "replace":  # indexes have shifted, so claim the list
        yield parent, value_at(stored, parent)
    elif operation["op"] == "remove":
        yield from_pointer(pointer, stored), ABSENT
    else:
        path = from_pointer(pointer, stored)
        yield from leaves(path, operation.get("value", value_at(stored, path)))


def _as_data(path: Segments, value: Any) -> Change:
    if path[0] != "stringData":
        return path, value
    return ("data", *path[1:]), base64.b64encode(value.encode()).decode() if isinstance(
        value, str
    ) else value


def _as_stored(path: Segments, value: Any, stored: Object) -> Any:
    """Built-in kinds store an empty value as none. Any other difference is somebody's change."""
    actual = value_at(stored, path)
    if value is ABSENT or (isinstance(value, list) and not value):
        return value if actual in (ABSENT, None) or value is ABSENT else actual
    mismatches = match(value, actual, path=path)
    is_dropped_zero = all(m.actual is ABSENT and m.expected in (0, "", [], {}) for m in mismatches)
    return actual if mismatches and is_dropped_zero else value


def _overwritten(old: Claim, new: Claim) -> list[Claim]:
    """What remains of a claim after a later write: the last write of a path counts."""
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
