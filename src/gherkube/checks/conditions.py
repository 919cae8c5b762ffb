"""Checks of `status.conditions`."""

from __future__ import annotations

from typing import Any

from gherkube.checks import staleness
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import PartialRead, PathRead, reading
from gherkube.checks.segments import ABSENT, Segments
from gherkube.checks.staleness import CONDITIONS, main_conditions, observed_generation
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object

__all__ = ["contains_fragment", "has_condition", "has_no_condition", "observed_generation"]


def contains_fragment(text: str, fragment: str) -> bool:
    """Whether the text contains the fragment. Any run of white space counts as one space."""
    require_text(fragment, "fragment")
    return " ".join(fragment.split()) in " ".join(text.split())


def require_text(text: str, what: str) -> None:
    """Raise InputError if the text is blank. `what` names it in the message."""
    if not text.strip():
        raise InputError(f"The {what} is empty, so it would prove nothing.")


def has_condition(
    type: str, status: str, reason: str | None = None, message: str | None = None
) -> Check:
    """Check that `status.conditions` has a condition of this type and status.

    `reason` must be equal, and `message` is a fragment of the condition's message. A condition
    whose `observedGeneration` is behind the object's generation does not pass.

    Example:
        has_condition("Ready", "False", reason="Invalid", message="no such key")
    """
    require_text(type, "condition's type")
    if message is not None:
        require_text(message, "message fragment")

    def compare(obj: Object, path: Segments, condition: Object) -> list[Mismatch]:
        def differs(key: str, expected: Any = None, relation: str = "") -> Mismatch:
            label, actual = f'condition "{type}" {key}', condition.get(key, ABSENT)
            return Mismatch((*path, key), "", expected, actual, relation, label)

        found = []
        if condition.get("status") != status:
            found.append(differs("status", status))
        if reason is not None and condition.get("reason") != reason:
            found.append(differs("reason", reason))
        text = str(condition.get("message") or "")
        if message is not None and not contains_fragment(text, message):
            found.append(differs("message", message, "text containing"))
        if found:
            reported = {mismatch.path[-1] for mismatch in found}
            found += _explanation(path, condition, [k for k in _EXPLAINING if k not in reported])
        return found + staleness.stale_condition(obj, path)

    def check(obj: Object) -> list[Mismatch]:
        conditions = [(at, item) for at, item in main_conditions(obj) if item.get("type") == type]
        if conditions:
            return [found for path, item in conditions for found in compare(obj, path, item)]
        types = [str(item.get("type")) for _, item in main_conditions(obj)]
        others = f"only {', '.join(types)}.{suggest(type, types)}" if types else "nor any other"
        return [Mismatch(CONDITIONS, f'there is no condition "{type}", {others}')]

    partial = {"status": {"conditions": [{"type": type, "status": status}]}}
    return reading(check, PartialRead(partial))


def has_no_condition(type: str) -> Check:
    """Check that no condition has this type, ignoring case, and that the status is not stale."""
    require_text(type, "condition's type")

    def check(obj: Object) -> list[Mismatch]:
        # A condition that differs only in case is the one that the user meant.
        return [
            Mismatch(path, expected=ABSENT, actual=item, label=f'condition "{item["type"]}"')
            for path, item in main_conditions(obj)
            if str(item.get("type", "")).casefold() == type.casefold()
        ] or staleness.stale_status(obj)

    return reading(check, PathRead(FieldPath.of((*CONDITIONS, 0, "type")), type), negative=True)


_EXPLAINING = ("reason", "message")


def _explanation(path: Segments, condition: Object, keys: list[str]) -> list[Mismatch]:
    """The reason and message of the condition, to show beside a mismatch."""
    return [
        Mismatch((*path, key), actual=condition[key], label=f"its {key}")
        for key in keys
        if condition.get(key)
    ]
