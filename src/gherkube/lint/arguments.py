"""Warns of a step's arguments that are valid, but probably do not say what their author meant."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from gherkube.documents.features import Step
from gherkube.errors import GherkubeWarning, Location
from gherkube.lint.scripts import ignored_failures

_BARE_VARIABLE = re.compile(r'(?<!\S)"\$(\w+)"')
_COMMENT_FOR_VALUE = re.compile(r"""^[ -]*["']?([\w./-]+)["']?: +(#\w\S*) *$""", re.MULTILINE)


def argument_warnings(
    step: Step, values: Mapping[str, Any], at: Location, names: Collection[str], *, is_check: bool
) -> list[GherkubeWarning]:
    """Warn of a built-in step's quoted arguments, its script and its expected YAML."""
    found = [
        ("not-a-variable", f'"${name}" is plain text here. For the variable, write "${{{name}}}".')
        for name in _BARE_VARIABLE.findall(step.text)
        if name in names
    ]
    found += [
        ("script-ignores-failure", text) for text in ignored_failures(values.get("source", ""))
    ]
    expected = [manifest.obj for manifest in values.get("partial_manifests", ())]
    if is_check:
        expected.append(values.get("document"))
    found += [
        (
            "comment-for-value",
            f"YAML reads {word} as a comment, so this expects {key} to be absent. Write "
            f'`{key}: "{word}"`, or `{key}: null`.',
        )
        for key, word in _COMMENT_FOR_VALUE.findall(step.docstring or "")
        if key in _null_keys(expected)
    ]
    return [GherkubeWarning.at(at, code, message) for code, message in dict.fromkeys(found)]


def _null_keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(key) for key, item in value.items() if item is None)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _null_keys(item)
