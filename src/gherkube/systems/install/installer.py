"""Installs a system, if something has changed, and removes it."""

from pathlib import Path

from gherkube import progress
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Variation
from gherkube.errors import SetupError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import LEASES
from gherkube.kube.objects import Object, title_of, uid_of
from gherkube.kube.removal import Created, remove
from gherkube.kube.workloads import images_of, is_workload
from gherkube.systems.install import drift
from gherkube.systems.install.apply import PARENT_KINDS, Applier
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
from gherkube.systems.runtime.readiness import Readiness

_REMOVAL_SECONDS = 120


class Installer:
    """Installs, reinstalls or removes one system, and records that in its `Installation`."""

    def __init__(self, session: ClusterSession, name: str, state: Installation, file: Path) -> None:
        self._session = session
        self._name = name
        self._settings = session.config.systems[name]
        self._state = state
        self._file = file
        self._certificates: list[Object] = []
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
        to_recreate = {identity_of(o) for o in changed if o["kind"] not in PARENT_KINDS}
        to_recreate |= {identity_of(obj) for obj in state.objects if is_job(obj)}
        state.fingerprint, state.stamps = "", {}
        state.save(self._file)  # a run that is killed from here on leaves it marked incomplete
        if problems := self._stop_and_remove(drift.dropped(state.objects, [*objects, *secrets])):
            raise SetupError(" ".join(problems))
        applier = Applier(session, self._name, settings, state, self._file)
        applied = applier.apply(objects, "install", self._certificates, recreate=to_recreate)
        state.objects, state.stamps = applied, drift.live_digests(session, applied)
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

    def _use_as_it_is(self, live: list[Object]) -> None:
        progress.say(f'system "{self._name}" is already installed; using it as it is')
        state = self._state
        state.preinstalled, state.objects = True, live
        state.images = {image: None for obj in live for image in images_of(obj)}
        Readiness(self._session, self._name, self._settings, live).wait()
