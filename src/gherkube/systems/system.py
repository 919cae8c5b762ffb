"""One system on one cluster: installed once a run, changed by a scenario, and restored after."""

import contextlib
from collections.abc import Iterator

from filelock import FileLock

from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Variation
from gherkube.errors import ExitStatus, GherkubeError, InputError, SetupError
from gherkube.kube.objects import Object
from gherkube.rbac.grants import revoked
from gherkube.rbac.permissions import Permission, explain_denials
from gherkube.systems.install.installer import Installer
from gherkube.systems.install.state import Installation
from gherkube.systems.install.usage_lock import InUse, UsageLock
from gherkube.systems.manifests.overrides import with_variation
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
        self.settings = session.config.systems[name]
        self._fault: Variation | None = None  # part of the installation, so it outlasts `restore`
        files = session.cluster.files.system(name)
        self._file, self._changed, self._lock = files.state, files.changed, FileLock(files.lock)
        self._installation: Installation | None = None
        self._variation = Variation()
        self._lost: list[Permission] = []
        self._applied: list[Object] = []
        self.usage = UsageLock(session, name)
        self.is_stopped = False
        self._is_kept_stopped = False

    @property
    def installation(self) -> Installation:
        """The state of the installed system. Installs it if no worker of this run has."""
        if self._installation is None:
            with self._lock:
                self._installation = self._load_or_install()
            self._applied = self._installation.objects
        if failure := self._installation.failure:
            is_input = self._installation.failure_status == ExitStatus.BAD_INPUT
            raise BadSystem(failure) if is_input else SetupError(failure)
        return self._installation

    @property
    def is_preinstalled(self) -> bool:
        """Whether the system was on the cluster before the run."""
        return bool(self._installation and self._installation.preinstalled)

    def ensure_installed(self) -> None:
        """Install the system if needed, and restore it if a scenario left it changed."""
        _ = self.installation
        if self._changed.exists() and not self._is_kept_stopped:
            with self._lock:
                if self._changed.exists():
                    self._applied = []
                    self.restore()

    @property
    def fault(self) -> Variation | None:
        """The fault that it is installed with, if any."""
        return self._fault

    def reinstall(self, fault: Variation | None) -> None:
        """Install the system with another fault, or none. Only for a run with a single worker."""
        self._fault, self._variation, self._lost = fault, Variation(), []
        self.is_stopped = self._is_kept_stopped = False
        with self._lock:
            state = Installation.load(self._file) or Installation(run="")
            state.fingerprint = ""
            self._installation = self._install(state)
            self._changed.unlink(missing_ok=True)
        self._applied = self.installation.objects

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
        self._variation = Variation(
            env=self._variation.env | variation.env,
            args=self._variation.args + variation.args,
            patch=self._variation.patch + variation.patch,
        )
        self._apply_changes()

    def revoke_permission(self, permission: Permission) -> None:
        """Remove a permission from the system's roles."""
        self._lost.append(permission)
        self._apply_changes()

    def restore_permissions(self) -> list[Permission]:
        """Put back the removed permissions, and return them."""
        lost, self._lost = self._lost, []
        self._apply_changes()
        return lost

    def restore(self) -> None:
        """Undo all changes, and leave the system ready."""
        if not self._changed.exists():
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
                self.session.api.apply(ref_of(self.session, obj), manifest)
        self._applied = objects

    def _load_or_install(self) -> Installation:
        state = Installation.load(self._file) or Installation(run="")
        if self.session.run_id not in state.runs:
            return self._install(state)
        if not state.failure:
            self.usage.begin()
        return state

    def _install(self, state: Installation) -> Installation:
        state.failure, before = None, state.fingerprint
        try:
            with self._explaining_denials(state):
                Installer(self.session, self.name, state, self._file).install(self._fault)
            self.usage.begin()
        except GherkubeError as error:
            state.failure, state.failure_status = str(error), error.exit_status
            if self.usage.has_others():  # what is on disk is theirs, and still true
                return state
        except BaseException:
            state.save(self._file)
            raise
        others = state.runs if state.fingerprint == before and not state.failure else []
        state.run = self.session.run_id
        state.runs = [*others[-_RUNS_REMEMBERED:], state.run]
        state.save(self._file)
        return state

    @contextlib.contextmanager
    def _explaining_denials(self, state: Installation | None = None) -> Iterator[None]:
        """Begin a failure to start with the permissions that were denied, often its cause."""
        audit = self.session.audit_from_now()
        try:
            yield
        except (InputError, InUse):
            raise
        except GherkubeError as error:
            accounts = accounts_of((state or self.installation).objects)
            denials = explain_denials(self.name, accounts, audit.requests()) if audit else []
            message = f'System "{self.name}" could not start: {error}'
            raise SetupError("\n".join([*denials, message])) from error
