"""Lists a scenario's simulated pods, whose images never ran."""

from __future__ import annotations

import contextlib

from gherkube.clusters.base import REAL_PODS, is_simulated
from gherkube.errors import GherkubeError
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import name_of, namespace_of
from gherkube.scenario.state import ScenarioState


def simulated_pods(state: ScenarioState) -> list[str]:
    """Describe each simulated pod that has the scenario's id in its namespace or name."""
    if REAL_PODS in state.run.cluster.capabilities:
        return []
    client = state.run.session.api.client
    with contextlib.suppress(GherkubeError):
        pods = client.request("GET", PODS.path(None, None), patience=0).json()["items"]
        return [
            f"{name_of(pod)} ({', '.join(c['image'] for c in pod['spec']['containers'])})"
            for pod in pods
            if is_simulated(pod) and state.namespace.id in f"{namespace_of(pod)}/{name_of(pod)}"
        ]
    return []
