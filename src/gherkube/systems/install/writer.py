"""Writes and deletes single objects of a system, and records which ones it created."""

from collections.abc import Collection
from pathlib import Path

from gherkube.checks.conditions import has_condition
from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import await_absence, remove
from gherkube.kube.wait import wait_until
from gherkube.systems.install.client_side import apply_manifest
from gherkube.systems.install.drift import created_refs, identity_of
from gherkube.systems.install.state import Installation
from gherkube.systems.manifests.chart_parts import is_hook, marked, unmarked
from gherkube.systems.manifests.kinds import is_cert_manager
from gherkube.systems.runtime.pods import view_of

_REMOVAL_SECONDS = 120
_SET_BY_SERVER = ("resourceVersion", "uid", "managedFields")
"""What `kubectl get` adds to a manifest, and applying would take for a condition or refuse."""


class Unanswered(SetupError):
    """An object was refused because a webhook did not answer, which it may do later."""


class Writer:
    """Writes objects for an `Installation`. It deletes none that it has not created."""

    def __init__(
        self,
        session: ClusterSession,
        state: Installation,
        file: Path,
        *,
        may_recreate: bool = False,
        recreate: Collection[str] = (),
    ) -> None:
        self._session = session
        self._state = state
        self._file = file
        self._may_recreate = may_recreate
        self._to_recreate = recreate

    def locate(self, obj: Object) -> tuple[Ref, Object]:
        """An object's address, and its manifest as it is sent."""
        metadata = {k: v for k, v in unmarked(obj)["metadata"].items() if k not in _SET_BY_SERVER}
        labelled = with_run_label({**obj, "metadata": metadata}, self._session.run_id)
        try:
            return self._session.api.locate(labelled, "default")
        except UnknownKind as error:
            raise _refusal(obj, error) from error

    def write(self, obj: Object) -> tuple[Object, Object]:
        """Apply an object. Returns the manifest as it was applied, and the live object."""
        state = self._state
        ref, located = self.locate(obj)
        try:
            live, is_new = self._apply(ref, located)
        except ApiError as error:
            refusal = _refusal(obj, error)
            if obj["kind"] == "Secret":  # which the refusal may echo, and a chart may have made up
                self._session.learn(obj)
                raise type(refusal)(self._session.mask(str(refusal))) from None
            raise refusal from error
        located["metadata"]["name"] = name_of(live)  # which may have been generated
        if not is_hook(obj):
            # What a failed attempt does not reach is still installed, so nothing else is dropped.
            state.objects = with_object(state.objects, located)
        if is_new:
            metadata = {k: live["metadata"].get(k) for k in ("name", "namespace", "uid")}
            record = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}
            record = marked(record, "hook") if is_hook(obj) else record
            state.created = with_object(state.created, record)
            if self._session.cluster.is_shared:
                state.save(self._file)  # so that even a killed run can be undone
        return located, live

    def own(self, obj: Object) -> list[Object]:
        """The record of a located object, if an installation of this system created it."""
        return [each for each in self._state.created if identity_of(each) == identity_of(obj)]

    def delete_own(self, obj: Object) -> None:
        """Delete a located object, if an installation of this system created it."""
        own = self.own(obj)
        journal, refs = self._session.journal, created_refs(self._session, own)
        if problems := remove(journal, refs, _REMOVAL_SECONDS, await_namespaces=True):
            raise SetupError(problems[0])
        self._state.created = [each for each in self._state.created if each not in own]

    def await_established(self, definitions: list[Object]) -> None:
        """Wait until the API server serves the kinds of some CRDs."""
        established = has_condition("Established", "True")
        views = [view_of(self._session, definition) for definition in definitions]

        def problem() -> str | None:
            waiting = (obj for view in views for obj in view.objects if established(obj))
            return next((f"{title_of(o)}: {established(o)[0].render()}" for o in waiting), None)

        wait_until(self._session.journal, views, problem, 30, "its CRDs were not established")

    def _apply(self, ref: Ref, obj: Object) -> tuple[Object, bool]:
        """Apply an object, or recreate it if an immutable field, such as a selector, changed."""
        api = self._session.api
        # Applying would leave what someone else has added to it, and would not run a Job again.
        if identity_of(obj) in self._to_recreate:
            self.delete_own(obj)
        try:
            result, is_new = apply_manifest(api, ref, obj)
        except ApiError as error:
            if error.status != 422 or not (self._may_recreate and self.own(obj)):
                raise
            self._require_replaceable(ref, obj, error)
            self.delete_own(obj)
            return apply_manifest(api, ref, obj)
        if is_terminating(result):
            deleted = [(ref, uid_of(result))]
            if problems := await_absence(self._session.journal, deleted, _REMOVAL_SECONDS):
                raise SetupError(problems[0])
            return apply_manifest(api, ref, obj)
        return result, is_new

    def _require_replaceable(self, ref: Ref, obj: Object, refusal: ApiError) -> None:
        """Raise unless the manifest is valid as a new object, and deleting the old one is safe."""
        try:
            self._session.api.create(ref, obj, dry_run=True)
        except ApiError as error:
            if error.status != 409:  # the server validates first, and then finds the name taken
                raise
        if dependents := deleted_with(ref, self._session.api.get(ref) or obj):
            raise SetupError(
                f"{title_of(obj)} was refused: {refusal}\nIt is not recreated, since that would "
                f"delete {dependents}. Undo the change, or delete the object yourself and run "
                "again; `gherkube down` removes a kept cluster."
            ) from refusal


def deleted_with(ref: Ref, live: Object) -> str | None:
    """What deleting an object would delete too, apart from a stopped workload's own pods."""
    if not ref.kind.is_built_in:
        return "what its operator made for it"
    if live["kind"] == "StatefulSet":
        policy = live["spec"].get("persistentVolumeClaimRetentionPolicy") or {}
        return "its PersistentVolumeClaims" if policy.get("whenDeleted") == "Delete" else None
    return {
        CRD: "all its custom resources",
        "Namespace": "everything in it",
        "PersistentVolumeClaim": "its volume",
    }.get(live["kind"])


def with_object(objects: list[Object], obj: Object) -> list[Object]:
    """The objects with this one last, in place of any namesake."""
    identity = identity_of(obj)
    return [*(other for other in objects if identity_of(other) != identity), obj]


def _refusal(obj: Object, error: ApiError | UnknownKind) -> SetupError:
    fix = " Or set `certificates: generate`." if is_cert_manager(obj) else ""
    is_unanswered = "failed calling webhook" in error.message or (
        "conversion webhook for" in error.message
    )
    return (Unanswered if is_unanswered else SetupError)(
        f"{title_of(obj)} was refused: {error}{fix}"
    )
