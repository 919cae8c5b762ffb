"""Applies a system's objects in dependency order, and waits until it is ready."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube import progress
from gherkube.checks.conditions import has_condition
from gherkube.clusters.base import is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import SystemSettings
from gherkube.errors import SetupError
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import await_absence, remove
from gherkube.kube.wait import wait_until
from gherkube.kube.workloads import pod_spec_of
from gherkube.systems.install.certificates import Issuer, blank_secret_of
from gherkube.systems.install.drift import created_refs, find, identity_of
from gherkube.systems.install.state import Installation
from gherkube.systems.manifests.kinds import is_cert_manager, is_job, is_webhook_configuration
from gherkube.systems.manifests.sources import Action
from gherkube.systems.runtime import scaling
from gherkube.systems.runtime.pods import view_of
from gherkube.systems.runtime.readiness import Readiness

_REMOVAL_SECONDS = 120
# Other objects need these to exist, and are deleted with them.
PARENT_KINDS = ("Namespace", CRD)


class Applier:
    """Applies one release, and records in the `Installation` what that created."""

    def __init__(
        self,
        session: ClusterSession,
        name: str,
        settings: SystemSettings,
        state: Installation,
        file: Path,
    ) -> None:
        self._session = session
        self._name = name
        self._settings = settings
        self._state = state
        self._file = file
        self._action: Action = "install"
        self._to_recreate: Collection[str] = ()
        self._applied: list[Object] = []
        self._issuer = Issuer(session.cluster.files)

    def apply(
        self,
        objects: list[Object],
        action: Action,
        certificates: list[Object],
        *,
        recreate: Collection[str] = (),
        once_applied: Callable[[list[Object]], None] | None = None,
    ) -> list[Object]:
        """Apply the objects, issue the Certificates, and return the system's lasting objects.

        `recreate` has the identities of objects to delete first. `once_applied` gets the objects
        when the workloads have been written, before the wait for readiness.
        """
        self._action, self._to_recreate = action, recreate
        session, state = self._session, self._state
        groups = {(o.get("spec") or {}).get("group", "") for o in objects if o["kind"] == CRD}
        phases: dict[str, list[Object]] = {}
        for obj in objects:
            phases.setdefault(_phase(obj, groups), []).append(obj)

        known = set(map(uid_of, state.created)) if state.has_been_ready else set()
        definitions = [obj for obj in self._apply(phases.get("first", [])) if obj["kind"] == CRD]
        self._await_established(definitions)
        with ThreadPoolExecutor(1) as background:
            is_new = any(uid_of(obj) not in known for obj in definitions)
            noticed = background.submit(session.cluster.notice_crds) if is_new else None
            self._apply(phases.get("plain", []))
            self._apply([self._secret_for(certificate) for certificate in certificates])
            self._apply(phases.get("pods", []))
            if noticed:
                noticed.result()
        self._apply(phases.get("webhooks", []))
        scaling.start(session, self._applied)
        if once_applied:
            once_applied(self._applied)
        self._apply(phases.get("hooks", []))
        readiness = Readiness(session, self._name, self._settings, self._applied, with_jobs=True)
        readiness.wait()
        self._apply(phases.get("instances", []))
        state.has_been_ready = True
        state.simulated_pods = [name_of(pod) for pod in readiness.all_pods if is_simulated(pod)]
        if state.simulated_pods:
            progress.say(
                f'system "{self._name}" has pods that are only simulated: '
                f"{', '.join(state.simulated_pods)}. To run one, give its image a `command`."
            )
        return self._applied

    def _secret_for(self, certificate: Object) -> Object:
        """A Certificate's Secret. Like cert-manager, an upgrade keeps one that still fits."""
        is_fresh = self._action == "install"
        live = None if is_fresh else find(self._session, blank_secret_of(certificate))
        return self._issuer.secret_for(certificate, self._address_of, live)

    def _apply(self, objects: list[Object]) -> list[Object]:
        state, stored = self._state, []
        for obj in objects:
            try:
                labelled = with_run_label(obj, self._session.run_id)
                ref, located = self._session.api.locate(labelled, "default")
                result, is_new = self._write(ref, located)
            except (ApiError, UnknownKind) as error:
                fix = " Or set `certificates: generate`." if is_cert_manager(obj) else ""
                raise SetupError(f"{title_of(obj)} was refused: {error}{fix}") from error
            self._applied.append(located)
            # What a failed attempt does not reach is still installed, so nothing else is dropped.
            state.objects = _with(state.objects, located)
            if is_new:
                metadata = {k: result["metadata"].get(k) for k in ("name", "namespace", "uid")}
                typed = {"apiVersion": located["apiVersion"], "kind": located["kind"]}
                state.created = _with(state.created, typed | {"metadata": metadata})
                if self._session.cluster.is_shared:
                    state.save(self._file)  # so that even a killed run can be undone
            stored.append(result)
        return stored

    def _write(self, ref: Ref, obj: Object) -> tuple[Object, bool]:
        """Apply an object, or recreate it if an immutable field, such as a selector, changed."""
        api = self._session.api
        # Applying would leave what someone else has added to it, and would not run a Job again.
        if identity_of(obj) in self._to_recreate:
            self._delete_own(obj)
        try:
            result, is_new = api.apply(ref, obj)
        except ApiError as error:
            if error.status != 422 or self._action != "install" or not self._own(obj):
                raise
            self._require_replaceable(ref, obj, error)
            self._delete_own(obj)
            return api.apply(ref, obj)
        if is_terminating(result):
            deleted = [(ref, uid_of(result))]
            if problems := await_absence(self._session.journal, deleted, _REMOVAL_SECONDS):
                raise SetupError(problems[0])
            return api.apply(ref, obj)
        return result, is_new

    def _require_replaceable(self, ref: Ref, obj: Object, refusal: ApiError) -> None:
        """Raise unless the manifest is valid as a new object, and deleting the old one is safe."""
        try:
            self._session.api.create(ref, obj, dry_run=True)
        except ApiError as error:
            if error.status != 409:  # the server validates first, and then finds the name taken
                raise
        if dependents := _deleted_with(ref, self._session.api.get(ref) or obj):
            raise SetupError(
                f"{title_of(obj)} was refused: {refusal}\nIt is not recreated, since that would "
                f"delete {dependents}. Undo the change, or delete the object yourself and run "
                "again; `gherkube down` removes a kept cluster."
            ) from refusal

    def _own(self, obj: Object) -> list[Object]:
        """The record of the object, if an earlier installation created it."""
        return [each for each in self._state.created if identity_of(each) == identity_of(obj)]

    def _delete_own(self, obj: Object) -> None:
        journal, own = self._session.journal, created_refs(self._session, self._own(obj))
        if problems := remove(journal, own, _REMOVAL_SECONDS, await_namespaces=True):
            raise SetupError(problems[0])

    def _await_established(self, definitions: list[Object]) -> None:
        established = has_condition("Established", "True")
        views = [view_of(self._session, definition) for definition in definitions]

        def problem() -> str | None:
            waiting = (obj for view in views for obj in view.objects if established(obj))
            return next((f"{title_of(o)}: {established(o)[0].render()}" for o in waiting), None)

        wait_until(self._session.journal, views, problem, 30, "its CRDs were not established")

    def _address_of(self, service: str, namespace: str) -> str | None:
        ref = Ref(self._session.api.discovery.resolve("services"), namespace, service)
        address = (self._session.api.get(ref) or {}).get("spec", {}).get("clusterIP")
        return None if address in (None, "None") else str(address)


def _phase(obj: Object, own_groups: set[str]) -> str:
    if obj["kind"] in PARENT_KINDS:
        return "first"
    if is_webhook_configuration(obj):
        return "webhooks"
    if obj["apiVersion"].partition("/")[0] in own_groups:
        return "instances"  # these may need the system's webhooks
    hooks = (obj["metadata"].get("annotations") or {}).get("helm.sh/hook", "")
    if is_job(obj) and "post-install" in hooks:
        return "hooks"
    return "pods" if pod_spec_of(obj) else "plain"


def _deleted_with(ref: Ref, live: Object) -> str | None:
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


def _with(objects: list[Object], obj: Object) -> list[Object]:
    identity = identity_of(obj)
    return [*(other for other in objects if identity_of(other) != identity), obj]
