"""Lists and maps as sets."""

from gherkube.checks import sets
from gherkube.checks.paths import FieldPath
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check


@check(
    'SUBJECT field "path" consists of LIST',
    example='Deployment "web" field ".spec.template.spec.containers[*].name" consists of "app"',
)
def consists_of(scenario: Scenario, target: Target, path: str, items: list[str]) -> None:
    """These strings and no others, in any order."""
    scenario.expect(target, sets.consists_of(FieldPath(path), items))


@check(
    'SUBJECT field "path" has exactly the key[s] LIST',
    example='ConfigMap "settings" field ".data" has exactly the key "mode"',
)
def has_keys(scenario: Scenario, target: Target, path: str, items: list[str]) -> None:
    scenario.expect(target, sets.has_keys(FieldPath(path), items))
