"""Installs a system, if something has changed, and removes it."""

from dataclasses import replace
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
from gherkube.systems.install import drift, ownership, reset
from gherkube.systems.install.apply import PARENT_KINDS, Applier
from gherkube.systems.install.conflicts import claim, unclaimed
from gherkube.systems.install.drift import created_refs, find, identity_of
from gherkube.systems.install.one_namespace import require_rights_to_install
from gherkube.systems.install.release import Release
from gherkube.systems.install.shared_cluster import installed_already, without_existing
from gherkube.systems.install.state import Installation
from gherkube.systems.install.usage_lock import InUse, UsageLock
from gherkube.systems.manifests.kinds import is_job, is_webhook_configuration
from gherkube.systems.runtime import scaling
from gherkube.systems.runtime.readiness import Readiness

_REMOVAL_SECONDS = 120


class Installer:
    """Installs, reinstalls or removes one system, and records that in its `Installation`."""

    def __init__(self, session: ClusterSession, name: str, state: Installation, file: Path) -> None:
        self._session = session
        self._name = name
        self._state = state
        self._file = file

    def install(self, name: str | None, fault: Variation | None) -> None:
        """Bring the cluster to a release, with a fault if given, and wait until it is ready."""
        session, state = self._session, self._state
        is_reset = state.needs_reset_for(name)
        is_verified = session.run_id in state.runs and not state.preinstalled
        state.is_upgraded, state.release = is_reset, name
        release = Release.read(session, self._name, name, fault, state)
        state.manifests_digest = release.manifests_digest
        if session.cluster.is_shared:
            live = not is_verified and installed_already(session, release.settings, release.objects)
            if live:
                self._use_as_it_is(release, live)
                return
            require_rights_to_install(session, self._name, [*release.objects, *release.secrets])
            without_existing(session, release.secrets)
            release = replace(release, objects=without_existing(session, release.objects))
        release = release.with_images(session)
        state.images = release.images
        claim(session, self._name, [*release.objects, *release.secrets])
        changed = [] if is_verified else self._changed_in_cluster()
        if not is_reset:
            if release.fingerprint == state.fingerprint and not changed:
                return
            self._announce(release, changed, quietly=is_verified)
        else:
            if state.fingerprints.get(name or "", release.fingerprint) != release.fingerprint:
                self._require_unused("its manifests or code have changed")
            if not is_verified:
                progress.say(f'reinstalling system "{self._name}": another release is there')
        self._replace(release, changed, is_reset=is_reset)

    def uninstall(self) -> list[str]:
        """Remove what installing created. Returns a line for each object that stayed."""
        ownership.adopt_leftovers(self._session, self._state)
        created = self._state.created  # which has hooks too
        return self._stop_and_remove([*self._state.objects, *created]) if created else []

    def _announce(self, release: Release, changed: list[Object], *, quietly: bool) -> None:
        """Say why the system is installed. Raises if that would pull it from under another run."""
        state, why = self._state, "its manifests or code have changed"
        if release.fingerprint == state.fingerprint:
            why = f"{title_of(changed[0])} was changed or deleted in the cluster"
        self._require_unused(why)
        if not quietly:
            again = "re" if state.has_been_ready else ""
            reason = f": {why}" if state.fingerprint else ""
            progress.say(f'{again}installing system "{self._name}"{reason}')

    def _require_unused(self, why: str) -> None:
        if UsageLock(self._session, self._name).has_others():
            raise InUse(
                f'System "{self._name}" must be reinstalled, since {why}, but another run is '
                "using it on this kept cluster. Run again when that one has ended."
            )

    def _replace(self, release: Release, changed: list[Object], *, is_reset: bool) -> None:
        """Stop and remove what is in the release's way, and apply it."""
        session, state = self._session, self._state
        ownership.adopt_leftovers(session, state)
        to_recreate = {identity_of(o) for o in changed if o["kind"] not in PARENT_KINDS}
        to_recreate |= {identity_of(obj) for obj in state.objects if is_job(obj)}
        state.fingerprint, state.stamps, state.compared_by = "", {}, []
        state.save(self._file)  # a run that is killed from here on leaves it marked incomplete
        wanted = [*release.objects, *release.secrets]
        outdated = unclaimed(session, self._name, drift.dropped(state.objects, wanted))
        if is_reset:
            own = unclaimed(session, self._name, state.objects)
            ownership.adopt_labelled(session, self._name, state, own)
            outdated = reset.without_users_namespaces(session, self._name, state, outdated)
            outdated += reset.empty_outdated_crds(session, self._name, state, release.objects)
        if problems := self._stop_and_remove(outdated):
            raise SetupError(" ".join(problems))
        if is_reset:
            reset.remove_runtime_state(session, self._name, state, wanted)
        ownership.record_intent(session, state, wanted)
        state.save(self._file)
        applier = Applier(session, self._name, release.settings, state, self._file)
        applied = applier.apply(
            release.objects, "install", release.certificates, recreate=to_recreate
        )
        state.objects, state.stamps = applied, drift.live_digests(session, applied)
        state.fingerprint, state.is_upgraded, state.pending = release.fingerprint, False, []
        state.fingerprints[state.release or ""] = release.fingerprint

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
        return remove(
            self._session.journal,
            created,
            _REMOVAL_SECONDS,
            await_namespaces=True,
            outwait_discovery=False,
        )

    def _use_as_it_is(self, release: Release, live: list[Object]) -> None:
        progress.say(f'system "{self._name}" is already installed; using it as it is')
        state = self._state
        state.preinstalled, state.objects = True, live
        state.images = {image: None for obj in live for image in images_of(obj)}
        Readiness(self._session, self._name, release.settings, live).wait()
