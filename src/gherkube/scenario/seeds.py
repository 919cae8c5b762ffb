"""Objects as a controller would have left them: with status, owners and finalizers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from gherkube.checks.mismatch import Mismatch
from gherkube.errors import GherkubeError, InputError
from gherkube.kube.api import CONFLICT_TRIES, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query
from gherkube.scenario.context import Context
from gherkube.scenario.observer import Observer, owner_uids
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits
from gherkube.scenario.writer import Writer, target_at

FINALIZER = "gherkube.example.com/hold"


class Seeds:
    def __init__(
        self,
        context: Context,
        waits: Waits,
        observer: Observer,
        writer: Writer,
        defer: Callable[[Callable[[], object]], None],
    ) -> None:
        self._context = context
        self._waits = waits
        self._observer = observer
        self._writer = writer
        self._defer = defer

    def seed(self, obj: Object) -> Object:
        """Create it, then write its status. Owners need no uid; finalizers go at clean-up."""
        context = self._context
        ref, placed = self._writer.locate(obj)
        if references := placed["metadata"].get("ownerReferences"):
            if not isinstance(references, list):
                raise InputError(f"The ownerReferences of {title_of(placed)} must be a list.")
            placed["metadata"]["ownerReferences"] = [self._resolved(r, ref) for r in references]
        status = placed.pop("status", None) if ref.kind.has_status else None
        stored = self._writer.create(placed)
        ref = Ref.of(ref.kind, stored)
        if finalizers := placed["metadata"].get("finalizers"):
            self._defer(partial(self._remove_finalizers, ref, uid_of(stored), finalizers))
        if not status:
            return stored
        try:
            return context.api.patch(ref, {"status": status}, context.actor, status=True)
        except ApiError as error:
            if error.status != 404:
                raise
        context.notes.append(f"{ref} was deleted before its status could be written")
        return stored

    def hold(self, target: Target, finalizer: str = FINALIZER) -> None:
        """Add a finalizer, which clean-up removes if the scenario has not."""
        ref = Ref.of(self._context.kind(target.kind), obj := self._observer.get(target))
        if finalizer in _finalizers(obj):
            raise InputError(f'{ref} has the finalizer "{finalizer}" already.')
        self._defer(partial(self._remove_finalizers, ref, uid_of(obj), [finalizer]))
        self._context.evidence.acted()
        if not self._change_list(ref, uid_of(obj), "finalizers", lambda now: [*now, finalizer]):
            raise InputError(f"{ref} was deleted before it could be held.")

    def release(self, target: Target, finalizer: str = FINALIZER) -> None:
        """Remove one finalizer, which must be there, and leave the others."""

        def is_held(obj: Object) -> list[Mismatch]:
            lack = Mismatch(("metadata", "finalizers"), "", finalizer, _finalizers(obj), "to hold")
            return [] if finalizer in _finalizers(obj) else [lack]

        for obj in self._observer.expect(target, is_held, terminating=True):
            self._context.evidence.acted()
            ref = Ref.of(self._context.kind(target.kind), obj)
            self._remove_finalizers(ref, uid_of(obj), [finalizer])

    def add_owner(self, target: Target, owner: Target) -> None:
        ref = Ref.of(self._context.kind(target.kind), obj := self._observer.get(target))
        reference = self._reference(self._observer.get(owner), ref)
        self._context.evidence.acted()
        if not self._change_list(ref, uid_of(obj), "ownerReferences", lambda r: [*r, reference]):
            raise InputError(f"{ref} was deleted before it could be given an owner.")

    def name_of_only(
        self,
        kind: str,
        *,
        prefix: str | None = None,
        namespace: str | None = None,
        owner: Target | None = None,
    ) -> str:
        """Wait until there is just one such object. `prefix` is its `generateName`."""
        context = self._context
        resolved, holder = context.kind(kind), self._observer.get(owner) if owner else None
        if holder and resolved.namespaced and namespace is None:
            namespace = namespace_of(holder)
        view = context.view(Query(resolved, context.namespace_for(resolved, namespace)))

        def names() -> list[str]:
            return sorted(
                name_of(obj)
                for obj in view.objects
                if not is_terminating(obj)
                and prefix in (None, obj["metadata"].get("generateName"))
                and (holder is None or uid_of(holder) in owner_uids(obj))
            )

        def judge() -> list[str]:
            found = names()
            wrong = f"expected one such {resolved.name}, found {', '.join(found) or 'none'}"
            return [] if len(found) == 1 else [wrong]

        self._waits.eventually([view], judge)
        return names()[0]

    def _resolved(self, reference: object, dependent: Ref) -> Object:
        if not (isinstance(reference, dict) and reference.get("kind") and reference.get("name")):
            raise InputError("An owner reference needs a kind and a name.")
        if reference.get("uid"):
            return reference
        kind = self._context.api.discovery.of_object(reference)
        where = dependent.namespace if kind.namespaced else None
        owner = self._observer.get(target_at(Ref(kind, where, reference["name"])))
        return reference | self._reference(owner, dependent)

    def _reference(self, owner: Object, dependent: Ref) -> Object:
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
        api = self._context.api
        for _ in range(CONFLICT_TRIES):
            if (obj := api.get(ref)) is None or uid_of(obj) != uid:
                return False
            present = obj["metadata"].get(key) or []
            patch = {key: change(present), "resourceVersion": obj["metadata"]["resourceVersion"]}
            try:
                if patch[key] != present:
                    api.patch(ref, {"metadata": patch}, self._context.actor)
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
            else:
                return True
        raise GherkubeError(f"{ref} changes so fast that its {key} could not be set.")


def _finalizers(obj: Object) -> list[str]:
    return list(obj["metadata"].get("finalizers") or [])
