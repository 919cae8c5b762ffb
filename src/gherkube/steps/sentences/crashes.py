"""Whether a system's processes have exited."""

from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import check


@check(
    'system "system" crashes[ with (a (failing=non-zero)[ exit] status|[exit ]status N)]',
    exclusive=True,
    expects_crash=True,
    example='system "demo" crashes',
)
def crashes(scenario: Scenario, system: str, n: int | None = None, failing: str = "") -> None:
    """A container has exited by itself since the scenario began, or last started the system."""
    scenario.expect_crash(system, "non-zero" if failing else n)


@check(
    'system "system" has not restarted',
    assumes_no_fault=True,
    example='system "demo" has not restarted',
)
def has_not_restarted(scenario: Scenario, system: str) -> None:
    """The same processes run as when the scenario began, or last started the system."""
    scenario.expect_no_restart(system)
