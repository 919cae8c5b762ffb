"""Applies a Masker to the entries of a record."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from gherkube.checks.masking import Masker
from gherkube.report.record import ScenarioResult, StepResult

T = TypeVar("T")

# What programs read back. A Secret that holds "passed" or "local" must not change these.
_KEPT = {"id", "file", "tags", "systems", "status", "kind", "type", "role", "keyword", "what"}
_KEPT |= {"provider", "kubernetes", "commit", "features_digest", "manifests_digest", "images"}
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_ABOUT_A_SECRET = re.compile(r'\bsecrets? (?:"|labelled )', re.IGNORECASE)
_ONE_VALUE = re.compile(
    rf"\b(key|field) {_QUOTED} (?!is remembered|is owned|is not owned)[a-z ]+{_QUOTED}"
)


def masked(entry: T, masker: Masker) -> T:
    """A copy with all its text masked."""
    return _mapped(entry, masker.text)  # type: ignore[no-any-return]


def without_written_secrets(result: ScenarioResult) -> ScenarioResult:
    """Masks what the steps themselves put in Secrets. A step that never ran has taught nothing."""
    values = [value for step in result.steps for value in _written_secrets(step)]
    if not values:
        return result
    masker = Masker()
    for value, is_encoded in values:
        if "${" not in str(value):
            masker.learn_value(value, encoded=is_encoded)
    return masked(result, masker)


def _mapped(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        # A lone surrogate could not be sent to xdist's controller.
        return mask(value).encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [_mapped(item, mask) for item in value]
    if isinstance(value, dict):
        return {_mapped(key, mask): _mapped(item, mask) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.name not in _KEPT]
        return dataclasses.replace(value, **{n: _mapped(getattr(value, n), mask) for n in names})
    return value


def _written_secrets(step: StepResult) -> Iterator[tuple[object, bool]]:
    is_about_one = bool(_ABOUT_A_SECRET.search(step.text))
    if is_about_one and (found := _ONE_VALUE.search(step.text)):
        part, place, value = found.groups()
        if part == "key" or place.startswith((".data", ".stringData")):
            yield value, part == "field" and place.startswith(".data")
    if step.docstring and (is_about_one or "Secret" in step.docstring):
        import yaml

        # Read loosely: variables are not expanded yet, and the step may be wrong on purpose.
        text = re.sub(r"\$\{\w+\}", "$_", step.docstring)
        with contextlib.suppress(yaml.YAMLError, RecursionError):
            for document in yaml.load_all(text, yaml.BaseLoader):
                yield from _values_in(document, is_secret=is_about_one)


def _values_in(node: Any, *, is_secret: bool) -> Iterator[tuple[object, bool]]:
    for item in node if isinstance(node, list) else [node]:
        if not isinstance(item, dict):
            continue
        yield from _values_in(item.get("items"), is_secret=False)
        if not (is_secret or item.get("kind") == "Secret"):
            continue
        for section in ("data", "stringData"):
            values = item.get(section)
            if str(item.get("path")).startswith(f"/{section}"):  # an operation of a JSON patch
                values = item.get("value")
                values = values if isinstance(values, dict) else {"": values}
            for value in values.values() if isinstance(values, dict) else ():
                if isinstance(value, str) and "$_" not in value:
                    yield value, section == "data"
