"""Warns of a step's arguments that are valid, but probably do not say what their author meant."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from gherkube.checks.selectors import Selector
from gherkube.documents.features import Step
from gherkube.errors import GherkubeWarning, InputError, Location
from gherkube.lint.scripts import ignored_failures, misspelt_variables

_BARE_VARIABLE = re.compile(r'(?<!\S)"(\$\w+|\$\(\w+\)|\{\w+\}|\{\{ ?\.?\w+ ?\}\})"')
_COMMENT_FOR_VALUE = re.compile(r"""^[ -]*["']?([\w./-]+)["']?: +(#\w\S*) *$""", re.MULTILINE)
_NO_VALUE = re.compile(r"""^( *)["']?([\w./-]+)["']?: *$(?!\s*\n\1[ -])""", re.MULTILINE)
_LOOKS_AROUND = re.compile(r"\(\?[=!<]|\\[bB]|(?:\^|\\A).*(?:\$|\\Z)|(?:\$|\\Z).*(?:\^|\\A)")
_SAME_SIDES = re.compile(r"\s*(self[\w.\[\]']*)\s*[=<>]=\s*\1\s*")


def argument_warnings(
    step: Step, values: Mapping[str, Any], at: Location, names: Collection[str], *, is_check: bool
) -> list[GherkubeWarning]:
    """Warn of a built-in step's quoted arguments, its script and its expected YAML."""
    found = [
        (
            "not-a-variable",
            f'"{written}" is plain text here. For the variable, write "${{{name}}}".',
        )
        for written in _BARE_VARIABLE.findall(step.text)
        if (name := written.strip("$(){}. ")) in names
    ]
    found += [
        ("script-ignores-failure", text) for text in ignored_failures(values.get("source", ""))
    ]
    found += [("not-a-variable", t) for t in misspelt_variables(values.get("source", ""), names)]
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
    found += [
        (
            "empty-value",
            f"`{key}:` has no value, so this expects it to be absent. If that is meant, write "
            f"`{key}: null`.",
        )
        for _, key in _NO_VALUE.findall(step.docstring or "")
        if key in _null_keys(expected)
    ]
    found += [("always-holds", text) for text in _always_holding(values)]
    return [GherkubeWarning.at(at, code, message) for code, message in dict.fromkeys(found)]


def _always_holding(values: Mapping[str, Any]) -> Iterator[str]:
    regex = values.get("regex")
    with contextlib.suppress(re.error, InputError):  # a variable in it is not known yet
        if regex and not _LOOKS_AROUND.search(regex) and re.search(regex, ""):
            yield f'"{regex}" matches any text, since it matches the empty one. Add ^ and $.'
        selector = values.get("selector", getattr(values.get("target"), "selector", None))
        if selector and Selector(selector).is_contradictory:
            yield f'Nothing can be labelled "{selector}". For either value, write "key in (a,b)".'
    if _SAME_SIDES.fullmatch(values.get("expression", "")):
        yield "This compares a field with itself. To compare with an earlier value, remember it."


def _null_keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(key) for key, item in value.items() if item is None)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _null_keys(item)
