"""Checks of `status.conditions`."""

from __future__ import annotations

from typing import Any

from gherkube.checks.freshness import (
    CONDITIONS,
    main_conditions,
    observed_generation,
    stale_condition,
    stale_status,
)
from gherkube.checks.mismatch import ABSENT, Check, Mismatch
from gherkube.checks.segments import Segments
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object

__all__ = ["contains_fragment", "has_condition", "has_no_condition", "observed_generation"]


def contains_fragment(text: str, fragment: str) -> bool:
    """Runs of white space count as one space, on both sides."""
    require_text(fragment, "fragment")
    return " ".join(fragment.split()) in " ".join(text.split())


def require_text(text: str, what: str) -> None:
    if not text.strip():
        raise InputError(f"The {what} is empty, so it would prove nothing.")


def has_condition(
    type: str, status: str, reason: str | None = None, message: str | None = None
) -> Check:
    require_text(type, "condition's type")
    if message is not None:
        require_text(message, "message fragment")

    def judge(obj: Object, place: Segments, condition: Object) -> list[Mismatch]:
        def differs(key: str, expected: Any = None, relation: str = "") -> Mismatch:
            label, actual = f'condition "{type}" {key}', condition.get(key, ABSENT)
            return Mismatch((*place, key), "", expected, actual, relation, label)

        found = []
        if condition.get("status") != status:
            found.append(differs("status", status))
        if reason is not None and condition.get("reason") != reason:
            found.append(differs("reason", reason))
        text = str(condition.get("message") or "")
        if message is not None and not contains_fragment(text, message):
            found.append(differs("message", message, "text containing"))
        if found:
            told = {mismatch.path[-1] for mismatch in found}
            found += _explanation(place, condition, [k for k in _EXPLAINING if k not in told])
        return found + stale_condition(obj, place)

    def check(obj: Object) -> list[Mismatch]:
        conditions = _of_type(obj, type)
        if conditions:
            return [found for place, item in conditions for found in judge(obj, place, item)]
        types = [str(item.get("type")) for _, item in main_conditions(obj)]
        others = f"only {', '.join(types)}.{suggest(type, types)}" if types else "nor any other"
        return [Mismatch(CONDITIONS, f'there is no condition "{type}", {others}')]

    return check


def has_no_condition(type: str) -> Check:
    require_text(type, "condition's type")

    def check(obj: Object) -> list[Mismatch]:
        # A condition that differs only in case is the one that the user meant.
        return [
            Mismatch(place, expected=ABSENT, actual=item, label=f'condition "{item["type"]}"')
            for place, item in main_conditions(obj)
            if str(item.get("type", "")).casefold() == type.casefold()
        ] or stale_status(obj)

    return check


_EXPLAINING = ("reason", "message")


def _of_type(obj: Object, type: str) -> list[tuple[Segments, Object]]:
    return [(place, item) for place, item in main_conditions(obj) if item.get("type") == type]


def _explanation(place: Segments, condition: Object, keys: list[str]) -> list[Mismatch]:
    """The operator's own words on why the condition is as it is."""
    return [
        Mismatch((*place, key), actual=condition[key], label=f"its {key}")
        for key in keys
        if condition.get(key)
    ]
