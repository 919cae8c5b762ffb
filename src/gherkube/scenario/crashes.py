"""Verdicts on whether a system's processes have exited."""

from __future__ import annotations

import time
from typing import Literal

from gherkube.clusters.base import is_simulated
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.objects import title_of
from gherkube.kube.workloads import exit_statuses_of
from gherkube.scenario.context import Context
from gherkube.scenario.control import SystemControl
from gherkube.scenario.observer import simulation_notice
from gherkube.scenario.waits import Waits


class Crashes:
    """Both look back to when the scenario began, or last started the system."""

    def __init__(self, context: Context, waits: Waits) -> None:
        self._context = context
        self._waits = waits

    def expect_crash(
        self, system: SystemControl, status: int | Literal["non-zero"] | None = None
    ) -> None:
        """A container must exit by itself. From now on, a crash ends no wait."""
        _require_pods(system)
        self._context.expects_crashes = True
        self._waits.poll(
            lambda: [] if system.crash() else [f'System "{system.name}" has not exited']
        )
        crashed = system.crash() or {}
        statuses = exit_statuses_of(crashed)
        if status is not None and not (
            any(statuses) if status == "non-zero" else status in statuses
        ):
            self._waits.fail(f"The exit status is not {status}:", [system.describe(crashed)])
        self._context.notes.append(system.describe(crashed).splitlines()[0])

    def expect_no_restart(self, system: SystemControl) -> None:
        """The same processes must still run. A restart cannot be undone, so this never waits."""
        _require_pods(system)
        context = self._context
        end = time.monotonic() + (context.window or 0)
        expected, context.expects_crashes = context.expects_crashes, True
        try:
            while not _restarts(system) and (left := end - time.monotonic()) > 0:
                self._waits.pause([], left)
        finally:
            context.expects_crashes = expected
        system.pods.refresh()
        if problems := _restarts(system):
            self._waits.fail("It has not kept running:", problems)
        if context.window:
            context.evidence.gave_chance()


def _restarts(system: SystemControl) -> list[str]:
    if crashed := system.crash():
        return [system.describe(crashed)]
    if lost := system.lost_pods():
        return [f'{title_of(pod)} of system "{system.name}" was deleted' for pod in lost]
    return [] if system.pods.live else [f'System "{system.name}" has no pod']


def _require_pods(system: SystemControl) -> None:
    if not system.pods.workloads:
        raise InputError(f'System "{system.name}" has no Deployment, StatefulSet or DaemonSet.')
    if (pods := system.pods.live) and all(map(is_simulated, pods)):
        raise Inconclusive(simulation_notice(pods[0]))
