"""A condition that describes an earlier generation is "not yet", however it is reached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.segments import Segments, value_at
from gherkube.kube.objects import Object

CONDITIONS: Segments = ("status", "conditions")


def observed_generation(obj: Object) -> int | None:
    """The highest generation that the status or one of its conditions has observed."""
    holders = [obj.get("status"), *(condition for _, condition in main_conditions(obj))]
    return max((seen for seen in map(_observed, holders) if seen is not None), default=None)


def main_conditions(obj: Object) -> list[tuple[Segments, Object]]:
    listed = value_at(obj, CONDITIONS)
    items = enumerate(listed if isinstance(listed, list) else [])
    return [((*CONDITIONS, index), item) for index, item in items if isinstance(item, dict)]


def all_conditions(obj: Object) -> list[tuple[Segments, Object]]:
    """Those nested deeper in the status too."""

    def walk(place: Segments, value: Any) -> Iterator[tuple[Segments, Object]]:
        if isinstance(value, dict):
            if is_condition(place):
                yield place, value
            for key, child in value.items():
                yield from walk((*place, key), child)
        elif isinstance(value, list):
            for index, child in enumerate(value):
                yield from walk((*place, index), child)

    return list(walk(("status",), obj.get("status")))


def is_condition(place: Segments) -> bool:
    in_list = len(place) > 2 and place[-2] == "conditions" and isinstance(place[-1], int)
    return in_list and place[0] == "status"


def holds_generation(expected: Any) -> bool:
    """An expectation that names observedGeneration is taken at its word."""
    return isinstance(expected, dict) and "observedGeneration" in expected


def stale_status(obj: Object) -> list[Mismatch]:
    return _behind(obj, ("status",), observed_generation(obj), "the status")


def stale_condition(obj: Object, place: Segments) -> list[Mismatch]:
    condition = value_at(obj, place)
    observed = _observed(condition)
    if place[:-1] != CONDITIONS:
        observed = observed or None
    elif observed is None:
        observed = _observed(obj["status"])
    return _behind(obj, place, observed, "the condition")


def stale_at(obj: Object, places: Iterable[Segments]) -> list[Mismatch]:
    """Judges the conditions that lie at, around or within the places."""
    in_status = [place for place in places if place[:1] == ("status",)]
    if not in_status:
        return []
    found = [
        mismatch
        for condition, _ in all_conditions(obj)
        if any(_overlap(condition, place) for place in in_status)
        for mismatch in stale_condition(obj, condition)
    ]
    return found or (stale_status(obj) if CONDITIONS in in_status else [])


def _overlap(one: Segments, other: Segments) -> bool:
    return one[: len(other)] == other[: len(one)]


def _observed(holder: Any) -> int | None:
    """Some operators write the number as a string."""
    value = value_at(holder, ("observedGeneration",))
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    return value if type(value) is int else None


def _behind(obj: Object, place: Segments, observed: int | None, what: str) -> list[Mismatch]:
    generation = value_at(obj, ("metadata", "generation"))
    if observed is None or not isinstance(generation, int) or observed >= generation:
        return []
    problem = f"{what} is stale: its observedGeneration is {observed}, the generation {generation}"
    return [Mismatch(place, problem)]
