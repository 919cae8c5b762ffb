"""Creates objects as a controller would have left them: with status, owners and finalizers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from gherkube.checks.mismatch import Mismatch
from gherkube.errors import GherkubeError, InputError
from gherkube.kube.api import CONFLICT_TRIES, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import (
    Object,
    name_of,
    namespace_of,
    resource_version_of,
    title_of,
    uid_of,
)
from gherkube.scenario.actions.objects import ObjectActions
from gherkube.scenario.target import Target

FINALIZER = "gherkube.example.com/hold"


class SeedActions(ObjectActions):
    """Objects with status, owners and finalizers."""

    def seed(self, obj: Object) -> Object:
        """Create an object and then write its status.

        Its owner references need no uid, and clean-up removes its finalizers.
        """
        ref, located = self._lookup.locate(obj)
        if references := located["metadata"].get("ownerReferences"):
            if not isinstance(references, list):
                raise InputError(f"The ownerReferences of {title_of(located)} must be a list.")
            with_uids = [self._with_owner_uid(reference, ref) for reference in references]
            located["metadata"]["ownerReferences"] = with_uids
        status = located.pop("status", None) if ref.kind.has_status else None
        stored = self.create(located)
        ref = Ref.of(ref.kind, stored)
        if finalizers := located["metadata"].get("finalizers"):
            self.defer(partial(self._remove_finalizers, ref, uid_of(stored), finalizers))
        if not status:
            return stored
        try:
            stored = self._api.patch(ref, {"status": status}, self._step.actor, status=True)
            self._last_action.record_write(ref, stored, resource_version_of(stored))
            return stored
        except ApiError as error:
            if error.status != 404:
                raise
        self.note(f"{ref} was deleted before its status could be written")
        return stored

    def hold(self, target: Target, finalizer: str = FINALIZER) -> None:
        """Add a finalizer, which clean-up removes if the scenario has not."""
        ref = Ref.of(self._lookup.kind(target.kind), obj := self.get(target))
        if finalizer in _finalizers(obj):
            raise InputError(f'{ref} has the finalizer "{finalizer}" already.')
        self.defer(partial(self._remove_finalizers, ref, uid_of(obj), [finalizer]))
        self._evidence.record_action()
        if not self._change_list(ref, uid_of(obj), "finalizers", lambda now: [*now, finalizer]):
            raise InputError(f"{ref} was deleted before it could be held.")

    def release(self, target: Target, finalizer: str = FINALIZER) -> None:
        """Wait until the object has a finalizer, and remove that one."""

        def is_held(obj: Object) -> list[Mismatch]:
            lack = Mismatch(("metadata", "finalizers"), "", finalizer, _finalizers(obj), "to hold")
            return [] if finalizer in _finalizers(obj) else [lack]

        for obj in self._await(target, is_held, terminating=True):
            self._evidence.record_action()
            ref = Ref.of(self._lookup.kind(target.kind), obj)
            self._remove_finalizers(ref, uid_of(obj), [finalizer])

    def add_owner(self, target: Target, owner: Target) -> None:
        """Add an owner reference."""
        ref = Ref.of(self._lookup.kind(target.kind), obj := self.get(target))
        reference = self._owner_reference(self.get(owner), ref)
        self._evidence.record_action()
        if not self._change_list(ref, uid_of(obj), "ownerReferences", lambda r: [*r, reference]):
            raise InputError(f"{ref} was deleted before it could be given an owner.")

    def _with_owner_uid(self, reference: object, dependent: Ref) -> Object:
        if not (isinstance(reference, dict) and reference.get("kind") and reference.get("name")):
            raise InputError("An owner reference needs a kind and a name.")
        if reference.get("uid"):
            return reference
        kind = self._api.discovery.of_object(reference)
        where = dependent.namespace if kind.namespaced else None
        owner = self.get(Target.of(Ref(kind, where, reference["name"])))
        return reference | self._owner_reference(owner, dependent)

    def _owner_reference(self, owner: Object, dependent: Ref) -> Object:
        if namespace_of(owner) not in (None, dependent.namespace):
            raise InputError(
                f"{title_of(owner)} cannot own {dependent}: an owner must be in the same "
                "namespace, or in none."
            )
        identity = {"name": name_of(owner), "uid": uid_of(owner)}
        return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity}

    def _remove_finalizers(self, ref: Ref, uid: str, names: list[str]) -> None:
        self._change_list(ref, uid, "finalizers", lambda now: [n for n in now if n not in names])

    def _change_list(
        self, ref: Ref, uid: str, key: str, change: Callable[[list[Any]], list[Any]]
    ) -> bool:
        """Rewrite a list of the metadata, losing nobody's entry. False if the object is gone."""
        api = self._api
        for _ in range(CONFLICT_TRIES):
            if (obj := api.get(ref)) is None or uid_of(obj) != uid:
                return False
            present = obj["metadata"].get(key) or []
            patch = {key: change(present), "resourceVersion": obj["metadata"]["resourceVersion"]}
            try:
                if patch[key] != present:
                    with self._last_action.unseen_writes():
                        stored = api.patch(ref, {"metadata": patch}, self._step.actor)
                    meant = {**obj, "metadata": obj["metadata"] | patch}
                    version = resource_version_of(stored)
                    self._state.written.record(ref, [], stored, version, before=obj, meant=meant)
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
            else:
                return True
        raise GherkubeError(f"{ref} changes so fast that its {key} could not be set.")


def _finalizers(obj: Object) -> list[str]:
    return list(obj["metadata"].get("finalizers") or [])
