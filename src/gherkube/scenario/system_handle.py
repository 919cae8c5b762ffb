"""Stops, starts and reconfigures a system on behalf of one scenario."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from gherkube.config.model import Variation
from gherkube.errors import GherkubeError, InputError, SetupError, SystemCrashed
from gherkube.kube.audit import Request
from gherkube.kube.objects import namespace_of
from gherkube.rbac.grants import grants_to, stored_rbac
from gherkube.rbac.permissions import REVIEW_ACCESS, Permission, is_allowed
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.system_monitor import SystemMonitor
from gherkube.systems.install.release import release_title
from gherkube.systems.manifests.sources import Action
from gherkube.systems.runtime.pods import accounts_of


class SystemHandle:
    """An installed system, as `Scenario.install` and `Scenario.system` return it.

    A scenario that changes it must be exclusive. It is restored when the scenario ends.
    """

    def __init__(self, state: ScenarioState, name: str) -> None:
        self._state = state.on(state.systems[name].cluster)
        self._api = self._state.run.session.api
        self._system = state.systems[name].system

    @property
    def _monitor(self) -> SystemMonitor:
        return self._state.systems[self._system.name]

    @property
    def name(self) -> str:
        """Its key under `systems:` in the config."""
        return self._monitor.name

    @property
    def accounts(self) -> set[str]:
        """The user names of the ServiceAccounts that its pods run under."""
        return accounts_of(self._system.installation.objects)

    @property
    def release(self) -> str | None:
        """The name of the release that it runs; None for the present one."""
        return self._system.release

    def stop(self) -> None:
        """Scale its workloads to zero, and wait until no pod is left."""
        self._disturb()
        self._state.systems.raise_on_crash()
        self._monitor.log.follow_to_end()
        _as_step(self._system.stop)

    def start(self, *, wait: bool = True) -> None:
        """Start it after `stop`, and wait until it is ready. Without `wait`, it may crash."""
        self._disturb()
        if not self._system.is_stopped:
            raise InputError(f'System "{self.name}" is running. Stop it first, or restart it.')
        self._monitor.forget_pods()
        self._system.start()
        if wait:
            _as_step(self._system.wait_until_ready)
            with self._monitor.log.deferring_errors():
                self.log()  # a rotation shows only against an earlier read
        else:
            self._state.systems.allow_crashes()

    def restart(self) -> None:
        """Stop it, start it, and wait until it is ready."""
        self.stop()
        self.start()

    def upgrade(self, release: str | None = None) -> None:
        """Apply the present release, or one of `releases`, over the one that runs.

        Returns when the new pods are ready, and the old ones gone.

        Example:
            scenario.install("demo", release="1.2").upgrade()
        """
        self._change_release(release, "upgrade")

    def roll_back(self, release: str) -> None:
        """As `upgrade`, but with a chart's rollback hooks."""
        self._change_release(release, "rollback")

    def reconfigure(
        self,
        variation: Variation | None = None,
        *,
        env: Mapping[str, str] | None = None,
        args: Sequence[str] = (),
    ) -> None:
        """Add env, args or a variation's patches until the scenario ends.

        A running system is restarted; a stopped one stays stopped.

        Example:
            scenario.system("demo").reconfigure(env={"LOG_LEVEL": "debug"})
        """
        was_running = not self._system.is_stopped
        self.stop()
        if variation is not None:
            self._system.reconfigure(variation)
        if env or args:
            self._system.reconfigure(Variation(env=dict(env or {}), args=list(args)))
        if was_running:
            self.start()

    def lose_permission(self, permission: Permission) -> None:
        """Take a permission from its roles, and wait until it is denied. Open watches go on."""
        self._disturb()
        if not self._accounts_with(permission):
            raise GherkubeError(f'System "{self.name}" has no permission to {permission} to lose.')
        self._system.revoke_permission(permission)
        stored = stored_rbac(self._api, namespace=self._state.namespace.name)
        if kept := grants_to(self.accounts, permission, stored):
            raise InputError(
                f'System "{self.name}" cannot lose permission to {permission}: {kept[0]}, by a '
                "rule with a wildcard or from outside the system's manifests."
            )
        self._state.waits.poll(
            lambda: [f"{who} can still {permission}" for who in self._accounts_with(permission)]
        )

    def regain_permissions(self) -> None:
        """Give back what `lose_permission` took, and wait until it is allowed."""
        self._disturb()
        if not (lost := self._system.restore_permissions()):
            raise InputError(f'System "{self.name}" has lost no permission in this scenario.')
        self._state.waits.poll(
            lambda: [f"it still cannot {p}" for p in lost if not self._accounts_with(p)]
        )

    def log(self, *, since_mark: bool = False) -> str:
        """Return its log since the scenario began, or since `Scenario.mark_log`, across restarts.

        A scenario that is not exclusive gets the pods' whole logs.
        """
        return self._monitor.log.read(since_mark=since_mark)

    def requests(self, *, partial: bool = False) -> list[Request]:
        """Return its requests since the scenario began, in order, from the audit log.

        With `partial`, a log that has passed its size limit gives what was read.
        """
        return self._state.systems.requests(self.name, partial=partial)

    def _change_release(self, release: str | None, action: Action) -> None:
        state = self._state
        state.require_exclusive(f'change the release of system "{self.name}"')
        self._monitor.pods.require_visible()
        state.systems.raise_on_crash()
        state.cleanup.record_disturbed(self._system)
        state.lookup.keep_versions()

        def change() -> None:
            with state.run.masking_secrets_of(self.name, release):
                sameness = self._system.upgrade(release, action)
            if sameness:
                what = f"{release_title(release)} {sameness}"
                state.steps.current.warn(
                    "same-release",
                    f'This tests no change of code in system "{self.name}": {what}. Give each '
                    "release its own `images`.",
                )

        # The old release may answer until the end, so only what comes afterwards is the new one's.
        with state.last_action.unseen_writes(), self._monitor.following_upgrade():
            state.evidence.record_action()
            _as_step(change)
        state.systems.raise_on_crash()

    def _accounts_with(self, permission: Permission) -> list[str]:
        bindings = [o for o in self._system.installation.objects if o["kind"] == "RoleBinding"]
        widest = None if self._api.rights.allow(REVIEW_ACCESS) else self._state.namespace.name
        namespaces = {widest, *map(namespace_of, bindings)}
        return [
            who
            for who in sorted(self.accounts)
            if any(is_allowed(self._api, who, permission, namespace) for namespace in namespaces)
        ]

    def _disturb(self) -> None:
        self._state.require_exclusive(f'disturb system "{self.name}"')
        self._monitor.require_workload()
        self._state.cleanup.record_disturbed(self._system)
        self._state.evidence.record_action()
        self._state.last_action.record_start()


def _as_step(change: Callable[[], None]) -> None:
    """Make a failure to stop or start fail the scenario that caused it, not the run."""
    try:
        change()
    except SetupError as error:
        raise SystemCrashed(str(error)) from error
