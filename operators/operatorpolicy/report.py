"""A policy's status during one pass: conditions, related objects, the verdict and its history."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from operators.operatorpolicy.api import CATALOG, CRD, CSV, DEPLOYMENT, GROUP, PLAN, SUBSCRIPTION
from operators.runtime import Key, Kind, Object, find_condition, set_condition

VALID = "ValidPolicySpec"
UNHEALTHY = "CatalogSourcesUnhealthy"
_KINDS = (GROUP, SUBSCRIPTION, PLAN, CSV, CRD, DEPLOYMENT, CATALOG)
_LONGEST_HISTORY = 10


class Finding(NamedTuple):
    """Whether one kind of object complies, and why."""

    is_good: bool | None
    """None if it cannot be told."""
    reason: str
    message: str


def related(obj: Object, is_good: bool | None, reason: str) -> Object:
    name, namespace = Key.of(obj)
    entry: Object = {"object": Kind.of(obj).new(name or "-", namespace), "reason": reason}
    return entry if is_good is None else entry | {"compliant": _word(is_good)}


class Report:
    """Writes findings into a policy's status."""

    def __init__(self, policy: Object) -> None:
        self.status: Object = policy.setdefault("status", {})
        self.announcements: list[str] = []
        """The verdicts of this pass that are new, oldest first."""
        # Without the generation, so that only the status as a whole says what it has observed.
        self._parent: Object = {"status": self.status}
        self._generation = policy["metadata"]["generation"]

    def validity(self, problem: str = "") -> None:
        reason = "InvalidPolicySpec" if problem else "PolicyValidated"
        self.set(VALID, not problem, reason, problem or "the policy spec is valid")

    def find(self, kind: Kind, finding: Finding, objects: Sequence[Object] = ()) -> None:
        """Replaces the kind's condition and its related objects."""
        is_good = finding.is_good
        status = "Unknown" if is_good is None else is_good != (kind == CATALOG)
        self.set(_type_of(kind), status, finding.reason, finding.message)
        others = [r for r in self.status.get("relatedObjects", []) if Kind.of(r["object"]) != kind]
        self.status["relatedObjects"] = sorted(
            [*others, *objects], key=lambda r: (r["object"]["kind"], Key.of(r["object"]))
        )

    def set(self, type_: str, status: bool | str, reason: str, message: str) -> None:
        set_condition(self._parent, type_, status, reason, message)

    def announce(self) -> None:
        """Sums up the conditions as they stand, and records that if it has changed."""
        parts = [find_condition(self._parent, _type_of(kind)) for kind in _KINDS]
        validity = find_condition(self._parent, VALID) or {}
        is_valid = validity.get("status") == "True"
        is_good = is_valid and all(part and self.is_good(part) for part in parts)
        messages = [part["message"] for part in parts if part]
        told = [validity["message"], *(messages if is_valid else [])]
        message = f"{_word(is_good)}; {', '.join(told)}"
        self.set("Compliant", is_good, _word(is_good), message)
        self.status["compliant"] = _word(is_good)
        history = self.status.get("history", [])
        if not history or history[0]["message"] != message:
            now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            entry = {"message": message, "lastTimestamp": now}
            self.status["history"] = [entry, *history][:_LONGEST_HISTORY]
            self.announcements.append(message)

    def is_good(self, condition: Object) -> bool:
        return bool(condition["status"] == ("False" if condition["type"] == UNHEALTHY else "True"))

    def conclude(self) -> None:
        self.announce()
        self.status["conditions"].sort(key=lambda condition: condition["type"])
        self.status["observedGeneration"] = self._generation


def _type_of(kind: Kind) -> str:
    return UNHEALTHY if kind == CATALOG else f"{kind.name}Compliant"


def _word(is_good: bool) -> str:
    return "Compliant" if is_good else "NonCompliant"
