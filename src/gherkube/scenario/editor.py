"""Changes parts of objects. Each change waits for its object, and becomes a claim."""

from __future__ import annotations

import base64
import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gherkube.checks.fields import field_present
from gherkube.checks.mismatch import ABSENT, Mismatch
from gherkube.checks.paths import FieldPath, Segments, to_pointer, value_at, with_value
from gherkube.errors import GherkubeError, InputError
from gherkube.kube.api import CONFLICT_TRIES, Patch, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, resource_version_of
from gherkube.kube.workloads import WORKLOAD_KINDS
from gherkube.scenario.claims import Claims, changes_of, leaves
from gherkube.scenario.context import Context
from gherkube.scenario.observer import Observer
from gherkube.scenario.target import Target
from gherkube.scenario.writer import target_at

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


@dataclass(frozen=True)
class Put:
    """One field's change, with the versions on either side of it."""

    ref: Ref
    path: Segments
    value: Any
    before: Object
    after: Object
    resource_version: int
    """The latest at which the object is known to have been as `after`."""


class Editor:
    def __init__(self, context: Context, observer: Observer, claims: Claims) -> None:
        self._context = context
        self._observer = observer
        self._claims = claims

    def patch(self, target: Target, patch: Patch, *, status: bool = False) -> Object:
        """A map is a merge patch, a list a JSON patch. Returns the object as stored."""
        context = self._context
        if not patch or not isinstance(patch, dict | list):
            raise InputError("A patch must be a map or a list of operations, and not empty.")
        ref = self._observer.ref(target)
        if isinstance(patch, dict):
            context.masker.learn({**patch, "kind": ref.kind.name})
            patch = {"status": patch} if status and "status" not in patch else patch
        _refuse_ignored_part(ref, patch, status)
        known_until = context.journal.watch(ref.kind).past_resource_version
        context.evidence.acted()
        try:
            stored = context.api.patch(ref, patch, context.actor, status=status)
        except ApiError as error:
            if error.status != 404:
                raise
            self._observer.get(target)
            stored = context.api.patch(ref, patch, context.actor, status=status)
        context.masker.learn(stored)
        resource_version = max(resource_version_of(stored), known_until)
        self._claims.record(ref, changes_of(patch, stored), stored, resource_version)
        return stored

    def set_field(self, target: Target, path: str, value: Any) -> Object:
        field = FieldPath(path)
        keys = field.plain
        if keys and all(isinstance(key, str) for key in keys) and not _needs_replacing(value):
            self._refuse_path_through_list(target, field)
            return self.patch(target, with_value({}, keys, value), status=field.root == "status")
        return self._claim(self.put(target, field, lambda _: value))

    def remove_field(self, target: Target, path: str) -> Object:
        """Waits for the field: removing a misspelt one would prove nothing."""
        field = FieldPath(path)
        self._observer.expect(target, field_present(field))
        return self._claim(self.put(target, field, lambda _: ABSENT))

    def annotate(self, target: Target, annotations: Mapping[str, str]) -> Object:
        return self.patch(target, {"metadata": {"annotations": _some(annotations)}})

    def label(self, target: Target, labels: Mapping[str, str]) -> Object:
        return self.patch(target, {"metadata": {"labels": _some(labels)}})

    def set_key(self, target: Target, key: str, value: str | bytes) -> Object:
        """Set a key of a Secret, which is encoded for you, or of a ConfigMap."""
        kind = self._context.kind(target.kind).name
        if kind not in ("Secret", "ConfigMap"):
            raise InputError(f"Only a Secret or ConfigMap has keys. For a {kind}, set a field.")
        if kind == "ConfigMap" and isinstance(value, str):
            return self.patch(target, {"data": {key: value}})
        encoded = base64.b64encode(value.encode() if isinstance(value, str) else value).decode()
        return self.patch(target, {"data" if kind == "Secret" else "binaryData": {key: encoded}})

    def restart(self, target: Target) -> Object:
        """A rollout restart. Returns once it has been noticed, so that the next is another."""
        ref = self._observer.ref(target)
        if ref.kind.name not in WORKLOAD_KINDS:
            raise InputError(
                f"A {ref.kind.name} has no rollout; only {', '.join(WORKLOAD_KINDS)} do."
            )
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")
        template = {"metadata": {"annotations": {RESTARTED_AT: now}}}
        stored = self.patch(target_at(ref), {"spec": {"template": template}})
        if stored["spec"].get("paused"):
            raise GherkubeError(f"{ref} is paused, so a restart rolls nothing out.")
        generation = stored["metadata"]["generation"]

        def noticed(obj: Object) -> list[Mismatch]:
            observed = obj.get("status", {}).get("observedGeneration", 0)
            behind = Mismatch(("status", "observedGeneration"), "", generation, observed)
            return (
                []
                if observed >= generation or obj["metadata"]["uid"] != stored["metadata"]["uid"]
                else [behind]
            )

        self._observer.expect(target_at(ref), noticed)
        return stored

    def put(self, target: Target, field: FieldPath, choose: Callable[[Any], Any]) -> Put:
        """Replace one field with a value chosen from its present one, with no write between."""
        context = self._context
        past = context.journal.watch(context.kind(target.kind)).past_resource_version
        for _ in range(CONFLICT_TRIES):
            ref = Ref.of(context.kind(target.kind), before := self._observer.get(target))
            path = field.target(before)
            value = choose(value_at(before, path))
            guard = _operation(
                "replace", ("metadata", "resourceVersion"), str(resource_version_of(before))
            )
            try:
                patch = [guard, _operation_for(before, path, value)]
                after = context.api.patch(ref, patch, context.actor, status=path[0] == "status")
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
            else:
                context.masker.learn(after)
                return Put(ref, path, value, before, after, max(resource_version_of(after), past))
        raise GherkubeError(f"{target} changes so fast that {field} could not be set.")

    def _claim(self, put: Put) -> Object:
        self._context.evidence.acted()
        changes = list(leaves(put.path, put.value))
        if put.value is ABSENT and isinstance(put.path[-1], int):  # the items behind it moved up
            changes = [(put.path[:-1], value_at(put.after, put.path[:-1]))]
        self._claims.record(put.ref, changes, put.after, put.resource_version)
        return put.after

    def _refuse_path_through_list(self, target: Target, field: FieldPath) -> None:
        """A merge patch would replace a list with a map, where the schema lets it."""
        if not self._context.kind(target.kind).is_built_in:
            field.target(self._observer.get(target))


def _needs_replacing(value: Any) -> bool:
    """A merge patch would merge a map, and read null as a removal."""
    return value is None or isinstance(value, dict)


def _some(pairs: Mapping[str, str]) -> dict[str, str]:
    if not pairs:
        raise InputError("There is nothing to set. Give at least one key and value.")
    return dict(pairs)


def _refuse_ignored_part(ref: Ref, patch: Patch, status: bool) -> None:
    """The server would drop it without a word."""
    if isinstance(patch, dict):
        roots = set(patch)
    else:
        roots = {
            str(op.get("path", "")).strip("/").partition("/")[0]
            for op in patch
            if isinstance(op, dict) and op.get("op") != "test"
        }
    if ref.kind.has_status and status and "spec" in roots:
        raise InputError("A patch of the status cannot change the spec. Use `is patched with:`.")
    if ref.kind.has_status and not status and "status" in roots:
        raise InputError(f"The status of {ref} is written apart. Use `status is patched with:`.")


def _operation_for(obj: Object, path: Segments, value: Any) -> Object:
    if value is ABSENT:
        return {"op": "remove", "path": to_pointer(path)}
    if value_at(obj, path) is not ABSENT:
        return _operation("replace", path, value)
    while value_at(obj, path[:-1]) in (ABSENT, None):
        path, value = path[:-1], {path[-1]: value}
    return _operation("add", path, value)


def _operation(op: str, path: Segments, value: Any) -> Object:
    return {"op": op, "path": to_pointer(path), "value": value}
