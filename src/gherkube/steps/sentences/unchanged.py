"""Remembering, and what has or has not changed."""

from collections.abc import Sequence

from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check, memory


@memory(
    'OBJECT field "path" is remembered as "name"',
    defines="name",
    example='ConfigMap "settings" field ".metadata.uid" is remembered as "uid"',
)
def remember_field(scenario: Scenario, target: Target, path: str, name: str) -> None:
    """Waits for the field, and gives `${name}`."""
    scenario.variables[name] = scenario.read_field(target, path)


@memory(
    'the digest of OBJECT (key "key"|field "path") is remembered as "name"',
    defines="name",
    example='the digest of Secret "login" key "user" is remembered as "before"',
)
def remember_digest(
    scenario: Scenario, target: Target, name: str, key: str | None = None, path: str = ""
) -> None:
    """SHA-256 in hex. A field that is no string is hashed as compact JSON with sorted keys."""
    if key is None:
        scenario.variables[name] = scenario.digest_of_field(target, path)
    else:
        scenario.variables[name] = scenario.digest_of_key(target, key)


@memory("OBJECT is remembered", example='Deployment "web" is remembered')
def remember(scenario: Scenario, target: Target) -> None:
    """The starting point for `has changed`, `is unchanged`, `was not recreated`, `rolled out`."""
    scenario.remember(target)


@check(
    'OBJECT field "path" has changed', example='ConfigMap "settings" field ".data.mode" has changed'
)
def has_changed(scenario: Scenario, target: Target, path: str) -> None:
    scenario.expect_changed(target, path)


@check("OBJECT settles", example='ConfigMap "settings" settles')
def settles(scenario: Scenario, target: Target) -> None:
    """No change for a second. Fails on a hot loop."""
    scenario.expect_settled(target)


@check(
    'OBJECT (what=annotation|label|field) "key" is preserved',
    needs_evidence=True,
    example='Deployment "web" annotation "example.com/on-call" is preserved',
)
def preserved(scenario: Scenario, target: Target, what: str, key: str) -> None:
    """As the scenario last set it."""
    scenario.expect_preserved(target, key if what == "field" else ("metadata", f"{what}s", key))


@check(
    "the changes to OBJECT are preserved",
    needs_evidence=True,
    example='the changes to Deployment "web" are preserved',
)
def changes_preserved(scenario: Scenario, target: Target) -> None:
    """All that the scenario's actions set after creating it."""
    scenario.expect_preserved(target)


@check(
    "OBJECT is unchanged[[,] except LIST]",
    needs_evidence=True,
    example='ConfigMap "settings" is unchanged except ".data.mode"',
)
def unchanged(scenario: Scenario, target: Target, items: Sequence[str] = ()) -> None:
    """Bookkeeping fields aside."""
    scenario.expect_unchanged(target, except_for=items)


@check(
    'OBJECT field "path" is unchanged',
    needs_evidence=True,
    example='Deployment "web" field ".spec.replicas" is unchanged',
)
def field_unchanged(scenario: Scenario, target: Target, path: str) -> None:
    scenario.expect_field_unchanged(target, path)


@check(
    "OBJECT was not recreated", needs_evidence=True, example='Deployment "web" was not recreated'
)
def not_recreated(scenario: Scenario, target: Target) -> None:
    scenario.expect_not_recreated(target)


@check(
    "OBJECT rolled out N time[s]", needs_evidence=True, example='Deployment "web" rolled out 1 time'
)
def rolled_out(scenario: Scenario, target: Target, n: int) -> None:
    """And no more: its pod template changed so often, and the rollout finished."""
    scenario.expect_rollouts(target, n)
