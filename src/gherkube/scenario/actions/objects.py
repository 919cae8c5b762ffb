"""Creates, applies and deletes whole objects."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from gherkube.documents.manifests import Manifest
from gherkube.errors import GherkubeError
from gherkube.kube.api import Ref, run_of, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import NAMESPACES, UnknownKind
from gherkube.kube.objects import (
    Object,
    is_terminating,
    namespace_of,
    resource_version_of,
    title_of,
    uid_of,
)
from gherkube.kube.removal import await_absence
from gherkube.kube.view import Query
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.target import Target
from gherkube.scenario.written_fields import fields_set_by

T = TypeVar("T")


class ObjectActions(StateChecks):
    """Whole objects."""

    def apply(self, obj: Object, *, force: bool = True) -> Object:
        """Apply a manifest server-side, and return the object as stored.

        Without `force`, it fails if it would change a field that another manager owns. Clean-up
        deletes an object that this created.

        Example:
            scenario.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}})
        """
        ref, sent = self._lookup.locate(obj)
        if not ref.name or "patch" not in ref.kind.verbs:
            return self.create(obj)
        manager, known_until = self._step.actor.manager, self._prepare_write(ref, sent)
        present = self._object_to_overwrite(ref)
        # Whoever applied the label must go on sending it, or the server would take it off.
        labelled = present is None or self._labelled_by.get(uid_of(present)) == manager
        body = with_run_label(sent, self._session.run_id) if labelled else sent
        stored, is_new = self._send_write(
            ref, lambda: self._api.apply(ref, body, self._step.actor, force=force)
        )
        if is_new:
            self._record_created(ref, stored)
        resource_version = max(resource_version_of(stored), known_until)
        self._last_action.record_write(ref, stored, resource_version)
        settable = _without_ignored_status(ref, sent)
        # Exported manifests of built-in kinds carry a status that nobody means to write.
        if sent.get("status") and "status" not in settable and not ref.kind.is_built_in:
            advice = "To create an object with one, seed it."
            self.warn("status-ignored", f"The server ignores the status given for {ref}. {advice}")
        self._state.written.record_apply(
            ref,
            manager,
            settable,
            stored,
            resource_version,
            at_creation=is_new,
            before=None if is_new else present,
        )
        return stored

    def apply_all(self, manifests: Iterable[Manifest], *, force: bool = True) -> None:
        """Apply each manifest in order. A refusal names the manifest's file and line.

        Example:
            scenario.apply_all(scenario.read("widget.yaml"))
        """
        with self._last_action.step():
            for_each(manifests, lambda obj: self.apply(obj, force=force))

    def create(self, obj: Object) -> Object:
        """Create an object, which must not exist, and return it with any generated name."""
        ref, sent = self._lookup.locate(obj)
        if "get" not in ref.kind.verbs:  # a review: the server answers it, and stores nothing
            self._masker.learn(sent)
            return self._api.create(ref, sent, self._step.actor)
        self._prepare_write(ref, sent)
        if ref.kind == NAMESPACES and ref.name:
            self._object_to_overwrite(ref)
        body = with_run_label(sent, self._session.run_id)
        stored = self._send_write(ref, lambda: self._api.create(ref, body, self._step.actor))
        ref = Ref.of(ref.kind, stored)
        self._lookup.watch(Query.of(ref))
        self._record_created(ref, stored)
        self._last_action.record_write(ref, stored, resource_version_of(stored))
        changes = fields_set_by(_without_ignored_status(ref, sent), stored)
        resource_version = resource_version_of(stored)
        self._state.written.record(ref, changes, stored, resource_version, at_creation=True)
        return stored

    def delete(self, target: Target, *, missing_ok: bool = False) -> None:
        """Delete an object, once it exists, without waiting for it to go.

        With `missing_ok`, an object that does not exist is not awaited.
        """
        if missing_ok and target.name is None and self.find(target) is None:
            return
        ref = self.ref(target)
        self._evidence.record_action()
        with self._last_action.unseen_writes():
            if self._api.delete(ref, self._step.actor) is None and not missing_ok:
                self.get(target)
                self._api.delete(ref, self._step.actor)
        self._state.written.forget(ref)
        self._step.deleted.append(ref)

    def recreate(self, target: Target, obj: Object) -> Object:
        """Delete an object, wait until it is gone, and create it from a whole manifest."""
        ref = Ref.of(self._lookup.kind(target.kind), old := self.get(target))
        new, located = self._api.locate(obj, ref.namespace or self.namespace)
        if new.key != ref.key:
            raise GherkubeError(f"The manifest describes {new}, but the sentence recreates {ref}.")
        self._masker.learn(located)
        self.delete(target)
        self._await_absence(ref, old)
        return self.create(located)

    @cached_property
    def _labelled_by(self) -> dict[str, str]:
        """For each object that the scenario created, by uid, the manager that labelled it."""
        return {}

    def _prepare_write(self, ref: Ref, sent: Object) -> int:
        """Record a write that is about to be sent, and return a resourceVersion before it."""
        self._masker.learn(sent)
        self._evidence.record_action()
        self._lookup.record_write(ref.kind, sent)
        if ref.name:
            self._lookup.watch(Query.of(ref))
        return self._watched_until(ref.kind, ref.namespace)

    def _object_to_overwrite(self, ref: Ref) -> Object | None:
        """Return the object that a write would change, unless a clean-up is removing it."""
        present = self._api.get(ref)
        if present is None or uid_of(present) in self._labelled_by:
            return present
        if is_terminating(present) and run_of(present) and not ref.kind.namespaced:
            self._await_absence(ref, present)
            return None
        if self._predates_scenario(present):
            raise GherkubeError(
                f"{ref} was there before this scenario, and applying would overwrite it. "
                "Put ${ID} in the name; or, to change it on purpose, use `is patched with:`."
            )
        return present

    def _predates_scenario(self, obj: Object) -> bool:
        start, bystanders = self._state.namespace.obj, self._state.bystanders
        if bystanders and namespace_of(obj) == self.namespace:
            return bystanders.was_there(obj) or bystanders.is_of_system(obj)
        return (
            self._session.cluster.is_shared
            and run_of(obj) != self._session.run_id
            and (
                obj["metadata"]["creationTimestamp"] < start["metadata"]["creationTimestamp"]
                or resource_version_of(obj) < resource_version_of(start)
            )
            and obj["metadata"].get("namespace") != self.namespace
        )

    def _await_absence(self, ref: Ref, obj: Object) -> None:
        awaited = [(ref, uid_of(obj))]
        if problems := await_absence(self._session.journal, awaited, self._step.timeout):
            raise GherkubeError(problems[0])

    def _send_write(self, ref: Ref, write: Callable[[], T]) -> T:
        try:
            return write()
        except ApiError as error:
            if 'serviceaccount "default" not found' not in error.message:
                raise
        # A new namespace gets its default account a moment late.
        self.get(Target("ServiceAccount", "default", ref.namespace))
        return write()

    def _record_created(self, ref: Ref, stored: Object) -> None:
        self._state.cleanup.record_created(ref, stored)
        if bystanders := self._state.bystanders:
            bystanders.created.add(uid_of(stored))
        self._labelled_by[uid_of(stored)] = self._step.actor.manager


def for_each(manifests: Iterable[Manifest], write: Callable[[Object], object]) -> None:
    """Do something with each manifest; a refusal names the manifest's file and line."""
    for manifest in manifests:
        try:
            write(manifest.obj)
        except (ApiError, UnknownKind) as error:
            message = f"{title_of(manifest.obj)} was refused: {error.message}"
            raise GherkubeError(message, at=manifest.at) from error


def _without_ignored_status(ref: Ref, sent: Object) -> Object:
    return {key: value for key, value in sent.items() if key != "status" or not ref.kind.has_status}
