"""Checks of single fields.

Each function returns a `Check`. A missing field fails every check but `field_absent`, and so does
a field of a condition whose `observedGeneration` is behind the object's generation.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from itertools import takewhile
from typing import Any

from gherkube.checks import staleness
from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.checks.counters import with_counters
from gherkube.checks.keys import key_bytes, key_is
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import UNSET, Check, Mismatch, missing, type_of, unquoted_key
from gherkube.checks.paths import FieldPath, Hit
from gherkube.checks.quantities import is_quantity_path, parse_quantity
from gherkube.checks.reads import PathRead, Relation, reading
from gherkube.checks.regex import is_found
from gherkube.checks.segments import ABSENT, Segments
from gherkube.checks.subsets import does_not_match, matches
from gherkube.errors import InputError
from gherkube.kube.objects import Object

__all__ = [
    "does_not_match",
    "field_absent",
    "field_contains",
    "field_greater",
    "field_is",
    "field_is_not",
    "field_less",
    "field_matches",
    "field_present",
    "has_annotation",
    "has_label",
    "key_bytes",
    "key_is",
    "matches",
]

_RELATIONS: dict[str, Relation] = {
    "more than": "orders",
    "less than": "orders",
    "something containing": "contains",
    "a match of": "is searched by",
}
_ProblemOf = Callable[[list[Hit], Any], str | None]
"""Takes the hits and the value. Returns None to pass, or the problem, which may be empty."""


def field_is(path: FieldPath, value: Any) -> Check:
    """Check that the field equals the value, in type too. Resource quantities compare by value.

    Example:
        field_is(FieldPath(".spec.replicas"), 3)
    """
    return _field_check(path, value, "", lambda hits, actual: _unless(_equal(value, hits, actual)))


def field_is_not(path: FieldPath, value: Any) -> Check:
    """Check that the field exists and differs from the value, whose type it must have."""

    def problem_of(hits: list[Hit], actual: Any) -> str | None:
        parsed = map(parse_quantity, (value, actual))
        quantities = is_quantity_path(hits[0][0]) and None not in parsed
        if value is not None and type_of(value) != type_of(actual) and not quantities:
            return _other_type(actual, value)
        return _unless(not _equal(value, hits, actual))

    return _field_check(path, value, "anything but", problem_of)


def field_greater(path: FieldPath, value: Any) -> Check:
    """Check that the field is more than a number, a resource quantity or an RFC 3339 time."""
    return _ordering(path, value, "more than", operator.gt)


def field_less(path: FieldPath, value: Any) -> Check:
    """Check that the field is less than a number, a resource quantity or an RFC 3339 time."""
    return _ordering(path, value, "less than", operator.lt)


def field_contains(path: FieldPath, value: Any) -> Check:
    """Check that a list has the value as an item, or that a string has it as a substring.

    In a field named `message`, any run of white space counts as one space.
    """
    if isinstance(value, str):
        require_text(value, "fragment")

    def members(hits: list[Hit], actual: Any) -> list[Segments]:
        items = hits
        if _is_single(hits, actual):
            items = [((*hits[0][0], index), item) for index, item in enumerate(actual)]
        return [segments for segments, item in items if same_value(value, item, segments)]

    def problem_of(hits: list[Hit], actual: Any) -> str | None:
        if isinstance(actual, list):
            return _unless(bool(members(hits, actual)))
        if not isinstance(actual, str):
            return f"the field is {_a(actual)}, not a string or a list"
        if not isinstance(value, str):
            return _other_type(actual, value)
        is_message = hits[0][0][-1] == "message"
        return _unless(contains_fragment(actual, value) if is_message else value in actual)

    def stale(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
        locations = members(hits, actual) if isinstance(actual, list) else [hits[0][0]]
        return min((staleness.stale_at(obj, [segments]) for segments in locations), key=len)

    return _field_check(path, value, "something containing", problem_of, stale)


def field_matches(path: FieldPath, regex: str) -> Check:
    """Check that a regular expression, in Python's syntax, matches anywhere in a string field."""
    if not regex:
        require_text(regex, "regular expression")
    try:
        pattern = re.compile(regex)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f'"{regex}" is not a regular expression: {error}.') from None

    def problem_of(hits: list[Hit], actual: Any) -> str | None:
        if not isinstance(actual, str):
            return _other_type(actual, regex)
        return _unless(is_found(pattern, actual))

    return _field_check(path, regex, "a match of", problem_of)


def field_present(path: FieldPath) -> Check:
    """Check that the field exists, even if it is null."""

    def stale(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
        return _stale_around(obj, [segments for segments, _ in hits])

    return _field_check(path, UNSET, "", lambda hits, actual: None, stale)


def field_absent(path: FieldPath) -> Check:
    """Check that the field does not exist.

    A path that could never find anything, such as a key of a list, fails the check.
    """

    def check(obj: Object) -> list[Mismatch]:
        hits, rest = path.reach(obj)
        if not rest:
            segments = _common_prefix(hits)
            return [Mismatch(segments, "", ABSENT, path.get(obj), label=path.text)]
        key_of_list = isinstance(rest[0], str) and all(type(parent) is list for _, parent in hits)
        for segments, parent in hits:
            # Such a path could never find anything, so its finding nothing proves nothing.
            if key_of_list or unquoted_key(parent, rest):
                return [Mismatch(segments, missing(segments, parent, rest), label=path.text)]
        if _reads_generation(path):
            return []
        return _stale_around(obj, [(*segments, rest[0] or "") for segments, _ in hits])

    return reading(check, PathRead(path), negative=True)


def has_annotation(key: str, value: str) -> Check:
    """Check that the object has the annotation with exactly this value."""
    return field_is(FieldPath.of(("metadata", "annotations", key)), value)


def has_label(key: str, value: str) -> Check:
    """Check that the object has the label with exactly this value."""
    return field_is(FieldPath.of(("metadata", "labels", key)), value)


def _stale_hits(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
    return staleness.stale_at(obj, [segments for segments, _ in hits])


def _field_check(
    path: FieldPath,
    expected: Any,
    relation: str,
    problem_of: _ProblemOf,
    stale: Callable[[Object, list[Hit], Any], list[Mismatch]] = _stale_hits,
) -> Check:
    exempt = _reads_generation(path) or staleness.names_generation(expected)
    keys = path.plain or ()
    counter = keys[1:] if keys[:1] == ("status",) and expected not in (UNSET, None) else ()

    def check(obj: Object) -> list[Mismatch]:
        obj = with_counters(obj, counter)
        hits, rest = path.reach(obj)
        segments = _common_prefix(hits)
        if rest:
            segments = (*segments, *(step for step in rest if step is not None))
            problem = missing(*hits[0], rest)
            return [Mismatch(segments, problem, expected, ABSENT, relation, path.text)]
        actual = path.get(obj)
        if (why := problem_of(hits, actual)) is not None:
            return [Mismatch(segments, why, expected, actual, relation, path.text)]
        return [] if exempt else stale(obj, hits, actual)

    read = PathRead(path, expected, _RELATIONS.get(relation, "equals"))
    return reading(check, read, negative=relation == "anything but")


def _ordering(
    path: FieldPath, value: Any, relation: str, compare: Callable[[Any, Any], bool]
) -> Check:
    if type_of(value) != "number" and parse_quantity(value) is None and _time(value) is None:
        raise InputError(f'"{relation.capitalize()}" needs a number, a quantity or a time.')

    def problem_of(hits: list[Hit], actual: Any) -> str | None:
        pair: tuple[Fraction | datetime | None, ...] = (_time(actual), _time(value))
        if is_quantity_path(hits[0][0]):
            pair = (parse_quantity(actual), parse_quantity(value))
        elif type_of(actual) == type_of(value) == "number":
            pair = (actual, value)
        if None not in pair:
            return _unless(compare(*pair))
        if type_of(actual) != type_of(value):
            return _other_type(actual, value)
        return "strings have an order only as times, or in a field of resource quantities"

    return _field_check(path, value, relation, problem_of)


def _time(value: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return time if time.tzinfo else None


def _unless(is_true: bool) -> str | None:
    return None if is_true else ""


def _a(value: Any) -> str:
    return "null" if value is None else f"a {type_of(value)}"


def _other_type(actual: Any, expected: Any) -> str:
    return f"the field is {_a(actual)}, not {_a(expected)}"


def _is_single(hits: list[Hit], actual: Any) -> bool:
    return hits[0][1] is actual


def _equal(value: Any, hits: list[Hit], actual: Any) -> bool:
    if _is_single(hits, actual):
        return same_value(value, actual, hits[0][0])
    if not isinstance(value, list) or len(value) != len(hits):
        return False
    return all(same_value(value[index], item, at) for index, (at, item) in enumerate(hits))


def _common_prefix(hits: list[Hit]) -> Segments:
    columns = zip(*(segments for segments, _ in hits), strict=False)
    return tuple(column[0] for column in takewhile(lambda c: len(set(c)) == 1, columns))


def _reads_generation(path: FieldPath) -> bool:
    return "observedGeneration" in path.text


def _stale_around(obj: Object, locations: list[Segments]) -> list[Mismatch]:
    """Staleness for presence and absence: of the enclosing condition, or else of the status."""
    conditions = [segments for segments, _ in staleness.all_conditions(obj)]
    around = [one for one in conditions if any(at[: len(one)] == one for at in locations)]
    if around:
        return staleness.stale_at(obj, around)
    in_list = any(segments[:2] == staleness.CONDITIONS for segments in locations)
    return staleness.stale_status(obj) if in_list else []
