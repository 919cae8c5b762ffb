"""Follows the systems that a scenario installed: their crashes, logs, requests and denials."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gherkube.clusters.base import is_simulated
from gherkube.errors import (
    DiskFull,
    Inconclusive,
    InputError,
    SystemCrashed,
)
from gherkube.kube.audit import AUDIT_LIMIT, AuditReader, Request
from gherkube.kube.discovery import CRD, Kind
from gherkube.kube.objects import Object, name_of, title_of, uid_of
from gherkube.kube.workloads import exits_of, is_ready
from gherkube.process import last_lines
from gherkube.rbac.permissions import explain_denials
from gherkube.run.run import Run, unknown_system
from gherkube.scenario.last_action import Moment
from gherkube.scenario.namespace import PREFIX
from gherkube.systems.runtime.log import SystemLog
from gherkube.systems.runtime.pods import accounts_of
from gherkube.systems.runtime.restarts import RunHistory
from gherkube.systems.system import System


class SystemMonitor:
    """One system, from when a scenario installs it until that scenario ends."""

    def __init__(self, system: System, *, exclusive: bool) -> None:
        self.system = system
        self.name = system.name
        self.cluster = system.settings.cluster
        self.pods = system.pods()
        if self.pods.workloads and not (self.pods.live and all(map(is_ready, self.pods.live))):
            system.wait_until_ready()
            self.pods.refresh()
        self.accounts = accounts_of(system.installation.objects)
        """The user names of its pods, in each release that this scenario has run."""
        self._earlier_exits = {uid_of(pod): self._own_exits(pod) for pod in self.pods.all}
        self._earlier_kills = system.kills.total()
        self._crash: Object | None = None
        self._pods_seen = {uid_of(pod): pod for pod in self.pods.live}
        self._history = RunHistory(system.session.journal, self.pods)
        # Only a scenario that runs alone can call the log its own.
        self.log = SystemLog(self.name, self.pods, self._history, from_now=exclusive)

    @property
    def is_running(self) -> bool:
        if self.pods.hidden:  # as `preinstalled` says
            return True
        real = (pod for pod in self.pods.live if not is_simulated(pod))
        return not self.system.is_stopped and any(map(is_ready, real))

    @property
    def is_simulated(self) -> bool:
        return bool(self.pods.live) and all(map(is_simulated, self.pods.live))

    def crashed_pod(self) -> Object | None:
        """Return a pod whose process has exited since the scenario began or last started it."""
        self._pods_seen.update({uid_of(pod): pod for pod in self.pods.live})
        crashed = list(filter(self._has_exited, self.pods.live))
        self._crash = crashed[0] if crashed else self._crash
        return self._crash

    def has_exited_since(self, moment: Moment) -> bool:
        """Whether the pod that crashed has more exits than it had at a moment."""
        pod = self.crashed_pod()
        start = self.system.session.journal.start
        earlier = [
            exits_of(entry.obj)
            for view in self.pods.views
            for entry in view.feed.after(start)
            if entry.resource_version <= moment.resource_version
            and pod
            and uid_of(entry.obj) == uid_of(pod)
        ]
        return pod is not None and exits_of(pod) > max(earlier, default=0)

    def deleted_pods(self) -> list[Object]:
        """Return the pods that have gone since the scenario began or last started the system."""
        live = {uid_of(pod) for pod in self.pods.live}
        return [pod for uid, pod in self._pods_seen.items() if uid not in live]

    def forget_pods(self) -> None:
        """Count crashes and deleted pods from now on."""
        self._crash, self._pods_seen, self._earlier_kills = None, {}, self.system.kills.total()

    @contextlib.contextmanager
    def following_upgrade(self) -> Iterator[None]:
        """Keep the old release's last lines and crashes, and then follow the new one."""
        self.log.follow_to_end()
        try:
            yield
        finally:
            objects = self.system.installation.objects
            self.accounts |= accounts_of(objects)
            self.pods.follow(objects)
            self.pods.refresh()
            self.log.stop_following_live_pods()
            with self.log.deferring_errors():
                self.log.read()  # which also brings the history up to date
            live = {uid_of(pod) for pod in self.pods.live}
            gone = [pod for uid, pod in self._history.last_live.items() if uid not in live]
            self._crash = self._crash or next(filter(self._has_exited, gone), None)
            self._earlier_exits |= {uid_of(pod): self._own_exits(pod) for pod in gone}
            self._pods_seen = {uid_of(pod): pod for pod in self.pods.live}

    def _has_exited(self, pod: Object) -> bool:
        return self._own_exits(pod) > max(self._earlier_exits.get(uid_of(pod), 0), 0)

    def _own_exits(self, pod: Object) -> int:
        return exits_of(pod) - self.system.kills[uid_of(pod)]

    @property
    def was_killed(self) -> bool:
        """Whether a fault has killed it since the scenario began or last started it."""
        return self.system.kills.total() > self._earlier_kills

    def describe_crash(self, pod: Object) -> str:
        return f'System "{self.name}" crashed. {self.pods.describe_exit(pod)}'

    def require_present_release(self) -> None:
        if self.system.release is not None:
            raise InputError(
                f'System "{self.name}" is installed at release "{self.system.release}". To change '
                f'that, write `When system "{self.name}" is upgraded`.'
            )

    def require_workload(self) -> None:
        self.pods.require_visible()
        if not self.pods.workloads:
            raise InputError(f'System "{self.name}" has no Deployment, StatefulSet or DaemonSet.')

    def require_real_pods(self) -> None:
        self.require_workload()
        refuse_simulated(self.pods.live)


@dataclass
class _Shared:
    """What a scenario knows of its systems, on whichever cluster."""

    monitors: dict[str, SystemMonitor] = field(default_factory=dict)
    allows_crashes: bool = False
    by_cluster: dict[str, InstalledSystems] = field(default_factory=dict)


class InstalledSystems:
    """The systems that one scenario has installed on any cluster, in that order.

    Each cluster has one of these, for the requests in its audit log.
    """

    def __init__(
        self, run: Run, scenario_id: str, *, exclusive: bool, first: InstalledSystems | None = None
    ) -> None:
        self._run = run
        self.shared: _Shared = _Shared() if first is None else first.shared
        self.shared.by_cluster[run.cluster_name] = self
        self.visitors: dict[str, str | None] = {}
        """The clusters that hold this one's kubeconfig, each with the user in it, if known."""
        self._scenario_id = scenario_id
        self._exclusive = exclusive
        self._began = time.time()
        self._audit: AuditReader | None = run.session.audit_from_now(limit=AUDIT_LIMIT)
        self._monitors = self.shared.monitors

    def __iter__(self) -> Iterator[SystemMonitor]:
        return iter(self._monitors.values())

    def __len__(self) -> int:
        return len(self._monitors)

    def __getitem__(self, name: str) -> SystemMonitor:
        if name not in self._run.config.systems:
            raise unknown_system(name, self._run.config)
        if name not in self._monitors:
            raise InputError(f'Add `Given system "{name}" is installed` before this step.')
        return self._monitors[name]

    @property
    def names(self) -> list[str]:
        return list(self._monitors)

    @property
    def objects(self) -> list[Object]:
        """The objects of their manifests, as applied."""
        return [obj for monitor in self for obj in monitor.system.installation.objects]

    @property
    def has_audit_log(self) -> bool:
        return self._audit is not None

    def running_and_not(self) -> tuple[list[str], list[str]]:
        """Name the systems that have a real, ready pod, and those whose workloads have none."""
        able = [monitor for monitor in self if monitor.pods.workloads or monitor.pods.hidden]
        running = [monitor.name for monitor in able if monitor.is_running]
        return running, [monitor.name for monitor in able if monitor.name not in running]

    def reconciling(self, kind: Kind) -> list[str]:
        """Name the systems that have a recipe for a kind, or else those that define it.

        Those on this cluster are preferred.
        """
        here = [monitor for monitor in self if monitor.cluster == self._run.cluster_name]
        return _reconciling(here, kind) or _reconciling(list(self), kind)

    def reaching(self) -> list[str]:
        """Name the systems that run on this cluster, or on one that holds its kubeconfig."""
        return [m.name for m in self if m.cluster in (self._run.cluster_name, *self.visitors)]

    def accounts(self, name: str) -> set[str]:
        """Return the user names under which a system sends requests to this cluster."""
        monitor = self[name]
        own = monitor.accounts if monitor.cluster == self._run.cluster_name else set()
        user = self.visitors.get(monitor.cluster)
        return own | {user} if user and monitor.accounts else own

    def require_accounts(self, name: str) -> set[str]:
        """As `accounts`, but raise Inconclusive if the system is a stranger to this cluster."""
        monitor, here = self[name], self._run.cluster_name
        if monitor.accounts and not self.accounts(name):
            fix = f'Store the kubeconfig of cluster "{here}" on that one first.'
            if monitor.cluster in self.visitors:
                fix = "The kubeconfig of an existing cluster has your own credentials."
            raise Inconclusive(
                f'No verdict: system "{name}" runs on cluster "{monitor.cluster}", and no user of '
                f'cluster "{here}" is known to be its own. {fix}'
            )
        return self.accounts(name)

    def install(self, name: str, release: str | None = None) -> None:
        """Install a release of a system unless that is there, and start to follow it."""
        system = self._run.system(name)
        with self._run.masking_secrets_of(name, release):
            system.ensure_installed(release)
        self._monitors[name] = SystemMonitor(system, exclusive=self._exclusive)

    def allow_crashes(self) -> None:
        self.shared.allows_crashes = True

    @contextlib.contextmanager
    def allowing_crashes(self) -> Iterator[None]:
        before, self.shared.allows_crashes = self.shared.allows_crashes, True
        try:
            yield
        finally:
            self.shared.allows_crashes = before

    def raise_on_crash(self) -> None:
        """Raise SystemCrashed if a system's process has exited, unless crashes are allowed."""
        for monitor in self:
            if (pod := monitor.crashed_pod()) and not self.shared.allows_crashes:
                raise SystemCrashed("\n".join([*self.denials(), monitor.describe_crash(pod)]))

    def requests(self, name: str | None = None, *, partial: bool = False) -> list[Request]:
        """Return the requests of one system, or of everyone, since the scenario began."""
        if self._audit is None:
            raise Inconclusive("This cluster has no audit log. Tag the scenario @requires:audit.")
        if not partial:
            self._run.cluster.await_audit_log()
        requests = self._audit.requests()
        if not partial:
            self._run.cluster.require_whole_logs(since=self._began)
        if self._audit.has_broken_line and not partial:
            raise DiskFull("No verdict: a line of the audit log is cut short. Was the disk full?")
        if self._audit.is_truncated and not partial:
            raise Inconclusive(
                f"No verdict: the audit log grew by more than the limit of {AUDIT_LIMIT // 2**20} "
                "MiB during this scenario; something sends requests in a hot loop."
            )
        if name is None:
            return requests
        accounts = self.accounts(name)
        return [request for request in requests if request.user in accounts]

    def writes_of_all(self) -> list[Request]:
        """Return the successful writes that are logged so far, also those of Kubernetes itself."""
        requests = self._audit.with_controllers() if self._audit else []
        writes = (r for r in requests if r.verb in ("create", "update", "patch", "delete"))
        return [write for write in writes if write.status < 300 and not write.is_dry_run]

    def denials(self) -> list[str]:
        """Say what each system has been denied, and which rule would grant it."""
        on = self.shared.by_cluster
        return [line for monitor in self for line in on[monitor.cluster].denials_of(monitor)]

    def _is_for_another_scenario(self, request: Request) -> bool:
        namespace = request.namespace or ""
        is_of_a_scenario = namespace.startswith(PREFIX) and self._run.session.namespace is None
        names = filter(None, [request.impersonated, namespace * is_of_a_scenario])
        return any(self._scenario_id not in name for name in names)

    def denials_of(self, monitor: SystemMonitor) -> list[str]:
        if self.has_audit_log:
            requests = self.requests(monitor.name, partial=True)
            own = [r for r in requests if not self._is_for_another_scenario(r)]
            return explain_denials(monitor.name, monitor.accounts, own)
        log = ""
        with monitor.log.deferring_errors():
            log = monitor.log.read()
        denied = "\n".join(line for line in log.splitlines() if "is forbidden" in line)
        if not denied:
            return []
        shown = last_lines(denied, 3, mask=self._run.session.mask)
        return [f'System "{monitor.name}" logged denials:', shown]


def _reconciling(monitors: list[SystemMonitor], kind: Kind) -> list[str]:
    with_recipe = [
        m.name for m in monitors if any(map(kind.is_called, m.system.settings.reconcile))
    ]
    return with_recipe or [
        monitor.name
        for monitor in monitors
        for obj in monitor.system.installation.objects
        if obj["kind"] == CRD and name_of(obj) == kind.resource
    ]


def refuse_simulated(pods: list[Object], *details: str) -> None:
    """Raise Inconclusive if there are pods and all of them are simulated."""
    if pods and all(map(is_simulated, pods)):
        notice = (
            f"This can never hold: {title_of(pods[0])} is only simulated, so it is Ready without "
            "running. Tag the scenario @requires:real-pods, or give the image a `command` in "
            "gherkube.yaml."
        )
        raise Inconclusive("\n  ".join([notice, *details]))
