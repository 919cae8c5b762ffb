"""Decoded values of Secrets and ConfigMaps."""

from typing import Any

from gherkube.checks import decoded, fields
from gherkube.checks.paths import FieldPath
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check
from gherkube.steps.sentences.values import RELATIONS

_KEY = 'SUBJECT key "key", decoded as FORMATS,'
_PACKED = 'Secret "config" key "app.yaml.gz", decoded as gzip'
_ON_TEXT = {
    "is": decoded.text_is,
    "contains": decoded.text_contains,
    "does not contain": decoded.text_does_not_contain,
}


@check(
    f'{_KEY} (relation={"|".join(_ON_TEXT)}) "text"',
    example=f'{_PACKED}, contains "scrape_interval: 30s"',
)
def text_compared(
    scenario: Scenario, target: Target, key: str, formats: str, relation: str, text: str
) -> None:
    """FORMATS is gzip, base64, text, JSON or YAML, or several joined by `then`."""
    scenario.expect_decoded(target, key, formats, _ON_TEXT[relation](text))


@check(f'{_KEY} matches "regex"', example=f'{_PACKED}, matches "interval: \\d+s"')
def text_matches(scenario: Scenario, target: Target, key: str, formats: str, regex: str) -> None:
    scenario.expect_decoded(target, key, formats, decoded.text_matches(regex))


@check(
    f'{_KEY} field "path" (relation={"|".join(RELATIONS)}) VALUE',
    example=f'{_PACKED} then YAML, field ".global.scrape_interval" is "30s"',
)
def field_compared(
    scenario: Scenario, target: Target, key: str, formats: str, path: str, relation: str, value: Any
) -> None:
    scenario.expect_decoded(target, key, formats, RELATIONS[relation](FieldPath(path), value))


@check(
    f'{_KEY} field "path" matches "regex"',
    example=f'{_PACKED} then YAML, field ".global.scrape_interval" matches "^\\d+s$"',
)
def field_matches(
    scenario: Scenario, target: Target, key: str, formats: str, path: str, regex: str
) -> None:
    scenario.expect_decoded(target, key, formats, fields.field_matches(FieldPath(path), regex))


@check(
    f'{_KEY} field "path" is absent', example=f'{_PACKED} then YAML, field ".alerting" is absent'
)
def field_absent(scenario: Scenario, target: Target, key: str, formats: str, path: str) -> None:
    scenario.expect_decoded(target, key, formats, fields.field_absent(FieldPath(path)))


@check(
    f"{_KEY} (how=matches|matches exactly|does not match):",
    example=f'{_PACKED} then YAML, matches:\n"""\nglobal: {{scrape_interval: 30s}}\n"""',
)
def value_matches(
    scenario: Scenario, target: Target, key: str, formats: str, how: str, document: Any
) -> None:
    """Partial YAML."""
    if how == "does not match":
        wanted = decoded.value_does_not_match(document)
    else:
        wanted = decoded.value_matches(document, exactly=how == "matches exactly")
    scenario.expect_decoded(target, key, formats, wanted)
