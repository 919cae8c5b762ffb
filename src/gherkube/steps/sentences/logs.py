"""Logs, and what a system serves."""

from collections.abc import Sequence

from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check, memory

_SINCE = "[ (since=since the mark)]"


@memory('system "system" log is marked', exclusive=True, example='system "demo" log is marked')
def mark_log(scenario: Scenario, system: str) -> None:
    """The starting point for `since the mark`."""
    scenario.mark_log(system)


@check(
    f'system "system" log contains "text"{_SINCE}',
    exclusive=True,
    assumes_no_fault=True,
    example='system "demo" log contains "reconciling"',
)
def log_contains(scenario: Scenario, system: str, text: str, since: str = "") -> None:
    """Since the scenario installed the system, across restarts."""
    scenario.expect_log(system, text, since_mark=bool(since))


@check(
    f'system "system" log does not contain "text"{_SINCE}[[,] except in lines containing LIST]',
    exclusive=True,
    needs_evidence=True,
    assumes_no_fault=True,
    example='system "demo" log does not contain "ERROR" except in lines containing "conflict"',
)
def log_lacks(
    scenario: Scenario, system: str, text: str, since: str = "", items: Sequence[str] = ()
) -> None:
    """What it logs while a step stops it counts, too."""
    scenario.expect_not_in_log(system, text, except_for=items, since_mark=bool(since))


@check(
    'SUBJECT[ container "container"] log contains "text"',
    assumes_no_fault=True,
    example='the only Pod labelled "app=demo" in namespace "demo-system" log contains "Starting"',
)
def pod_log_contains(
    scenario: Scenario, target: Target, text: str, container: str | None = None
) -> None:
    """A pod's whole log, with the run before a restart. Fails at once for a simulated pod."""
    scenario.expect_pod_log(target, text, container=container)


@check(
    'system "system" serves "route"[ on port N] containing "text"',
    assumes_no_fault=True,
    example='system "demo" serves "/metrics" containing "reconcile_total"',
)
def serves(scenario: Scenario, system: str, route: str, text: str, n: int | None = None) -> None:
    """Some pod answers a GET with success, by HTTP or HTTPS, on a port that it declares."""
    scenario.expect_served(system, route, text, port=n)
