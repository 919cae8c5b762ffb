"""Changing objects."""

from typing import Any

from gherkube.errors import InputError
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action


@action(
    "OBJECT[ (status=status)] is patched with:",
    example='ConfigMap "settings" is patched with:\n"""\ndata: {mode: slow}\n"""',
)
def patch(scenario: Scenario, target: Target, document: Any, status: str = "") -> None:
    """A map is a merge patch, a list a JSON patch."""
    scenario.patch(target, document, status=bool(status))


@action(
    'OBJECT field "path" is set to VALUE',
    example='Deployment "web" field ".spec.replicas" is set to 2',
)
def set_field(scenario: Scenario, target: Target, path: str, value: Any) -> None:
    scenario.set_field(target, path, value)


@action(
    'OBJECT field "path" is removed', example='ConfigMap "settings" field ".data.mode" is removed'
)
def remove_field(scenario: Scenario, target: Target, path: str) -> None:
    """Waits for the field first."""
    scenario.remove_field(target, path)


@action(
    'OBJECT is (verb=annotated|labelled) with "key" = "value"',
    example='Deployment "web" is annotated with "example.com/on-call" = "blue"',
)
def mark(scenario: Scenario, target: Target, verb: str, key: str, value: str) -> None:
    mark_from_table(scenario, target, verb, [{"key": key, "value": value}])


@action(
    "OBJECT is (verb=annotated|labelled) with:",
    columns=("key", "value"),
    example='Deployment "web" is labelled with:\n| key  | value |\n| team | blue  |',
)
def mark_from_table(
    scenario: Scenario, target: Target, verb: str, table: list[dict[str, str]]
) -> None:
    pairs = {row["key"]: row["value"] for row in table}
    if len(pairs) < len(table):
        raise InputError("The table holds a key twice.")
    (scenario.annotate if verb == "annotated" else scenario.label)(target, pairs)


@action(
    'OBJECT key "key" is set to "value"', example='Secret "login" key "user" is set to "second"'
)
def set_key(scenario: Scenario, target: Target, key: str, value: str) -> None:
    """Of a Secret, encoded for you, or of a ConfigMap."""
    scenario.set_key(target, key, value)


@action("OBJECT is restarted", example='Deployment "web" is restarted')
def restart(scenario: Scenario, target: Target) -> None:
    """A rollout restart. Twice in one second is two rollouts."""
    scenario.restart(target)
