"""Reads a built-in workload's omitted status counter as 0, once its generation is observed."""

from collections.abc import Collection

from gherkube.checks.segments import value_at
from gherkube.kube.objects import Object

_REPLICAS = ("replicas", "readyReplicas", "availableReplicas")
_COUNTERS = {
    "apps/v1 Deployment": (*_REPLICAS, "updatedReplicas", "unavailableReplicas"),
    "apps/v1 StatefulSet": (*_REPLICAS, "updatedReplicas", "currentReplicas"),
    "apps/v1 ReplicaSet": (*_REPLICAS, "fullyLabeledReplicas"),
    "apps/v1 DaemonSet": ("updatedNumberScheduled", "numberAvailable", "numberUnavailable"),
    "v1 ReplicationController": (*_REPLICAS, "fullyLabeledReplicas"),
}


def with_counters(obj: Object, names: Collection[object]) -> Object:
    """The object with a 0 for each of these status fields that is an omitted counter."""
    counters = _COUNTERS.get(f"{value_at(obj, ('apiVersion',))} {value_at(obj, ('kind',))}", ())
    zeros = {name: 0 for name in counters if name in names}
    if not zeros:
        return obj
    observed = value_at(obj, ("status", "observedGeneration"))
    if not isinstance(observed, int) or observed != value_at(obj, ("metadata", "generation")):
        return obj
    return {**obj, "status": zeros | obj["status"]}
