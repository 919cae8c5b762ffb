"""One system on one cluster: installed once a run, changed by a scenario, and restored after."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from filelock import FileLock

from gherkube.clusters.session import ClusterSession
from gherkube.config.model import SystemSettings, Variation
from gherkube.errors import ExitStatus, GherkubeError, InputError, MissingRight, SetupError
from gherkube.kube.objects import Object
from gherkube.rbac.grants import revoked
from gherkube.rbac.permissions import Permission, explain_denials
from gherkube.systems.install.client_side import apply_manifest
from gherkube.systems.install.installer import Installer
from gherkube.systems.install.release import Release, release_title, unknown_release
from gherkube.systems.install.state import Installation
from gherkube.systems.install.upgrade import Upgrader, why_same
from gherkube.systems.install.usage_lock import InUse, UsageLock
from gherkube.systems.manifests.overrides import with_variation
from gherkube.systems.manifests.sources import Action
from gherkube.systems.runtime import scaling
from gherkube.systems.runtime.pods import Pods, accounts_of, ref_of
from gherkube.systems.runtime.readiness import Readiness

_RUNS_REMEMBERED = 20


class BadSystem(SetupError):
    """A system's manifests or settings are wrong, so no scenario can use it."""

    exit_status = ExitStatus.BAD_INPUT


class System:
    """Installs, stops, starts, changes and restores one system under test."""

    def __init__(self, session: ClusterSession, name: str) -> None:
        self.session = session
        self.name = name
        self._configured = session.config.systems[name]
        self._fault: Variation | None = None  # part of the installation, so it outlasts `restore`
        files = session.cluster.files.system(name)
        self._file, self._changed, self._lock = files.state, files.changed, FileLock(files.lock)
        self._installation: Installation | None = None
        self._variation = Variation()
        self._upgraded_with = Variation()  # what earlier upgrades have made part of the objects
        self._lost: list[Permission] = []
        self._applied: list[Object] = []
        self.usage = UsageLock(session, name)
        self.is_stopped = False
        self.kills = Counter[str]()
        """How many exits of each pod, by uid, were caused by a fault and so are no crashes."""
        self._is_kept_stopped = False

    @property
    def installation(self) -> Installation:
        """The state of the installed system. Installs it if no worker of this run has."""
        if self._installation is None:
            with self._lock:
                self._installation = self._load_or_install(None)
            self._applied = self._installation.objects
        if failure := self._installation.failure:
            is_input = self._installation.failure_status == ExitStatus.BAD_INPUT
            raise BadSystem(failure) if is_input else SetupError(failure)
        return self._installation

    @property
    def release(self) -> str | None:
        """The name of the release that is installed; None for the present one."""
        return self._installation.release if self._installation else None

    @property
    def settings(self) -> SystemSettings:
        """The settings of the release that is installed."""
        return self._configured.at_release(self.release)

    @property
    def is_preinstalled(self) -> bool:
        """Whether the system was on the cluster before the run."""
        return bool(self._installation and self._installation.preinstalled)

    def ensure_installed(self, release: str | None = None) -> None:
        """Install a release if needed, and restore it if a scenario left it changed."""
        if release is not None:
            self._require_release(release)
        self._upgraded_with = Variation()  # even if another worker has done the reset
        if self._configured.releases and not self._is_kept_stopped:
            with self._lock:  # from disk, since another worker or run may have changed the release
                state = Installation.load(self._file) or Installation(run="")
                if not state.is_fresh_install_of(release):
                    self._reset(state, release)
                elif state != self._installation:
                    self._use(self._load_or_install(release))
        _ = self.installation
        if self._changed.exists() and not self._is_kept_stopped:
            with self._lock:
                if self._changed.exists():
                    self._applied = []
                    self.restore()

    @property
    def has_other_release(self) -> bool:
        """Whether a scenario of any run has left another release or an upgrade in the cluster."""
        state = Installation.load(self._file)
        return state is not None and state.needs_reset_for(None)

    @property
    def fault(self) -> Variation | None:
        """The fault that it is installed with, if any."""
        return self._fault

    def reinstall(self, fault: Variation | None) -> None:
        """Install the system with another fault, or none. Only for a run with a single worker."""
        self._fault, self._is_kept_stopped = fault, False
        with self._lock:
            state = Installation.load(self._file) or Installation(run="")
            state.fingerprint = ""
            self._reset(state, None)
        _ = self.installation

    def upgrade(self, release: str | None, action: Action) -> str | None:
        """Change to another release while running. Returns why that changed no code, if so."""
        self._require_release(release)
        session, state, title = self.session, self.installation, release_title(release)
        if self._is_kept_stopped:
            return None
        if state.release == release and state.fingerprint:
            raise InputError(
                f'System "{self.name}" is at {title} already. Begin with '
                f'`Given system "{self.name}" is installed at release "…"`.'
            )
        variation = _merged(self._upgraded_with, self._variation)
        done = "rolled back" if action == "rollback" else "upgraded"
        with self._lock, self._explaining_denials(state, f"be {done} to {title}"):
            new = Release.read(session, self.name, release, self._fault, state, action)
            new = new.varied(variation)
            # New pods may run the other release's images from here on, even if it is refused.
            state.is_upgraded = True
            state.save(self._file)
            new = new.with_images(session)
            sameness = why_same(state, self._applied, new)
            upgrader = Upgrader(session, new, state, self._file)
            upgrader.prepare()
            self._changed.touch()
            self._upgraded_with, self._variation, self._lost = variation, Variation(), []
            self.is_stopped = False
            try:
                upgrader.upgrade(action)
                state.release = release
            finally:
                state.record_use(session.run_id, release, started=bool(state.fingerprint))
                state.save(self._file)
                self._use(state)
        return sameness

    def pods(self) -> Pods:
        """Start following the system's pods."""
        return Pods(self.session, self.installation.objects)

    def wait_until_ready(self) -> None:
        """Wait until the system is ready, unless it is kept stopped."""
        if self._is_kept_stopped:
            return
        with self._explaining_denials():
            Readiness(self.session, self.name, self.settings, self._applied).wait()

    def stop(self) -> None:
        """Scale the system to zero, and wait until no pod is left."""
        scaling.require_rights(self.session, self.installation.objects)
        self._changed.touch()
        scaling.stop(self.session, self.name, self.installation.objects)
        self.is_stopped = True

    def keep_stopped(self) -> None:
        """Stop the system, and let nothing start it or wait for it until `allow_start`."""
        self._is_kept_stopped = True
        self.stop()

    def allow_start(self) -> None:
        """End `keep_stopped`. The system stays stopped until it is started or restored."""
        self._is_kept_stopped = False

    def start(self) -> None:
        """Scale the system up, without waiting for it to be ready."""
        if self._is_kept_stopped:
            return
        scaling.start(self.session, self._applied)
        self.is_stopped = False

    def reconfigure(self, variation: Variation) -> None:
        """Add env, args and patches until `restore`. The system must be stopped."""
        self._variation = _merged(self._variation, variation)
        self._apply_changes()

    def revoke_permission(self, permission: Permission) -> None:
        """Remove a permission from the system's roles."""
        self._lost.append(permission)
        self._apply_changes()

    @property
    def lost_permissions(self) -> list[Permission]:
        return list(self._lost)

    def restore_permissions(self) -> list[Permission]:
        """Put back the removed permissions, and return them."""
        lost, self._lost = self._lost, []
        self._apply_changes()
        return lost

    def restore(self) -> None:
        """Undo all changes, and leave the system ready."""
        if not self._changed.exists():
            return
        if (state := self.installation).is_upgraded and not state.fingerprint:
            with self._lock:  # the upgrade failed, and an operator has to finalize what is left
                self._reset(state, state.release)
            _ = self.installation
            return
        self._variation, self._lost = Variation(), []
        if self._applied != self.installation.objects or self._has_crashed():
            self.stop()
            if not self.installation.preinstalled:
                self._apply_changes()
            self._applied = self.installation.objects
        self.start()
        self.wait_until_ready()
        self._changed.unlink()

    def start_if_left_stopped(self) -> None:
        """Start a system that was left stopped, without waiting. A later run restores the rest."""
        if self._changed.exists() and (state := Installation.load(self._file)):
            scaling.start(self.session, state.objects)

    def uninstall(self) -> list[str]:
        """Remove what installing created. Returns a line for each object that stayed."""
        state = Installation.load(self._file)
        if state and state.preinstalled:  # a worker may have died, and no later run will know
            self.start_if_left_stopped()
        return Installer(self.session, self.name, state, self._file).uninstall() if state else []

    def close(self) -> None:
        """Tell other runs that this one no longer uses the system."""
        self.usage.end()

    def _has_crashed(self) -> bool:
        """Whether a container restarted or is unready. A new pod would skip its back-off."""
        pods = self.pods().all
        statuses = (s for pod in pods for s in pod.get("status", {}).get("containerStatuses", []))
        return any(status["restartCount"] or not status["ready"] for status in statuses)

    def _apply_changes(self) -> None:
        if self.installation.preinstalled:
            raise InputError(
                f'System "{self.name}" was there before the run, so its settings and permissions '
                "are not changed. Tag the scenario, and leave it out with --tags."
            )
        installed = self.installation
        objects = with_variation(installed.objects, self._variation, installed.images)
        for permission in self._lost:
            objects = [revoked(obj, permission) for obj in objects]
        self._changed.touch()
        for obj in objects:
            if obj not in self._applied:
                manifest = scaling.stopped(obj) if self.is_stopped else obj
                apply_manifest(self.session.api, ref_of(self.session, obj), manifest)
        self._applied = objects

    def _require_release(self, release: str | None) -> None:
        if release is not None and release not in self._configured.releases:
            raise unknown_release(self.name, release, self._configured)
        if self.session.cluster.is_shared and self.installation.preinstalled:
            raise InputError(
                f'System "{self.name}" was there before the run, so its release is not changed. '
                "Tag the scenario, and leave it out with --tags."
            )

    def _reset(self, state: Installation, release: str | None) -> None:
        self._variation, self._upgraded_with, self._lost = Variation(), Variation(), []
        self.is_stopped = False
        self._use(self._install(state, release))
        if not (state.failure and self.usage.has_others()):  # else theirs may still need restoring
            self._changed.unlink(missing_ok=True)

    def _use(self, state: Installation) -> None:
        self.session.api.discovery.forget()  # its CRDs may have other versions now
        self._installation, self._applied = state, state.objects

    def _load_or_install(self, release: str | None) -> Installation:
        state = Installation.load(self._file) or Installation(run="")
        # Another run may have come back from another release with other code.
        if self.session.run_id not in (state.runs if state.failure else state.compared_by):
            return self._install(state, release)
        if not state.failure:
            self.usage.begin()
        return state

    def _install(self, state: Installation, release: str | None) -> Installation:
        state.failure, before = None, state.fingerprint
        is_reset = not state.is_fresh_install_of(release)  # of which other runs learn by themselves
        try:
            at = "" if release is None else f" at {release_title(release)}"
            with self._explaining_denials(state, f"start{at}"):
                Installer(self.session, self.name, state, self._file).install(release, self._fault)
            self.usage.begin()
        except MissingRight:  # skips the scenario, and does not end the run
            state.save(self._file)
            raise
        except GherkubeError as error:
            state.failure, state.failure_status = str(error), error.exit_status
            if self.usage.has_others():  # what is on disk is theirs, and still true
                self._have_others_compare()
                return state
        except BaseException:
            state.save(self._file)
            raise
        is_as_known = (is_reset or state.fingerprint == before) and not state.failure
        state.run = self.session.run_id
        others = [run for run in state.runs if is_as_known and run != state.run]
        state.runs = [*others[-_RUNS_REMEMBERED:], state.run]
        state.compared_by = [run for run in state.runs if run in (*state.compared_by, state.run)]
        state.record_use(state.run, release, started=not state.failure)
        state.save(self._file)
        return state

    def _have_others_compare(self) -> None:
        """Make other runs provide their images again, since this one has provided its own."""
        if theirs := Installation.load(self._file):
            theirs.compared_by = []
            theirs.save(self._file)

    @contextlib.contextmanager
    def _explaining_denials(
        self, state: Installation | None = None, what: str = "start"
    ) -> Iterator[None]:
        """Begin a failure to start with the permissions that were denied, often its cause."""
        audit = self.session.audit_from_now()
        try:
            yield
        except (InputError, InUse, MissingRight):
            raise
        except GherkubeError as error:
            accounts = accounts_of((state or self.installation).objects)
            denials = explain_denials(self.name, accounts, audit.requests()) if audit else []
            message = f'System "{self.name}" could not {what}: {error}'
            raise SetupError("\n".join([*denials, message])) from error


def _merged(first: Variation, then: Variation) -> Variation:
    return Variation(
        env=first.env | then.env, args=first.args + then.args, patch=first.patch + then.patch
    )
