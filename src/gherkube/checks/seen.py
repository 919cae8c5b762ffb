"""Finds the values that decide a check, from what it says that it reads."""

from collections.abc import Iterator, Sequence
from typing import Any

from gherkube.checks.cel import paths_read
from gherkube.checks.matching import match
from gherkube.checks.mismatch import Check
from gherkube.checks.paths import FieldPath, Hit
from gherkube.checks.reads import CelRead, PartialRead, PathRead, ReadingCheck
from gherkube.checks.segments import ABSENT, Segments, format_path
from gherkube.checks.staleness import is_condition

_IDENTITY: set[Segments] = {("apiVersion",), ("kind",), ("metadata",)}
_IDENTITY |= {("metadata", "name"), ("metadata", "namespace")}

Values = list[tuple[str, Segments, Any]]
"""Of each field: its name as shown, its place, which decides on masking, and its value."""


def values_read(check: Check, obj: Any) -> Values | None:
    """Return the values that a check reads in an object, or None if it does not say."""
    match check.read if isinstance(check, ReadingCheck) else None:
        case PathRead(path):
            return values_at(path, obj)
        case CelRead(expression):
            return [
                each for path in paths_read(expression) for each in values_at(path, obj)
            ] or None
        case PartialRead(partial):
            return values_matching(partial, obj)
    return None


def values_matching(partial: Any, obj: Any) -> Values:
    """Return the values that a partial object is compared with, but for those that name it."""
    is_secret = isinstance(obj, dict) and obj.get("kind") == "Secret"
    if (
        is_secret
        and isinstance(partial, dict)
        and isinstance(texts := partial.get("stringData"), dict)
    ):
        partial = {**partial, "data": {**(partial.get("data") or {}), **texts}}
        del partial["stringData"]
    hits = dict(_counterparts(partial, obj, ()))
    return named([hit for hit in hits.items() if hit[0] not in _IDENTITY])


def values_at(path: FieldPath, obj: Any) -> Values:
    return named(path.locate(obj)) or [(path.text, (), ABSENT)]


def named(hits: Sequence[Hit]) -> Values:
    return [(format_path(path), path, value) for path, value in hits]


def _counterparts(expected: Any, actual: Any, path: Segments) -> Iterator[Hit]:
    """Yield the parts of a value that a partial one is compared with. A condition stays whole."""
    if expected and isinstance(expected, dict) and isinstance(actual, dict):
        if is_condition(path):
            yield path, actual
            return
        for key, value in expected.items():
            yield from _counterparts(value, actual.get(key, ABSENT), (*path, key))
    elif _are_maps(expected) and _are_maps(actual):
        unused = dict(enumerate(actual))
        for wanted in expected:
            fitting = (n for n, item in unused.items() if not match(wanted, item, path=(*path, n)))
            if (index := next(fitting, None)) is None:  # so it is the whole list that decides
                yield path, actual
            else:
                yield from _counterparts(wanted, unused.pop(index), (*path, index))
    else:
        yield path, actual


def _are_maps(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(v, dict) for v in value)
