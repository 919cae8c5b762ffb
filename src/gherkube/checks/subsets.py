"""Checks of an object against a partial one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from gherkube.checks import staleness
from gherkube.checks.counters import with_counters
from gherkube.checks.keys import key_is
from gherkube.checks.matching import match
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.reads import PartialRead, reading
from gherkube.checks.segments import ABSENT, Segments, value_at, with_value
from gherkube.checks.staleness import names_generation
from gherkube.errors import InputError
from gherkube.kube.objects import Object


def matches(expected: Any, *, exactly: bool = False) -> Check:
    """Check that the object contains everything in a partial one.

    Maps match as subsets. Lists of maps do too, in any order, unless `exactly`. A Secret's
    `stringData` is compared with its decoded `data`.

    Example:
        matches({"spec": {"replicas": 3}})
    """
    _require_expectation(expected)

    def check(obj: Object) -> list[Mismatch]:
        pinned = _at_named_generation(obj, expected)

        def veto(path: Segments, item: Any) -> list[Mismatch]:
            if staleness.is_condition(path) and not names_generation(item):
                return staleness.stale_condition(pinned, path)
            return []

        found = _match_object(expected, obj, lambda e, a: match(e, a, exactly=exactly, veto=veto))
        if not found and value_at(expected, staleness.CONDITIONS) in ([], None):
            return staleness.stale_status(pinned)
        return found

    return reading(check, PartialRead(expected), negative=_expects_absence(expected))


def does_not_match(expected: Any) -> Check:
    """Check that `matches(expected)` fails, and not just because a condition is stale."""
    _require_expectation(expected)

    def check(obj: Object) -> list[Mismatch]:
        if not _match_object(expected, obj, match):
            omitted = _with_named_counters(obj, expected) != obj
            why = "; a status counter that Kubernetes omits is 0" if omitted else ""
            return [Mismatch((), f"the object matches, although it should not{why}")]
        pinned = _at_named_generation(obj, expected)
        touched = _touched(expected.get("status"), obj.get("status"), ("status",))
        found = [stale for path in touched for stale in staleness.stale_condition(pinned, path)]
        listed = value_at(expected, staleness.CONDITIONS)
        exempt = isinstance(listed, list) and listed and all(map(names_generation, listed))
        return found or ([] if listed is ABSENT or exempt else staleness.stale_status(pinned))

    return reading(check, PartialRead(expected, is_denied=True), negative=True)


def _expects_absence(expected: Any) -> bool:
    if isinstance(expected, dict):
        return any(map(_expects_absence, expected.values()))
    if isinstance(expected, list):
        return not expected or any(map(_expects_absence, expected))
    return expected is None


def _require_expectation(expected: Any) -> None:
    if expected in (None, {}, [], ""):
        raise InputError("The expectation is empty, so it would prove nothing.")
    if not isinstance(expected, dict):
        raise InputError("The expectation must be a map of fields, such as spec: {replicas: 1}.")


def _with_named_counters(obj: Object, expected: Object) -> Object:
    status = expected.get("status")
    named = status.items() if isinstance(status, dict) else ()
    return with_counters(obj, [key for key, value in named if value is not None])


def _match_object(
    expected: Object, obj: Object, compare: Callable[[Any, Any], list[Mismatch]]
) -> list[Mismatch]:
    obj = _with_named_counters(obj, expected)
    texts = expected.get("stringData")
    if obj.get("kind") != "Secret" or not isinstance(texts, dict):
        return compare(expected, obj)
    found = compare({key: value for key, value in expected.items() if key != "stringData"}, obj)
    for key, value in texts.items():
        if value is not None:
            found += key_is(key, value)(obj)
        else:
            found += match(None, value_at(obj, ("data", key)), path=("data", key))
    return found


def _at_named_generation(obj: Object, expected: Object) -> Object:
    """An expectation that names the status's observedGeneration speaks of that generation."""
    named = value_at(expected, ("status", "observedGeneration"))
    if named is ABSENT:
        return obj
    generation = int(named) if str(named).isdecimal() else ABSENT
    pinned: Object = with_value(obj, ("metadata", "generation"), generation)
    return pinned


def _touched(expected: Any, actual: Any, path: Segments) -> Iterator[Segments]:
    """The conditions of the types that an expectation names; without a type, all."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if not staleness.is_condition(path):
            for key, value in expected.items():
                yield from _touched(value, actual.get(key), (*path, key))
        elif expected.get("type") in (None, actual.get("type")) and not names_generation(expected):
            yield path
    elif isinstance(expected, list) and isinstance(actual, list):
        for index, item in enumerate(actual):
            for wanted in expected:
                yield from _touched(wanted, item, (*path, index))
