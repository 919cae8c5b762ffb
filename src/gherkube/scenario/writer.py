"""Creates, applies and deletes whole objects, and removes at the end what it created."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from gherkube.documents.manifests import Manifest
from gherkube.errors import GherkubeError
from gherkube.kube.api import Ref, run_of, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, NAMESPACES, UnknownKind
from gherkube.kube.objects import Object, is_terminating, resource_version_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.kube.view import Query
from gherkube.scenario.claims import Claims, changes_of
from gherkube.scenario.context import Context
from gherkube.scenario.observer import Observer
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits

T = TypeVar("T")
_NEW_CRD_SECONDS = 10


class Writer:
    def __init__(self, context: Context, waits: Waits, observer: Observer, claims: Claims) -> None:
        self._context = context
        self._api = context.api
        self._waits = waits
        self._observer = observer
        self._claims = claims
        self._created: list[Created] = []
        self._labelled_by: dict[str, str] = {}
        self._has_new_crds = False

    def apply(self, obj: Object, *, force: bool = True) -> Object:
        """Server-side apply. Returns the object as stored."""
        context = self._context
        ref, sent = self.locate(obj)
        if not ref.name:
            return self.create(obj)
        manager, known_until = context.actor.manager, self._prepare(ref, sent)
        present = self._clear_the_way(ref)
        # Whoever applied the label must go on sending it, or the server would take it off.
        labelled = present is None or self._labelled_by.get(uid_of(present)) == manager
        body = with_run_label(sent, context.run.id) if labelled else sent
        stored, is_new = self._send(
            ref, lambda: self._api.apply(ref, body, context.actor, force=force)
        )
        if is_new:
            self._adopt(ref, stored)
        resource_version = max(resource_version_of(stored), known_until)
        settable = _without_ignored_status(ref, sent)
        self._claims.record_apply(
            ref, manager, settable, stored, resource_version, at_creation=is_new
        )
        return stored

    def create(self, obj: Object) -> Object:
        """Fails if the object exists. Returns it as stored, with any generated name."""
        context = self._context
        ref, sent = self.locate(obj)
        self._prepare(ref, sent)
        if ref.kind == NAMESPACES and ref.name:
            self._clear_the_way(ref)
        body = with_run_label(sent, context.run.id)
        stored = self._send(ref, lambda: self._api.create(ref, body, context.actor))
        ref = Ref.of(ref.kind, stored)
        context.look_at(Query.of(ref))
        self._adopt(ref, stored)
        changes = changes_of(_without_ignored_status(ref, sent), stored)
        self._claims.record(ref, changes, stored, resource_version_of(stored), at_creation=True)
        return stored

    def delete(self, target: Target) -> None:
        """Send the request, once the object exists. Does not wait for it to go."""
        ref = self._observer.ref(target)
        self._context.evidence.acted()
        if self._api.delete(ref, self._context.actor) is None:
            self._observer.get(target)
            self._api.delete(ref, self._context.actor)
        self._claims.forget(ref)

    def recreate(self, target: Target, obj: Object) -> Object:
        """Delete an object, await its absence, and create it from a whole manifest."""
        ref = Ref.of(self._context.kind(target.kind), old := self._observer.get(target))
        new, placed = self._api.locate(obj, ref.namespace or self._context.namespace)
        if new.key != ref.key:
            raise GherkubeError(f"The manifest describes {new}, but the sentence recreates {ref}.")
        self._context.masker.learn(placed)
        self.delete(target)
        self._await_absence(ref, old)
        return self.create(placed)

    def locate(self, obj: Object) -> tuple[Ref, Object]:
        if self._has_new_crds:
            self._api.discovery.of_object(obj, grace=_NEW_CRD_SECONDS)
        return self._api.locate(obj, self._context.namespace)

    def target_of(self, obj: Object) -> Target:
        ref, _ = self.locate(obj)
        return target_at(ref)

    def created(self) -> list[Created]:
        """What clean-up will delete, oldest first."""
        return list(self._created)

    def clean_up(self, seconds: float) -> list[str]:
        """Returns a line for each object that did not go."""
        context = self._context
        own = (Ref.of(NAMESPACES, context.namespace_object), uid_of(context.namespace_object))
        created = [own, *self._created]
        if not context.run.is_lasting:
            # Deleting a namespace costs more than a scenario, and a unique name is in nobody's way.
            created = [
                (r, uid) for r, uid in created if r.kind != NAMESPACES or context.id not in r.name
            ]
        return remove(context.journal, created, seconds)

    def _prepare(self, ref: Ref, sent: Object) -> int:
        """Returns a resourceVersion up to which the journal is known to precede the write."""
        context = self._context
        context.masker.learn(sent)
        context.evidence.acted()
        context.own_groups.add(
            sent.get("spec", {}).get("group", "") if ref.kind.name == CRD else ref.kind.group
        )
        self._has_new_crds |= ref.kind.name == CRD
        if ref.name:
            context.look_at(Query.of(ref))
        return context.journal.watch(ref.kind).past_resource_version

    def _clear_the_way(self, ref: Ref) -> Object | None:
        """The object that a write would change, unless an earlier clean-up is removing it."""
        context = self._context
        present = self._api.get(ref)
        if present is None or uid_of(present) in self._labelled_by:
            return present
        if is_terminating(present) and run_of(present) and not ref.kind.namespaced:
            self._await_absence(ref, present)
            return None
        if context.session.cluster.is_shared and self._is_bystander(present):
            raise GherkubeError(
                f"{ref} was there before this scenario, and applying would overwrite it. "
                "Put ${ID} in the name; or, to change it on purpose, use `is patched with:`."
            )
        return present

    def _is_bystander(self, obj: Object) -> bool:
        start = self._context.namespace_object
        return (
            run_of(obj) != self._context.run.id
            and (
                obj["metadata"]["creationTimestamp"] < start["metadata"]["creationTimestamp"]
                or resource_version_of(obj) < resource_version_of(start)
            )
            and obj["metadata"].get("namespace") != self._context.namespace
        )

    def _await_absence(self, ref: Ref, obj: Object) -> None:
        context = self._context
        if problems := await_absence(context.journal, [(ref, uid_of(obj))], context.timeout):
            raise GherkubeError(problems[0])

    def _send(self, ref: Ref, write: Callable[[], T]) -> T:
        try:
            return write()
        except ApiError as error:
            if 'serviceaccount "default" not found' not in error.message:
                raise
        # A new namespace gets its default account a moment late.
        self._observer.get(Target("ServiceAccount", "default", ref.namespace))
        return write()

    def _adopt(self, ref: Ref, stored: Object) -> None:
        self._created.append((ref, uid_of(stored)))
        self._labelled_by[uid_of(stored)] = self._context.actor.manager


def target_at(ref: Ref) -> Target:
    kind = ref.kind
    word = f"{kind.plural}.{kind.version}.{kind.group}" if kind.group else kind.name
    return Target(word, ref.name, ref.namespace)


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
