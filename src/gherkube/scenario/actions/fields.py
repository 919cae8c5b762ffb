"""Edits fields. Each edit waits for its object, and is recorded for `is preserved`."""

from __future__ import annotations

import base64
import datetime
from collections.abc import Callable, Mapping
from typing import Any

from gherkube.checks.fields import field_present
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import ABSENT, Segments, to_pointer, value_at, with_value
from gherkube.errors import GherkubeError, InputError
from gherkube.kube.api import CONFLICT_TRIES, PatchBody, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, resource_version_of
from gherkube.kube.workloads import WORKLOAD_KINDS
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.target import Target
from gherkube.scenario.written_fields import FieldWrite

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


class FieldActions(StateChecks):
    """Edits of single fields."""

    def patch(
        self, target: Target, patch: Object | list[Object], *, status: bool = False
    ) -> Object:
        """Patch an object or its status, once it exists, and return it as stored.

        A dict is a merge patch, a list a JSON patch.

        Example:
            scenario.patch(scenario.target("Deployment", "web"), {"spec": {"replicas": 2}})
        """
        if not patch or not isinstance(patch, dict | list):
            raise InputError("A patch must be a map or a list of operations, and not empty.")
        ref = self.ref(target)
        if isinstance(patch, dict):
            self._masker.learn({**patch, "kind": ref.kind.name})
            patch = {"status": patch} if status and "status" not in patch else patch
        _refuse_ignored_part(ref, patch, status)
        known_until = self._watched_until(ref.kind, ref.namespace)
        self._evidence.record_action()
        before = self._api.get(ref)  # shows what the patch removes
        try:
            stored = self._api.patch(ref, patch, self._step.actor, status=status)
        except ApiError as error:
            if error.status != 404:
                raise
            before = self.get(target)
            stored = self._api.patch(ref, patch, self._step.actor, status=status)
        self._masker.learn(stored)
        resource_version = max(resource_version_of(stored), known_until)
        self._last_action.record_write(ref, stored, resource_version)
        self._state.written.record_patch(ref, patch, before or stored, stored, resource_version)
        return stored

    def set_field(self, target: Target, path: str, value: Any) -> Object:
        """Set the field at a path, and return the object as stored.

        Example:
            scenario.set_field(scenario.target("Deployment", "web"), ".spec.replicas", 2)
        """
        field = FieldPath(path)
        keys = field.plain
        if keys and all(isinstance(key, str) for key in keys) and not _needs_replacing(value):
            self._refuse_path_through_list(target, field)
            return self.patch(target, with_value({}, keys, value), status=field.root == "status")
        return self._record_write(self._replace_field(target, field, lambda _: value))

    def remove_field(self, target: Target, path: str) -> Object:
        """Wait until the field at a path exists, remove it, and return the object as stored."""
        field = FieldPath(path)
        self._await(target, field_present(field))
        return self._record_write(self._replace_field(target, field, lambda _: ABSENT))

    def annotate(self, target: Target, annotations: Mapping[str, str]) -> Object:
        """Add annotations, and return the object as stored."""
        return self.patch(target, {"metadata": {"annotations": _not_empty(annotations)}})

    def label(self, target: Target, labels: Mapping[str, str]) -> Object:
        """Add labels, and return the object as stored."""
        return self.patch(target, {"metadata": {"labels": _not_empty(labels)}})

    def set_key(self, target: Target, key: str, value: str | bytes) -> Object:
        """Set a key of a Secret, which is encoded for you, or of a ConfigMap.

        Example:
            scenario.set_key(scenario.target("Secret", "login"), "password", "second")
        """
        kind = self._lookup.kind(target.kind).name
        if kind not in ("Secret", "ConfigMap"):
            raise InputError(f"Only a Secret or ConfigMap has keys. For a {kind}, set a field.")
        if kind == "ConfigMap" and isinstance(value, str):
            return self.patch(target, {"data": {key: value}})
        encoded = base64.b64encode(value.encode() if isinstance(value, str) else value).decode()
        return self.patch(target, {"data" if kind == "Secret" else "binaryData": {key: encoded}})

    def restart(self, target: Target) -> Object:
        """Restart a workload's rollout, as kubectl does, and wait until its controller notices."""
        ref = self.ref(target)
        if ref.kind.name not in WORKLOAD_KINDS:
            kinds = ", ".join(WORKLOAD_KINDS)
            raise InputError(f"A {ref.kind.name} has no rollout; only {kinds} do.")
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")
        template = {"metadata": {"annotations": {RESTARTED_AT: now}}}
        stored = self.patch(Target.of(ref), {"spec": {"template": template}})
        if stored["spec"].get("paused"):
            raise GherkubeError(f"{ref} is paused, so a restart rolls nothing out.")
        generation = stored["metadata"]["generation"]

        def noticed(obj: Object) -> list[Mismatch]:
            observed = obj.get("status", {}).get("observedGeneration", 0)
            behind = Mismatch(("status", "observedGeneration"), "", generation, observed)
            is_recreated = obj["metadata"]["uid"] != stored["metadata"]["uid"]
            return [] if observed >= generation or is_recreated else [behind]

        self._await(Target.of(ref), noticed)
        return stored

    def _replace_field(
        self, target: Target, field: FieldPath, choose: Callable[[Any], Any]
    ) -> FieldWrite:
        """Replace one field with a value chosen from its present one, with no write between."""
        past = self._watched_until(self._lookup.kind(target.kind), target.namespace)
        for _ in range(CONFLICT_TRIES):
            ref = Ref.of(self._lookup.kind(target.kind), before := self.get(target))
            path = field.target(before)
            value = choose(value_at(before, path))
            version = str(resource_version_of(before))
            guard = _operation("replace", ("metadata", "resourceVersion"), version)
            try:
                patch = [guard, _operation_for(before, path, value)]
                after = self._api.patch(ref, patch, self._step.actor, status=path[0] == "status")
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
            else:
                self._masker.learn(after)
                known_until = max(resource_version_of(after), past)
                return FieldWrite(ref, path, value, before, after, known_until)
        raise GherkubeError(f"{target} changes so fast that {field} could not be set.")

    def _record_write(self, write: FieldWrite) -> Object:
        self._evidence.record_action()
        self._last_action.record_write(write.ref, write.after, write.resource_version)
        patch = [_operation_for(write.before, write.path, write.value)]
        written = self._state.written
        written.record_patch(write.ref, patch, write.before, write.after, write.resource_version)
        return write.after

    def _refuse_path_through_list(self, target: Target, field: FieldPath) -> None:
        """Raise InputError where a merge patch would replace a list with a map."""
        if not self._lookup.kind(target.kind).is_built_in:
            field.target(self.get(target))


def _needs_replacing(value: Any) -> bool:
    """Whether a merge patch cannot set this value: it merges a map, and removes at null."""
    return value is None or isinstance(value, dict)


def _not_empty(pairs: Mapping[str, str]) -> dict[str, str]:
    if not pairs:
        raise InputError("There is nothing to set. Give at least one key and value.")
    return dict(pairs)


def _refuse_ignored_part(ref: Ref, patch: PatchBody, status: bool) -> None:
    """Raise InputError for a part of a patch that the server would silently ignore."""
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
