"""Equality of values, and matching of partial objects."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gherkube.checks.mismatch import Mismatch, missing, type_of
from gherkube.checks.quantities import is_quantity_path, parse_quantity
from gherkube.checks.segments import ABSENT, Segments

Veto = Callable[[Segments, Any], list[Mismatch]]
"""Gives reasons to reject a list item that has matched, from its path and the expected item."""


def same_value(expected: Any, actual: Any, path: Segments) -> bool:
    """Whether two values are equal, in type too. Resource quantities compare by value."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(
            same_value(value, actual[key], (*path, key)) for key, value in expected.items()
        )
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(
            same_value(value, actual[index], (*path, index)) for index, value in enumerate(expected)
        )
    if expected == actual:
        return type_of(expected) == type_of(actual)
    if not is_quantity_path(path):
        return False
    quantity = parse_quantity(expected)
    return quantity is not None and quantity == parse_quantity(actual)


def match(
    expected: Any,
    actual: Any,
    *,
    exactly: bool = False,
    path: Segments = (),
    veto: Veto | None = None,
) -> list[Mismatch]:
    """Compare a value with a partial one.

    Maps match as subsets. Lists of maps do too, in any order, unless `exactly`.
    """
    return _Matcher(exactly, veto).value(expected, actual, path)


@dataclass(frozen=True)
class _Matcher:
    """The recursion of `match`, with its options."""

    exactly: bool
    veto: Veto | None

    def value(self, expected: Any, actual: Any, path: Segments) -> list[Mismatch]:
        if expected in (None, []) and actual in (None, ABSENT):
            return []
        if isinstance(expected, dict) and isinstance(actual, dict):
            return self._map(expected, actual, path)
        if isinstance(expected, list) and isinstance(actual, list) and expected:
            return self._list(expected, actual, path)
        if same_value(expected, actual, path):
            return []
        return [Mismatch(path, expected=expected, actual=actual)]

    def _map(
        self, expected: dict[str, Any], actual: dict[str, Any], path: Segments
    ) -> list[Mismatch]:
        found = []
        for key, value in expected.items():
            below = self.value(value, actual.get(key, ABSENT), (*path, key))
            if below and key not in actual:
                below = [replace(below[0], problem=missing(path, actual, (key,)))]
            found += below
        return found

    def _item(self, expected: Any, actual: Any, path: Segments) -> list[Mismatch]:
        return self.value(expected, actual, path) or (
            self.veto(path, expected) if self.veto else []
        )

    def _list(self, expected: list[Any], actual: list[Any], path: Segments) -> list[Mismatch]:
        of_maps = all(isinstance(item, dict) for item in expected)
        if of_maps and actual and not self.exactly:
            return self._in_any_order(expected, actual, path)
        if len(expected) != len(actual):
            problem = f"the length is {len(actual)}, not {len(expected)}" if actual else ""
            return [Mismatch(path, problem, expected, actual)]
        return [
            mismatch
            for index, item in enumerate(expected)
            for mismatch in self._item(item, actual[index], (*path, index))
        ]

    def _in_any_order(
        self, expected: list[Any], actual: list[Any], path: Segments
    ) -> list[Mismatch]:
        results = [
            [self._item(wanted, item, (*path, index)) for index, item in enumerate(actual)]
            for wanted in expected
        ]
        fits = [[index for index, result in enumerate(row) if not result] for row in results]
        taken_by = _pair_up(fits)
        found = []
        for number in sorted(set(range(len(expected))) - set(taken_by.values())):
            wanted, row = expected[number], results[number]
            if fits[number]:
                problem = "each item that matches it is needed for another expected item"
                found.append(Mismatch(path, problem, wanted, relation="one more item like"))
                continue
            nearest = min(
                range(len(actual)),
                key=lambda i: (not _has_same_name(wanted, actual[i]), i in taken_by, len(row[i])),
            )
            if len(actual) > 1:
                problem = f"the nearest of {len(actual)} is [{nearest}]"
                found.append(Mismatch(path, problem, wanted, relation="an item like"))
            found += row[nearest]
        return found


def _has_same_name(expected: dict[str, Any], actual: Any) -> bool:
    key = next((key for key in ("name", "type", "key") if key in expected), None)
    return key is not None and isinstance(actual, dict) and actual.get(key) == expected[key]


def _pair_up(fits: list[list[int]]) -> dict[int, int]:
    """A largest matching, by augmenting paths: the expected item for each actual one."""
    taken_by: dict[int, int] = {}
    assigned: dict[int, int] = {}
    for start in range(len(fits)):
        reached_from: dict[int, int] = {}
        queue, free = deque([start]), None
        while queue and free is None:
            number = queue.popleft()
            for index in fits[number]:
                if index not in reached_from:
                    reached_from[index] = number
                    if index not in taken_by:
                        free = index
                        break
                    queue.append(taken_by[index])
        while free is not None:
            number = taken_by[free] = reached_from[free]
            assigned[number], free = free, assigned.get(number)
    return taken_by
