"""Applies a system's objects in dependency order, and only when something has changed."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube import progress
from gherkube.checks.conditions import has_condition
from gherkube.clusters.base import is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Variation
from gherkube.errors import SetupError
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, LEASES, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.kube.wait import wait_until
from gherkube.kube.workloads import images_of, is_workload, pod_spec_of
from gherkube.systems.install import drift
from gherkube.systems.install.certificates import Issuer, blank_secret_of
from gherkube.systems.install.drift import created_refs, digest_of, find, identity_of
from gherkube.systems.install.images import provide_images
from gherkube.systems.install.shared_cluster import installed_already, without_existing
from gherkube.systems.install.state import Installation
from gherkube.systems.install.usage_lock import InUse, UsageLock
from gherkube.systems.manifests.kinds import is_cert_manager, is_job, is_webhook_configuration
from gherkube.systems.manifests.overrides import with_variation
from gherkube.systems.manifests.sources import read_system
from gherkube.systems.runtime import scaling
from gherkube.systems.runtime.pods import view_of
from gherkube.systems.runtime.readiness import Readiness

_REMOVAL_SECONDS = 120
# Other objects need these to exist, and are deleted with them.
_PARENT_KINDS = ("Namespace", CRD)


class Installer:
    """Installs, reinstalls or removes one system, and records that in its `Installation`."""

    def __init__(self, session: ClusterSession, name: str, state: Installation, file: Path) -> None:
        self._session = session
        self._name = name
        self._settings = session.config.systems[name]
        self._state = state
        self._file = file
        self._certificates: list[Object] = []
        self._to_recreate: set[str] = set()
        self._applied: list[Object] = []
        self._issuer = Issuer(session.cluster.files)

    def install(self, fault: Variation | None) -> None:
        """Bring the cluster to the manifests, with a fault if given, and wait until it is ready."""
        session, state, settings = self._session, self._state, self._settings
        objects = read_system(self._name, session.config)
        state.manifests_digest = digest_of(objects)
        if fault:
            objects = with_variation(objects, fault, settings.images)
        is_fault_swap = session.run_id in state.runs and not state.preinstalled
        if settings.certificates:
            objects = self._without_cert_manager(objects)
        secrets = list(map(blank_secret_of, self._certificates))
        if session.cluster.is_shared:
            if not is_fault_swap and (live := installed_already(session, settings, objects)):
                self._use_as_it_is(live)
                return
            without_existing(session, secrets)
            objects = without_existing(session, objects)
        objects, state.images = provide_images(session, self._name, objects)
        fingerprint = digest_of([objects, self._certificates, state.images, repr(settings.ready)])
        changed = [] if is_fault_swap else self._changed_in_cluster()
        if fingerprint == state.fingerprint and not changed:
            return
        why = "its manifests or code have changed"
        if fingerprint == state.fingerprint:
            why = f"{title_of(changed[0])} was changed or deleted in the cluster"
        if UsageLock(session, self._name).has_others():
            raise InUse(
                f'System "{self._name}" must be reinstalled, since {why}, but another run is '
                "using it on this kept cluster. Run again when that one has ended."
            )
        if not is_fault_swap:
            again, reason = "re" if state.objects else "", f": {why}" if state.fingerprint else ""
            progress.say(f'{again}installing system "{self._name}"{reason}')
        self._to_recreate = {identity_of(o) for o in changed if o["kind"] not in _PARENT_KINDS}
        self._to_recreate |= {identity_of(obj) for obj in state.objects if is_job(obj)}
        state.fingerprint, state.stamps = "", {}
        state.save(self._file)  # a run that is killed from here on leaves it marked incomplete
        if problems := self._stop_and_remove(drift.dropped(state.objects, [*objects, *secrets])):
            raise SetupError(" ".join(problems))
        self._apply_in_order(objects)
        state.objects, state.stamps = self._applied, drift.live_digests(session, self._applied)
        state.fingerprint = fingerprint

    def uninstall(self) -> list[str]:
        """Remove what installing created. Returns a line for each object that stayed."""
        return self._stop_and_remove(self._state.objects) if self._state.created else []

    def _without_cert_manager(self, objects: list[Object]) -> list[Object]:
        issued = [o for o in objects if is_cert_manager(o) and o["kind"] == "Certificate"]
        self._certificates = issued
        return [self._issuer.injected(o, issued) for o in objects if not is_cert_manager(o)]

    def _changed_in_cluster(self) -> list[Object]:
        before, objects = self._state.stamps, self._state.objects
        now = drift.live_digests(self._session, objects) if before else {}
        return [o for o in objects if now.get(identity_of(o)) != before.get(identity_of(o))]

    def _stop_and_remove(self, objects: list[Object]) -> list[str]:
        """Stop the system, and remove those of these objects that installing created."""
        session, state = self._session, self._state
        gone = set(map(identity_of, objects))
        refs = created_refs(session, [obj for obj in state.created if identity_of(obj) in gone])
        # The operator may have to finalize custom resources; without it, its webhooks refuse all.
        problems = self._remove([each for each in refs if not each[0].kind.is_built_in])
        self._remove(created_refs(session, list(filter(is_webhook_configuration, state.created))))
        try:
            leases = scaling.stop(session, self._name, state.objects)
        except SetupError as error:
            leases, problems = [], [*problems, str(error)]
        created_at = [
            live["metadata"]["creationTimestamp"]
            for obj in objects
            if is_workload(obj) and (live := find(session, obj))
        ]
        refs += [
            (Ref.of(LEASES, lease), uid_of(lease))
            for lease in leases
            if created_at and lease["metadata"]["creationTimestamp"] >= min(created_at)
        ]
        problems += self._remove([each for each in refs if each[0].kind.is_built_in])
        if not problems:
            state.objects = [obj for obj in state.objects if identity_of(obj) not in gone]
            state.created = [obj for obj in state.created if identity_of(obj) not in gone]
        return problems

    def _remove(self, created: list[Created]) -> list[str]:
        return remove(self._session.journal, created, _REMOVAL_SECONDS, await_namespaces=True)

    def _apply_in_order(self, objects: list[Object]) -> None:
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
            self._apply([self._issuer.secret_for(c, self._address_of) for c in self._certificates])
            self._apply(phases.get("pods", []))
            if noticed:
                noticed.result()
        self._apply(phases.get("webhooks", []))
        scaling.start(session, self._applied)
        self._apply(phases.get("hooks", []))
        readiness = Readiness(session, self._name, self._applied, with_jobs=True)
        readiness.wait()
        self._apply(phases.get("instances", []))
        state.has_been_ready = True
        state.simulated_pods = [name_of(pod) for pod in readiness.all_pods if is_simulated(pod)]
        if state.simulated_pods:
            progress.say(
                f'system "{self._name}" has pods that are only simulated: '
                f"{', '.join(state.simulated_pods)}. To run one, give its image a `command`."
            )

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
            if error.status != 422 or not self._own(obj):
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
        if problems := self._remove(created_refs(self._session, self._own(obj))):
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

    def _use_as_it_is(self, live: list[Object]) -> None:
        progress.say(f'system "{self._name}" is already installed; using it as it is')
        state = self._state
        state.preinstalled, state.objects = True, live
        state.images = {image: None for obj in live for image in images_of(obj)}
        Readiness(self._session, self._name, live).wait()


def _phase(obj: Object, own_groups: set[str]) -> str:
    if obj["kind"] in _PARENT_KINDS:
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
