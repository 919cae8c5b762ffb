"""Checks of single fields."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from itertools import takewhile
from typing import Any

from gherkube.checks import freshness
from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.checks.keys import key_bytes, key_is
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import UNSET, Check, Mismatch, missing, type_of, unquoted_key
from gherkube.checks.paths import FieldPath, Hit
from gherkube.checks.patterns import is_found
from gherkube.checks.quantities import is_quantity_path, parse_quantity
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

_Judge = Callable[[list[Hit], Any], str | None]
"""From the hits and the field's value: None if it holds, else the problem, which may be empty."""


def field_is(path: FieldPath, value: Any) -> Check:
    return _field_check(path, value, "", lambda hits, actual: _unless(_equal(value, hits, actual)))


def field_is_not(path: FieldPath, value: Any) -> Check:
    def judge(hits: list[Hit], actual: Any) -> str | None:
        quantities = is_quantity_path(hits[0][0]) and None not in map(
            parse_quantity, (value, actual)
        )
        if value is not None and type_of(value) != type_of(actual) and not quantities:
            return _other_type(actual, value)
        return _unless(not _equal(value, hits, actual))

    return _field_check(path, value, "anything but", judge)


def field_greater(path: FieldPath, value: Any) -> Check:
    return _ordering(path, value, "more than", operator.gt)


def field_less(path: FieldPath, value: Any) -> Check:
    return _ordering(path, value, "less than", operator.lt)


def field_contains(path: FieldPath, value: Any) -> Check:
    if isinstance(value, str):
        require_text(value, "fragment")

    def members(hits: list[Hit], actual: Any) -> list[Segments]:
        if not _is_single(hits, actual):
            items = hits
        else:
            items = [((*hits[0][0], index), item) for index, item in enumerate(actual)]
        return [place for place, item in items if same_value(value, item, place)]

    def judge(hits: list[Hit], actual: Any) -> str | None:
        if isinstance(actual, list):
            return _unless(bool(members(hits, actual)))
        if not isinstance(actual, str):
            return f"the field is {_a(actual)}, not a string or a list"
        if not isinstance(value, str):
            return _other_type(actual, value)
        is_message = hits[0][0][-1] == "message"
        return _unless(contains_fragment(actual, value) if is_message else value in actual)

    def stale(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
        places = members(hits, actual) if isinstance(actual, list) else [hits[0][0]]
        return min((freshness.stale_at(obj, [place]) for place in places), key=len)

    return _field_check(path, value, "something containing", judge, stale)


def field_matches(path: FieldPath, regex: str) -> Check:
    if not regex:
        require_text(regex, "regular expression")
    try:
        pattern = re.compile(regex)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f'"{regex}" is not a regular expression: {error}.') from None

    def judge(hits: list[Hit], actual: Any) -> str | None:
        if not isinstance(actual, str):
            return _other_type(actual, regex)
        return _unless(is_found(pattern, actual))

    return _field_check(path, regex, "a match of", judge)


def field_present(path: FieldPath) -> Check:
    def stale(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
        return _stale_around(obj, [place for place, _ in hits])

    return _field_check(path, UNSET, "", lambda hits, actual: None, stale)


def field_absent(path: FieldPath) -> Check:
    def check(obj: Object) -> list[Mismatch]:
        hits, rest = path.reach(obj)
        if not rest:
            place = _common_place(hits)
            return [Mismatch(place, "", ABSENT, path.get(obj), label=path.text)]
        key_of_list = isinstance(rest[0], str) and all(type(held) is list for _, held in hits)
        for place, holder in hits:
            # Such a path could never find anything, so its finding nothing proves nothing.
            if key_of_list or unquoted_key(holder, rest):
                return [Mismatch(place, missing(place, holder, rest), label=path.text)]
        if _names_generation(path):
            return []
        return _stale_around(obj, [(*place, rest[0] or "") for place, _ in hits])

    return check


def has_annotation(key: str, value: str) -> Check:
    return field_is(FieldPath.of(("metadata", "annotations", key)), value)


def has_label(key: str, value: str) -> Check:
    return field_is(FieldPath.of(("metadata", "labels", key)), value)


def _stale_hits(obj: Object, hits: list[Hit], actual: Any) -> list[Mismatch]:
    return freshness.stale_at(obj, [place for place, _ in hits])


def _field_check(
    path: FieldPath,
    expected: Any,
    relation: str,
    judge: _Judge,
    stale: Callable[[Object, list[Hit], Any], list[Mismatch]] = _stale_hits,
) -> Check:
    exempt = _names_generation(path) or freshness.holds_generation(expected)

    def check(obj: Object) -> list[Mismatch]:
        hits, rest = path.reach(obj)
        place = _common_place(hits)
        if rest:
            place = (*place, *(step for step in rest if step is not None))
            problem = missing(*hits[0], rest)
            return [Mismatch(place, problem, expected, ABSENT, relation, path.text)]
        actual = path.get(obj)
        if (verdict := judge(hits, actual)) is not None:
            return [Mismatch(place, verdict, expected, actual, relation, path.text)]
        return [] if exempt else stale(obj, hits, actual)

    return check


def _ordering(
    path: FieldPath, value: Any, relation: str, holds: Callable[[Any, Any], bool]
) -> Check:
    if type_of(value) != "number" and parse_quantity(value) is None and _time(value) is None:
        raise InputError(f'"{relation.capitalize()}" needs a number, a quantity or a time.')

    def judge(hits: list[Hit], actual: Any) -> str | None:
        pair: tuple[Fraction | datetime | None, ...] = (_time(actual), _time(value))
        if is_quantity_path(hits[0][0]):
            pair = (parse_quantity(actual), parse_quantity(value))
        elif type_of(actual) == type_of(value) == "number":
            pair = (actual, value)
        if None not in pair:
            return _unless(holds(*pair))
        if type_of(actual) != type_of(value):
            return _other_type(actual, value)
        return "strings have an order only as times, or in a field of resource quantities"

    return _field_check(path, value, relation, judge)


def _time(value: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return time if time.tzinfo else None


def _unless(holds: bool) -> str | None:
    return None if holds else ""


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
    return all(same_value(value[index], item, place) for index, (place, item) in enumerate(hits))


def _common_place(hits: list[Hit]) -> Segments:
    columns = zip(*(place for place, _ in hits), strict=False)
    return tuple(column[0] for column in takewhile(lambda c: len(set(c)) == 1, columns))


def _names_generation(path: FieldPath) -> bool:
    return "observedGeneration" in path.text


def _stale_around(obj: Object, places: list[Segments]) -> list[Mismatch]:
    """For presence and absence: judges the condition that a place is in, else the status."""
    conditions = [place for place, _ in freshness.all_conditions(obj)]
    around = [one for one in conditions if any(place[: len(one)] == one for place in places)]
    if around:
        return freshness.stale_at(obj, around)
    in_list = any(place[:2] == freshness.CONDITIONS for place in places)
    return freshness.stale_status(obj) if in_list else []
