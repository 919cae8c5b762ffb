"""Checks that a workload has finished rolling out, as `kubectl rollout status` does."""

from __future__ import annotations

from collections.abc import Iterator

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.segments import value_at
from gherkube.checks.staleness import main_conditions
from gherkube.errors import InputError
from gherkube.kube.objects import Object


def rolled_out(obj: Object) -> list[Mismatch]:
    """Check that a Deployment, StatefulSet or DaemonSet has finished its rollout."""
    kind = obj.get("kind")
    if kind not in _PENDING_BY_KIND:
        raise InputError(f"A {kind} has no rollout; only {', '.join(_PENDING_BY_KIND)} have one.")
    if value_at(obj, ("spec", "updateStrategy", "type")) == "OnDelete":
        raise InputError(f"This {kind} updates on deletion, so it has no rollout. Check its pods.")
    generation = obj["metadata"].get("generation", 1)
    if _count(obj, "observedGeneration") < generation:
        return [Mismatch((), f"its controller has not yet observed generation {generation}")]
    return [Mismatch((), pending) for pending in _PENDING_BY_KIND[kind](obj)]


def pods_left_out(obj: Object) -> str | None:
    """Say why a finished rollout has brought the template to fewer pods than it seems."""
    if obj["kind"] == "DaemonSet" and not _count(obj, "desiredNumberScheduled"):
        return "matches no node, so it has no pods"
    old = _count(obj, "replicas") - _count(obj, "updatedReplicas")
    if obj["kind"] == "StatefulSet" and old > 0:
        return f"keeps {old} of its pods at the old template, by its partition"
    return None


def _count(obj: Object, field: str) -> int:
    return int((obj.get("status") or {}).get(field, 0))


def _short_of(obj: Object, field: str, wanted: int, state: str) -> Iterator[str]:
    if _count(obj, field) < wanted:
        yield f"{_count(obj, field)} of {wanted} pods are {state}"


def _surplus(obj: Object, field: str) -> Iterator[str]:
    """kubectl calls a scale-down done as soon as it is observed, with the pods still there."""
    if (extra := _count(obj, field) - obj["spec"].get("replicas", 1)) > 0:
        yield f"{extra} of its pods must still be removed"


def _deployment(obj: Object) -> Iterator[str]:
    for _, item in main_conditions(obj):
        if (item.get("type"), item.get("reason")) == ("Progressing", "ProgressDeadlineExceeded"):
            yield "the rollout exceeded its progress deadline"
    updated = _count(obj, "updatedReplicas")
    yield from _short_of(obj, "updatedReplicas", obj["spec"].get("replicas", 1), "updated")
    if (old := _count(obj, "replicas") - updated) > 0:
        yield f"{old} of its pods must still be replaced or removed"
    yield from _surplus(obj, "updatedReplicas")
    yield from _short_of(obj, "availableReplicas", updated, "available")


def _daemon_set(obj: Object) -> Iterator[str]:
    wanted = _count(obj, "desiredNumberScheduled")
    yield from _short_of(obj, "updatedNumberScheduled", wanted, "updated")
    yield from _short_of(obj, "numberAvailable", wanted, "available")


def _stateful_set(obj: Object) -> Iterator[str]:
    wanted, status = obj["spec"].get("replicas", 1), obj["status"]
    yield from _short_of(obj, "readyReplicas", wanted, "ready")
    yield from _surplus(obj, "replicas")
    rolling = value_at(obj, ("spec", "updateStrategy", "rollingUpdate"))
    if isinstance(rolling, dict):
        partition = rolling.get("partition", 0)
        yield from _short_of(obj, "updatedReplicas", wanted - partition, "updated")
    elif status.get("updateRevision") != status.get("currentRevision"):
        yield f"{_count(obj, 'updatedReplicas')} of {wanted} pods are at the new revision"


_PENDING_BY_KIND = {
    "Deployment": _deployment,
    "StatefulSet": _stateful_set,
    "DaemonSet": _daemon_set,
}
