"""Remembers objects, fields and digests, for later steps to compare with."""

from __future__ import annotations

import hashlib
import json
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gherkube.checks.fields import field_present, key_bytes
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import Segments
from gherkube.checks.staleness import stale_at
from gherkube.errors import InputError
from gherkube.kube.api import Ref
from gherkube.kube.objects import Object, resource_version_of
from gherkube.kube.view import Query
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.last_action import Moment
from gherkube.scenario.target import Target


@dataclass(frozen=True)
class Remembered:
    """The version of an object that later ones are compared with."""

    ref: Ref
    obj: Object
    resource_version: int
    moment: int = 0
    """When it was remembered, on the EvidenceTracker's clock."""


class RememberedChecks(StateChecks):
    """Remembered objects, fields and digests."""

    def remember(self, target: Target) -> Object:
        """Note the object as it is now, for `expect_changed` and `expect_unchanged`."""
        known_until = self._watched_until(self._lookup.kind(target.kind), target.namespace)
        ref = Ref.of(self._lookup.kind(target.kind), obj := self.get(target))
        resource_version = max(resource_version_of(obj), known_until)
        remembered = Remembered(ref, obj, resource_version, self._evidence.now())
        self._remembered[ref.key] = self._remembered[target] = remembered
        return deepcopy(obj)

    def read_field(self, target: Target, path: str) -> Any:
        """Wait until the field at a path exists, and return its value."""
        field = FieldPath(path)
        return field.get(self._await(target, field_present(field), seen=field.locate)[0])

    def digest_of_field(self, target: Target, path: str) -> str:
        """Return a field's SHA-256: of a string's UTF-8, else of compact JSON with sorted keys."""
        value = self.read_field(target, path)
        if not isinstance(value, str):
            value = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(value.encode()).hexdigest()

    def digest_of_key(self, target: Target, key: str) -> str:
        """Return the SHA-256 of a ConfigMap's key, or of a Secret's decoded key."""
        in_data = field_present(FieldPath.of(("data", key)))
        found = self._await(target, lambda o: in_data(o) if key_bytes(o, key) is None else [])
        return hashlib.sha256(key_bytes(found[0], key) or b"").hexdigest()

    def expect_changed(self, target: Target, path: str) -> None:
        """Wait until a field differs from its remembered value."""
        remembered, field = self._recall(target), FieldPath(path)
        self._lookup.validator.require_paths(remembered.ref.kind, [field], remembered.obj)
        before = field.get(remembered.obj)

        def changed(obj: Object) -> list[Mismatch]:
            now = field.get(self._comparable(remembered, obj))
            where = concrete_path(field, remembered.obj)
            if not same_value(before, now, where):
                return stale_at(obj, [where])
            return field_present(field)(obj) or [Mismatch(where, "it has not changed", actual=now)]

        self.expect(Target.of(remembered.ref), changed, seen=field.locate)

        def has_changed_since(moment: Moment) -> bool:
            versions = self._lookup.versions_seen(self._lookup.view(Query.of(remembered.ref)))
            earlier = [v for v in versions if resource_version_of(v) <= moment.resource_version]
            then = field.get(earlier[-1]) if earlier else before
            return any(field.get(later) != then for later in versions[len(earlier) :])

        self._state.settling.warn_unless_new("change", has_changed_since)

    def _recall(self, target: Target) -> Remembered:
        remembered = self._remembered.get(target) if target.name is None else None
        remembered = remembered or self._remembered.get(self.ref(target).key)
        if remembered is None:
            raise InputError(
                f"There is nothing to compare with. Add `{target} is remembered` earlier"
                f"{self._state.run.where}."
            )
        self._lookup.warn_of_others(target, remembered.ref.name, remembered.resource_version)
        return remembered

    @property
    def _remembered(self) -> dict[object, Remembered]:
        return self._remembered_by_cluster.setdefault(self._state.run.cluster_name, {})

    @cached_property
    def _remembered_by_cluster(self) -> dict[str, dict[object, Remembered]]:
        return {}

    def _comparable(self, remembered: Remembered, obj: Object) -> Object:
        written = self._state.written
        return written.without_reconcile_writes(
            remembered.ref, obj, since=remembered.resource_version
        )


def concrete_path(field: FieldPath, obj: Object) -> Segments:
    hits = field.locate(obj)
    return hits[0][0] if hits else field.plain or (field.root,)
