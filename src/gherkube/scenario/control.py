"""A system as one scenario sees it: its crashes, log and requests, and ways to disturb it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from gherkube.config.model import Variation
from gherkube.errors import GherkubeError, Inconclusive, InputError, SetupError, SystemCrashed
from gherkube.interruption import INTERRUPTED
from gherkube.kube.audit import AUDIT_LIMIT, Request
from gherkube.kube.objects import Object, namespace_of, uid_of
from gherkube.kube.workloads import exits_of, is_ready
from gherkube.process import last_lines
from gherkube.rbac.grants import grants_to, stored_rbac
from gherkube.rbac.permissions import Permission, explain_denials, is_allowed
from gherkube.scenario.context import Context
from gherkube.scenario.waits import Waits
from gherkube.systems.manifests.sources import read_system
from gherkube.systems.runtime.log import SystemLog
from gherkube.systems.runtime.pods import accounts_of
from gherkube.systems.runtime.restarts import RunHistory
from gherkube.systems.system import System


class SystemControl:
    def __init__(self, context: Context, waits: Waits, system: System) -> None:
        self._context = context
        self._waits = waits
        self.system = system
        self.name = system.name
        try:
            system.ensure_installed()
        except SetupError:  # which may echo a Secret that the API server refused
            with contextlib.suppress(GherkubeError):
                for obj in read_system(system.name, context.run.config):
                    context.masker.learn(obj)
            raise
        self.pods = system.pods()
        if self.pods.workloads and not (self.pods.live and all(map(is_ready, self.pods.live))):
            system.await_ready()
            self.pods.refresh()
        self.accounts = accounts_of(system.installation.objects)
        self._earlier_exits = {uid_of(pod): exits_of(pod) for pod in self.pods.all}
        self._crash: Object | None = None
        self._pods_seen = {uid_of(pod): pod for pod in self.pods.live}
        history = RunHistory(context.session.journal, self.pods)
        # Only a scenario that runs alone can call the log its own.
        self._log = SystemLog(self.name, self.pods, history, from_now=context.exclusive)
        self._is_disturbed = False

    def stop(self) -> None:
        """Returns once no pod of the system is left."""
        self._disturb()
        self._waits.raise_on_crash()
        self.follow_log_to_end()
        _as_step(self.system.stop)

    def start(self, *, wait: bool = True) -> None:
        self._disturb()
        if not self.system.is_stopped:
            raise InputError(f'System "{self.name}" is running. Stop it first, or restart it.')
        self._crash, self._pods_seen = None, {}
        self.system.start()
        if wait:
            _as_step(self.system.await_ready)
            with self._log.tolerating_no_logs():
                self.log()  # a rotation shows only against an earlier read
        else:
            self._context.expects_crashes = True

    def restart(self) -> None:
        self.stop()
        self.start()

    def reconfigure(self, variation: Variation) -> None:
        """Add env, args or patches until the scenario ends. A running system is restarted."""
        was_running = not self.system.is_stopped
        self.stop()
        self.system.vary(variation)
        if was_running:
            self.start()

    def lose_permission(self, permission: Permission) -> None:
        """Returns once the API server denies it. A watch that is already open goes on."""
        self._disturb()
        if not self._holders(permission):
            raise GherkubeError(f'System "{self.name}" has no permission to {permission} to lose.')
        self.system.lose(permission)
        if kept := grants_to(self.accounts, permission, stored_rbac(self._context.api)):
            raise InputError(
                f'System "{self.name}" cannot lose permission to {permission}: {kept[0]}, by a '
                "rule with a wildcard or from outside the system's manifests."
            )
        self._waits.poll(
            lambda: [f"{who} can still {permission}" for who in self._holders(permission)]
        )

    def regain_permissions(self) -> None:
        self._disturb()
        if not (lost := self.system.regain()):
            raise InputError(f'System "{self.name}" has lost no permission in this scenario.')
        self._waits.poll(lambda: [f"it still cannot {p}" for p in lost if not self._holders(p)])

    def restore(self) -> None:
        if self._is_disturbed and not INTERRUPTED.is_set():
            self.system.restore()

    def crash(self) -> Object | None:
        """The first pod whose process has exited since the scenario began or last started it."""
        self._pods_seen.update({uid_of(pod): pod for pod in self.pods.live})
        crashed = [p for p in self.pods.live if exits_of(p) > self._earlier_exits.get(uid_of(p), 0)]
        self._crash = crashed[0] if crashed else self._crash
        return self._crash

    def lost_pods(self) -> list[Object]:
        """Pods that have gone since the scenario began or last started the system."""
        live = {uid_of(pod) for pod in self.pods.live}
        return [pod for uid, pod in self._pods_seen.items() if uid not in live]

    def describe(self, crashed: Object) -> str:
        return f'System "{self.name}" crashed. {self.pods.describe_exit(crashed)}'

    def mark_log(self) -> None:
        self._log.mark()

    def log(self, *, since_mark: bool = False) -> str:
        """Since the scenario began, across restarts; in a shared turn, all that the pods hold."""
        return self._log.read(since_mark=since_mark)

    def follow_log_to_end(self) -> None:
        self._log.follow_to_end()

    def has_log_gap(self, *, since_mark: bool = False) -> bool:
        return self._log.has_gap(since_mark=since_mark)

    def requests(self, *, partial: bool = False) -> list[Request]:
        """What the system has asked of the API server since the scenario began, in order."""
        if self._context.audit is None:
            raise Inconclusive("This cluster has no audit log. Tag the scenario @requires:audit.")
        requests = self._context.audit.requests()
        if self._context.audit.is_cut and not partial:
            raise Inconclusive(
                f"No verdict: the audit log grew by more than the limit of {AUDIT_LIMIT // 2**20} "
                "MiB during this scenario; something sends requests in a hot loop."
            )
        return [r for r in requests if r.user in self.accounts]

    def denials(self) -> list[str]:
        """Lines that say what the system has been denied, and which rule would grant it."""
        if self._context.audit is not None:
            own = [
                r
                for r in self.requests(partial=True)
                if not r.impersonated or self._context.id in r.impersonated
            ]
            return explain_denials(self.name, self.accounts, own)
        log = ""
        with self._log.tolerating_no_logs():
            log = self.log()
        forbidden = "\n".join(line for line in log.splitlines() if "is forbidden" in line)
        return (
            [f'System "{self.name}" logged denials:', last_lines(forbidden, 3)] if forbidden else []
        )

    def _holders(self, permission: Permission) -> list[str]:
        roles = [obj for obj in self.system.installation.objects if obj["kind"] == "RoleBinding"]
        places = {None, *map(namespace_of, roles)}
        api = self._context.api
        return [
            who
            for who in sorted(self.accounts)
            if any(is_allowed(api, who, permission, ns) for ns in places)
        ]

    def _disturb(self) -> None:
        if not self._context.exclusive:
            raise InputError(
                f'Only a scenario that runs alone may disturb system "{self.name}". Tag it '
                "@exclusive; a Python test takes @pytest.mark.exclusive."
            )
        if not self.pods.workloads:
            raise InputError(f'System "{self.name}" has no Deployment, StatefulSet or DaemonSet.')
        self._is_disturbed = True
        self._context.evidence.acted()


def _as_step(change: Callable[[], None]) -> None:
    """What a scenario has done to a system fails that scenario, not the run."""
    try:
        change()
    except SetupError as error:
        raise SystemCrashed(str(error)) from error
