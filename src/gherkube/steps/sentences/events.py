"""Events about an object."""

from gherkube.scenario.events import EventPattern
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check

_EVENT = '[(type=Normal|Warning) ]event[ "reason"][ containing "text"]'


@check(
    f"OBJECT has {_EVENT}",
    assumes_no_fault=True,
    example='Deployment "web" has event "ScalingReplicaSet"',
)
def has_event(
    scenario: Scenario,
    target: Target,
    type: str | None = None,
    reason: str | None = None,
    text: str | None = None,
) -> None:
    """Since the scenario began, and by uid. The object may be gone."""
    scenario.expect_events(target, EventPattern(reason, text, type))


@check(
    f"OBJECT has no {_EVENT}",
    needs_evidence=True,
    assumes_no_fault=True,
    example='for 0.2 seconds, Deployment "web" has no Warning event',
)
def has_no_event(
    scenario: Scenario,
    target: Target,
    type: str | None = None,
    reason: str | None = None,
    text: str | None = None,
) -> None:
    """Since the scenario began."""
    scenario.expect_no_event(target, EventPattern(reason, text, type))


@check(
    "OBJECT has these events in order:",
    columns=("type?", "reason?", "message?"),
    assumes_no_fault=True,
    example='Deployment "web" has these events in order:\n'
    "| reason            | message   |\n| ScalingReplicaSet | Scaled up |",
)
def has_events(scenario: Scenario, target: Target, table: list[dict[str, str]]) -> None:
    """Others may lie between them. `message` is a fragment; an empty cell matches anything."""
    filled = [{column: cell for column, cell in row.items() if cell} for row in table]
    scenario.expect_events(target, *(EventPattern(**row) for row in filled))
