"""Finds stale conditions: those whose `observedGeneration` is behind the object's generation.

No check passes on a stale condition, by whichever path it reads it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.segments import Segments, value_at
from gherkube.kube.objects import Object

CONDITIONS: Segments = ("status", "conditions")


def observed_generation(obj: Object) -> int | None:
    """The highest generation that the status or one of its conditions has observed."""
    parents = [obj.get("status"), *(condition for _, condition in main_conditions(obj))]
    return max((seen for seen in map(observed_by, parents) if seen is not None), default=None)


def main_conditions(obj: Object) -> list[tuple[Segments, Object]]:
    """The items of `status.conditions`, each with its path."""
    listed = value_at(obj, CONDITIONS)
    items = enumerate(listed if isinstance(listed, list) else [])
    return [((*CONDITIONS, index), item) for index, item in items if isinstance(item, dict)]


def all_conditions(obj: Object) -> list[tuple[Segments, Object]]:
    """The items of every `conditions` list in the status, each with its path."""

    def walk(path: Segments, value: Any) -> Iterator[tuple[Segments, Object]]:
        if isinstance(value, dict):
            if is_condition(path):
                yield path, value
            for key, child in value.items():
                yield from walk((*path, key), child)
        elif isinstance(value, list):
            for index, child in enumerate(value):
                yield from walk((*path, index), child)

    return list(walk(("status",), value_at(obj, ("status",))))


def is_condition(path: Segments) -> bool:
    in_list = len(path) > 2 and path[-2] == "conditions" and isinstance(path[-1], int)
    return in_list and path[0] == "status"


def names_generation(expected: Any) -> bool:
    """Whether an expectation names observedGeneration, which exempts it from staleness."""
    return isinstance(expected, dict) and "observedGeneration" in expected


def stale_status(obj: Object) -> list[Mismatch]:
    """A mismatch if nothing in the status has observed the generation."""
    return _behind(obj, ("status",), observed_generation(obj), "the status")


def stale_condition(obj: Object, path: Segments) -> list[Mismatch]:
    """A mismatch if the condition at the path has not observed the generation."""
    condition = value_at(obj, path)
    observed = observed_by(condition)
    if path[:-1] != CONDITIONS:
        observed = observed or None
    elif observed is None:
        observed = observed_by(obj["status"])
    return _behind(obj, path, observed, "the condition")


def stale_at(obj: Object, paths: Iterable[Segments]) -> list[Mismatch]:
    """A mismatch for each stale condition at, above or below one of the paths."""
    in_status = [path for path in paths if path[:1] == ("status",)]
    if not in_status:
        return []
    found = [
        mismatch
        for condition, _ in all_conditions(obj)
        if any(_overlap(condition, path) for path in in_status)
        for mismatch in stale_condition(obj, condition)
    ]
    return found or (stale_status(obj) if CONDITIONS in in_status else [])


def _overlap(one: Segments, other: Segments) -> bool:
    return one[: len(other)] == other[: len(one)]


def observed_by(parent: Any) -> int | None:
    """The observedGeneration, which some operators write as a string."""
    value = value_at(parent, ("observedGeneration",))
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    return value if type(value) is int else None


def _behind(obj: Object, path: Segments, observed: int | None, what: str) -> list[Mismatch]:
    generation = value_at(obj, ("metadata", "generation"))
    if observed is None or not isinstance(generation, int) or observed >= generation:
        return []
    problem = f"{what} is stale: its observedGeneration is {observed}, the generation {generation}"
    return [Mismatch(path, problem)]
