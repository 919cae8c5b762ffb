"""Explains a wait that may have been for a simulated pod, and says how to steer that."""

import contextlib
import re

from gherkube.clusters.base import SIMULATED_PODS, stays_running
from gherkube.clusters.session import ClusterSession
from gherkube.errors import GherkubeError
from gherkube.kube.api import Api, Ref
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, is_terminating
from gherkube.kube.view import Query
from gherkube.kube.workloads import WORKLOAD_KINDS, is_ready

_FOLLOWING_READINESS = {*WORKLOAD_KINDS, "Pod", "ReplicaSet", "Endpoints", "EndpointSlice"}
_NOT_OF_THE_STATUS = re.compile(r'": \.(spec|metadata)\b')
_MOST_PODS = 50
_MOST_LINES = 3


def how_to_steer(api: Api, pod: Object) -> str:
    """The step that would move a pod on."""
    owners = [ref for ref, _ in api.owners(pod) if ref.kind.name in (*WORKLOAD_KINDS, "Job")]
    steps = f"`When the pods of {owners[0] if owners else Ref.of(PODS, pod)}"
    if pod["spec"]["restartPolicy"] != "Always":
        return f"It ends only after {steps} succeed`, or `… fail`."
    if is_ready(pod):
        return f"It stays Ready until {steps} become unready`, or `… fail`."
    return f"It is Ready after {steps} become ready`."


def time_out_hints(
    session: ClusterSession, namespace: str, queries: list[Query], problems: list[str]
) -> list[str]:
    """A line for each workload whose simulated pods may be what a step waited for in vain."""
    if SIMULATED_PODS not in session.cluster.capabilities:
        return []
    reads_readiness = any(query.kind.name in _FOLLOWING_READINESS for query in queries)
    reads_readiness &= not all(map(_NOT_OF_THE_STATUS.search, problems))
    hints: dict[str, str] = {}
    with contextlib.suppress(GherkubeError):
        for pod in session.api.list(PODS, namespace, patience=0).items[:_MOST_PODS]:
            is_awaited = pod["spec"]["restartPolicy"] != "Always" or not is_ready(pod)
            if stays_running(pod) and not is_terminating(pod) and (is_awaited or reads_readiness):
                hints.setdefault(how_to_steer(session.api, pod), str(Ref.of(PODS, pod)))
    lines = [
        f"This may have waited for {pod}, which is simulated. {how}" for how, pod in hints.items()
    ]
    return lines[:_MOST_LINES]
