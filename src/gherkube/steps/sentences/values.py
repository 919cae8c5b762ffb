"""Checks of single fields."""

from collections.abc import Callable
from typing import Any

from gherkube.checks import fields
from gherkube.checks.mismatch import Check
from gherkube.checks.paths import FieldPath
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check

RELATIONS: dict[str, Callable[[FieldPath, Any], Check]] = {
    "is": fields.field_is,
    "is not": fields.field_is_not,
    "is greater than": fields.field_greater,
    "is less than": fields.field_less,
    "contains": fields.field_contains,
}


@check(
    f'SUBJECT field "path" (relation={"|".join(RELATIONS)}) VALUE',
    example='Deployment "web" field ".spec.replicas" is 1',
)
def compare(scenario: Scenario, target: Target, path: str, relation: str, value: Any) -> None:
    """The field must exist. `contains` means a substring of a string, or a member of a list."""
    field = FieldPath(path)
    scenario.expect(target, RELATIONS[relation](field, value))


@check(
    'SUBJECT field "path" matches "regex"',
    example='ConfigMap "settings" field ".data.mode" matches "^f.st$"',
)
def matches_regex(scenario: Scenario, target: Target, path: str, regex: str) -> None:
    field = FieldPath(path)
    scenario.expect(target, fields.field_matches(field, regex))


@check(
    'SUBJECT field "path" is absent', example='ConfigMap "settings" field ".data.limit" is absent'
)
def absent(scenario: Scenario, target: Target, path: str) -> None:
    scenario.expect(target, fields.field_absent(FieldPath(path)))


@check(
    'SUBJECT has (what=annotation|label) "key" = "value"',
    example='every Pod labelled "app" has label "app" = "web"',
)
def has_mark(scenario: Scenario, target: Target, what: str, key: str, value: str) -> None:
    field = FieldPath.of(("metadata", f"{what}s", key))
    scenario.expect(target, fields.field_is(field, value))


@check('SUBJECT key "key" is "value"', example='Secret "login" key "user" is "first"')
def key_is(scenario: Scenario, target: Target, key: str, value: str) -> None:
    """Of a Secret, decoded for you, or of a ConfigMap."""
    scenario.expect_key(target, key, value)
