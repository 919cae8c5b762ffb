"""Upgrades or rolls back a running system, as Helm or a pruning `kubectl apply` would."""

from pathlib import Path

from gherkube import progress
from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import remove
from gherkube.kube.wait import wait_until
from gherkube.kube.workloads import containers_of, is_workload, pod_spec_of
from gherkube.systems.install import drift, ownership
from gherkube.systems.install.apply import Applier
from gherkube.systems.install.conflicts import claim, unclaimed
from gherkube.systems.install.drift import created_refs, digest_of, find, identity_of
from gherkube.systems.install.one_namespace import require_rights_to_install
from gherkube.systems.install.release import Release
from gherkube.systems.install.reset import users_object_in
from gherkube.systems.install.shared_cluster import without_existing
from gherkube.systems.install.state import Installation, image_ids
from gherkube.systems.manifests.sources import Action
from gherkube.systems.runtime import scaling
from gherkube.systems.runtime.pods import Pods
from gherkube.systems.runtime.readiness import Readiness


def why_same(state: Installation, running: list[Object], release: Release) -> str | None:
    """Say so if an upgrade would go on running what is installed, with a scenario's changes."""
    if release.fingerprint == state.fingerprint:
        return "has the same manifests and code as the one before"
    before, after = (
        {image: id_ for image, id_ in image_ids(each.objects, each.images).items() if id_}
        for each in (state, release)
    )
    for image, id_ in after.items():
        if image not in before and (old := [i for i in before if before[i] == id_]):
            return f'runs the same code for the image "{image}" as the one before for "{old[0]}"'
    # With other args or env, one program can stand for two releases.
    if after and _programs(running, state.images) == _programs(release.objects, release.images):
        return "runs the same code as the one before, with the same args and env"
    return None


def _programs(objects: list[Object], images: dict[str, str | None]) -> set[str]:
    """A digest of each container's code, and of how it is started."""
    workloads = list(filter(is_workload, objects))
    ids = image_ids(workloads, images)
    return {
        digest_of(
            [
                ids[container.get("image", "")] or container.get("image"),
                [container.get(key) or [] for key in ("command", "args", "envFrom")],
                sorted(map(digest_of, container.get("env") or [])),
            ]
        )
        for obj in workloads
        for container in [*containers_of(obj), *(pod_spec_of(obj).get("initContainers") or [])]
    }


class Upgrader:
    """One upgrade or rollback. It deletes only what the new release dropped."""

    def __init__(
        self, session: ClusterSession, release: Release, state: Installation, file: Path
    ) -> None:
        self._session = session
        self._release = release
        self._state = state
        self._file = file
        self._objects = release.objects
        self._old_objects = state.objects
        self._pods = Pods(session, state.objects)
        self._old_pods = self._pods.all

    def prepare(self) -> None:
        """Raise, before anything is written, if the release may not be applied."""
        session, release = self._session, self._release
        if session.cluster.is_shared:
            require_rights_to_install(session, release.system, [*release.objects, *release.secrets])
            without_existing(session, release.secrets)
            self._objects = without_existing(session, release.objects)
        claim(session, release.system, [*self._objects, *release.secrets])

    def upgrade(self, action: Action) -> None:
        """After `prepare`, apply the release, and wait until its pods have taken over."""
        session, state, release = self._session, self._state, self._release
        # From here on, a killed run leaves a record from which the next can reset the system.
        state.is_upgraded, state.fingerprint, state.stamps = True, "", {}
        state.manifests_digest, state.images = release.manifests_digest, release.images
        ownership.record_intent(session, state, [*self._objects, *release.secrets])
        state.save(self._file)
        applier = Applier(session, release.system, release.settings, state, self._file)
        state.objects = applier.apply(
            self._objects, action, release.certificates, once_applied=self._take_over
        )
        state.fingerprint, state.pending = release.fingerprint, []

    def _take_over(self, applied: list[Object]) -> None:
        session, release = self._session, self._release
        self._prune(drift.dropped(self._old_objects, [*release.objects, *release.secrets]))
        Readiness(session, release.system, release.settings, applied).wait_for_rollout()
        new = Pods(session, applied)

        def problem() -> str | None:
            staying = set(map(uid_of, new.live))
            leaving = [p for p in self._pods.all if is_terminating(p) or uid_of(p) not in staying]
            return f'Pod "{name_of(leaving[0])}" is still there' if leaving else None

        views, seconds = [*self._pods.views, *new.views], release.settings.start_timeout
        wait_until(session.journal, views, problem, seconds, "The old pods did not stop")
        staying = set(map(uid_of, new.live))
        gone = [pod for pod in self._old_pods if uid_of(pod) not in staying]
        scaling.release_leases(session, self._old_objects, gone)

    def _prune(self, dropped: list[Object]) -> None:
        session, state, system = self._session, self._state, self._release.system
        own = unclaimed(session, system, dropped)
        gone = {identity_of(obj) for obj in own if not self._is_kept(obj)}
        going = [obj for obj in own if identity_of(obj) in gone]
        ownership.adopt_labelled(session, system, state, going)
        created = set(map(identity_of, state.created))
        for obj in going:
            if identity_of(obj) not in created:
                progress.say(f"keeping {title_of(obj)}, which was there before the system")
            elif users := users_object_in(session, system, state, obj):
                raise SetupError(
                    f"it drops {title_of(obj)}, and that would delete {title_of(users)}, which no "
                    "run has made. Delete that yourself, and run again."
                )
        refs = created_refs(session, [obj for obj in state.created if identity_of(obj) in gone])
        if problems := remove(session.journal, refs, self._release.settings.start_timeout):
            raise SetupError(problems[0])
        state.created = [obj for obj in state.created if identity_of(obj) not in gone]
        state.kept += [obj for obj in own if identity_of(obj) not in gone]

    def _is_kept(self, obj: Object) -> bool:
        live = find(self._session, obj) or obj  # Helm reads the annotation from the cluster
        policy = (live["metadata"].get("annotations") or {}).get("helm.sh/resource-policy")
        return obj["kind"] == CRD or policy == "keep"
