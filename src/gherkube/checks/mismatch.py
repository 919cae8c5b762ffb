"""What a check found to be wrong, and how that reads."""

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

__all__ = ["ABSENT", "UNSET", "Check", "Mismatch", "missing", "show_value", "type_of"]

_LONGEST_VALUE = 300
_MOST_KEYS = 12
_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "list",
    dict: "map",
}


class _Unset(enum.Enum):
    UNSET = enum.auto()


UNSET: Final = _Unset.UNSET


@dataclass(frozen=True)
class Mismatch:
    path: Segments
    """Where the values are. For several hits, the place that holds them all."""
    problem: str = ""
    """Never holds a value of the object: those pass through `show`, which can mask them."""
    expected: Any = UNSET
    actual: Any = UNSET
    relation: str = ""
    """Words before the expected value, such as "more than"."""
    label: str = ""
    """Names the place better than `path` does, such as the path that the user wrote."""

    def render(self, show: Callable[[Segments, Any], str] | None = None) -> str:
        text = "; ".join(filter(None, [self._comparison(show), self.problem]))
        place = self.label or (format_path(self.path) if self.path else "")
        return f"{place}: {text}" if place else text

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
"""Holds when it returns no mismatch."""


def type_of(value: Any) -> str | None:
    """The JSON type's name."""
    if value is None:
        return "null"
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), None)


def show_value(value: Any) -> str:
    if value is ABSENT:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False, default=repr)
    if len(text) <= _LONGEST_VALUE:
        return text
    size = len(value if isinstance(value, str) else text)
    return f"{text[:_LONGEST_VALUE]}… ({size} characters)"


def missing(place: Segments, holder: Any, rest: tuple[str | int | None, ...]) -> str:
    """Says, without values, what stands at the last place that a path reaches."""
    name = format_path(place) if place else "the object"
    wanted = rest[0]
    if isinstance(holder, list):
        count = f"{len(holder)} item{'' if len(holder) == 1 else 's'}"
        if wanted is None:
            return f"the path selects nothing in {name}, which has {count}"
        advice = "; pick one with [0] or a filter" if isinstance(wanted, str) else ""
        return f"{name} is a list of {count}{advice}"
    if not isinstance(holder, dict):
        return f"{name} is null" if holder is None else f"{name} is a {type_of(holder)}"
    if not holder:
        return f"{name} is empty"
    keys = sorted(holder)
    more = f" and {len(keys) - _MOST_KEYS} more" if len(keys) > _MOST_KEYS else ""
    holds = f"{name} holds {', '.join(keys[:_MOST_KEYS])}{more}."
    if key := unquoted_key(holder, rest):
        return f"{holds} Write {format_path((*place, key))} for that key."
    return holds + (suggest(wanted, keys) if isinstance(wanted, str) else "")


def unquoted_key(holder: Any, rest: tuple[str | int | None, ...]) -> str | None:
    """The key that the path would reach, had its dots been escaped or its digits quoted."""
    joined = (".".join(map(str, rest[:length])) for length in range(1, len(rest) + 1))
    return next((key for key in joined if key in holder), None) if type(holder) is dict else None
