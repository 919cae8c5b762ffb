"""Describes how an object differs from what a check expects."""

from __future__ import annotations

import enum
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from gherkube.checks.segments import ABSENT, Segments, format_path
from gherkube.errors import suggest
from gherkube.kube.objects import Object

_LONGEST_VALUE = 300
_MOST_KEYS = 12
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "list", dict: "map"}


class _Unset(enum.Enum):
    """The type of `UNSET`, which marks a value that a mismatch does not report."""

    UNSET = enum.auto()


UNSET: Final = _Unset.UNSET


@dataclass(frozen=True)
class Mismatch:
    """One way in which an object fails a check."""

    path: Segments
    """Where the values are. For several hits, their common parent."""
    problem: str = ""
    """Never contains a value of the object: those pass through `show`, which can mask them."""
    expected: Any = UNSET
    actual: Any = UNSET
    relation: str = ""
    """Words before the expected value, such as "more than"."""
    label: str = ""
    """Names the field better than `path` does, such as the path that the user wrote."""

    def render(self, show: Callable[[Segments, Any], str] | None = None) -> str:
        """Describe it in one line. `show` formats each value, and can mask it."""
        text = "; ".join(filter(None, [self._comparison(show), self.problem]))
        label = self.label or (format_path(self.path) if self.path else "")
        return f"{label}: {text}" if label else text

    def _comparison(self, show: Callable[[Segments, Any], str] | None) -> str:
        types = {type_of(self.expected), type_of(self.actual)}
        name_types = len(types) == 2 and None not in types and not self.relation

        def describe(value: Any) -> str:
            if value is ABSENT:
                return "nothing"
            shown = show(self.path, value) if show else show_value(value)
            return f"the {type_of(value)} {shown}" if name_types and value is not None else shown

        parts = []
        if self.expected is not UNSET:
            parts.append(f"expected {self.relation}".rstrip() + f" {describe(self.expected)}")
        if self.actual is not UNSET:
            parts.append(f"found {describe(self.actual)}")
        if types == {"string"} and not self.relation and self.expected != self.actual:
            shared = len(os.path.commonprefix([self.expected, self.actual]))  # noqa: RUF071
            is_masked = describe(self.actual) != show_value(self.actual)
            if shared >= _LONGEST_VALUE - 1 and not is_masked:
                parts.append(f"which differ from character {shared + 1} on")
        return ", ".join(parts)


Check = Callable[[Object], list[Mismatch]]
"""Takes an object, and passes if it returns no mismatch."""


def type_of(value: Any) -> str | None:
    """The JSON type's name."""
    if value is None:
        return "null"
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), None)


def show_value(value: Any) -> str:
    """The value as JSON, shortened if it is long."""
    if value is ABSENT:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False, default=repr)
    if len(text) <= _LONGEST_VALUE:
        return text
    size = len(value if isinstance(value, str) else text)
    return f"{text[:_LONGEST_VALUE]}… ({size} characters)"


def missing(segments: Segments, parent: Any, rest: tuple[str | int | None, ...]) -> str:
    """Say why a path ends early: describe, without values, the last field that it reaches."""
    name = format_path(segments) if segments else "the object"
    wanted = rest[0]
    if isinstance(parent, list):
        count = f"{len(parent)} item{'' if len(parent) == 1 else 's'}"
        if wanted is None:
            return f"the path selects nothing in {name}, which has {count}"
        advice = "; pick one with [0] or a filter" if isinstance(wanted, str) else ""
        return f"{name} is a list of {count}{advice}"
    if not isinstance(parent, dict):
        return f"{name} is null" if parent is None else f"{name} is a {type_of(parent)}"
    if not parent:
        return f"{name} is empty"
    keys = sorted(parent)
    more = f" and {len(keys) - _MOST_KEYS} more" if len(keys) > _MOST_KEYS else ""
    listing = f"{name} holds {', '.join(keys[:_MOST_KEYS])}{more}."
    if key := unquoted_key(parent, rest):
        return f"{listing} Write {format_path((*segments, key))} for that key."
    return listing + (suggest(wanted, keys) if isinstance(wanted, str) else "")


def unquoted_key(parent: Any, rest: tuple[str | int | None, ...]) -> str | None:
    """The key that the path would reach, had its dots been escaped or its digits quoted."""
    joined = (".".join(map(str, rest[:length])) for length in range(1, len(rest) + 1))
    return next((key for key in joined if key in parent), None) if type(parent) is dict else None
