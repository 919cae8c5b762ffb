"""Checks of whether a system's processes have exited."""

from __future__ import annotations

import time
from typing import Literal

from gherkube.kube.objects import title_of
from gherkube.kube.workloads import exit_statuses_of
from gherkube.scenario.base import ScenarioBase
from gherkube.scenario.system_handle import SystemHandle
from gherkube.scenario.system_monitor import SystemMonitor


class CrashChecks(ScenarioBase):
    """Crashes since the scenario began, or last started the system."""

    def allow_crashes(self) -> None:
        """Let waits go on when a system crashes, from now on. This checks nothing."""
        self._state.systems.allow_crashes()

    def expect_crashes(self) -> None:
        """Another name for `allow_crashes`."""
        self.allow_crashes()

    def expect_crash(
        self, system: str | SystemHandle, status: int | Literal["non-zero"] | None = None
    ) -> None:
        """Wait until a container of the system exits by itself, and allow crashes from then on."""
        monitor = self._monitor(system)
        monitor.require_real_pods()
        self.allow_crashes()
        self._waits.poll(
            lambda: [] if monitor.crashed_pod() else [f'System "{monitor.name}" has not exited']
        )
        self._state.on(monitor.cluster).settling.warn_unless_new("crash", monitor.has_exited_since)
        pod = monitor.crashed_pod() or {}
        statuses = exit_statuses_of(pod)
        if not (status is None or (any(statuses) if status == "non-zero" else status in statuses)):
            self._waits.fail(f"The exit status is not {status}:", [monitor.describe_crash(pod)])
        self.note(monitor.describe_crash(pod).splitlines()[0].removesuffix(" Its last log lines:"))

    def expect_no_restart(self, system: str | SystemHandle) -> None:
        """Check that the same processes still run, now or throughout the window."""
        monitor, window = self._monitor(system), self._step.window
        monitor.require_real_pods()
        end = time.monotonic() + (window or 0)
        with self._state.systems.allowing_crashes():
            if window is None:
                self._state.settling.wait_for_answer(lambda: bool(_restarts(monitor)))
            while not _restarts(monitor) and (left := end - time.monotonic()) > 0:
                self._waits.pause([], left)
        monitor.pods.refresh()
        if problems := _restarts(monitor):
            self._waits.fail("It has not kept running:", problems)
        self.note(f"no exit in {', '.join(map(title_of, monitor.pods.live))}")
        if window:
            self._waits.record_window()


def _restarts(monitor: SystemMonitor) -> list[str]:
    if pod := monitor.crashed_pod():
        return [monitor.describe_crash(pod)]
    if monitor.was_killed:
        return [f'System "{monitor.name}" was killed by a fault']
    if deleted := monitor.deleted_pods():
        return [f'{title_of(pod)} of system "{monitor.name}" was deleted' for pod in deleted]
    return [] if monitor.pods.live else [f'System "{monitor.name}" has no pod']
