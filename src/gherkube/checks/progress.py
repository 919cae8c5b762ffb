"""Reads from an object's status how far its controller has come with a generation."""

from gherkube.checks.staleness import main_conditions, observed_by, observed_generation
from gherkube.kube.objects import Object

_ANNOUNCEMENTS = {("Reconciling", "True"), ("Ready", "Unknown")}
"""How kstatus and Knative say that a reconcile is under way."""


def has_reconciled(obj: Object, generation: int) -> bool:
    """Whether the status reports a result for a generation, and not just that work has begun.

    A controller that has a `status.observedGeneration` may leave it behind when it fails.
    """
    overall = observed_by(obj.get("status"))
    if overall is not None and overall >= generation:
        return True
    current = _conditions_at(obj, generation)
    announcements = _ANNOUNCEMENTS | ({("Progressing", "True")} if overall is not None else set())
    return ("Ready", "False") in current or bool(current and not current & announcements)


def is_reconciling(obj: Object, generation: int) -> bool:
    """Whether a condition says that the reconcile of a generation is under way."""
    return bool(_conditions_at(obj, generation) & _ANNOUNCEMENTS)


def is_behind(obj: Object, generation: int) -> bool:
    """Whether the status reports on generations, and has no result for this one yet."""
    return observed_generation(obj) is not None and not has_reconciled(obj, generation)


def _conditions_at(obj: Object, generation: int) -> set[tuple[str, str]]:
    overall = observed_by(obj.get("status")) or 0
    return {
        (str(condition.get("type")), str(condition.get("status")))
        for _, condition in main_conditions(obj)
        if (observed_by(condition) or overall) >= generation
    }
