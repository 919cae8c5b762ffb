"""Steers simulated pods."""

from __future__ import annotations

from typing import Literal, get_args

from gherkube.clusters.base import SIMULATED_PODS
from gherkube.errors import InputError
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query
from gherkube.kube.workloads import has_ended, statuses_of
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.target import Target

How = Literal["succeed", "fail", "unready", "ready"]


class PodActions(StateChecks):
    """Simulated pods."""

    def steer_pods(self, target: Target, how: How) -> None:
        """Make the simulated pods of an object succeed, fail, or be unready or ready.

        It waits for the object to have a pod that has not ended. Its later pods do the same, until
        they are steered again or the scenario ends. Needs the capability `simulated-pods`.

        Example:
            scenario.steer_pods(scenario.target("Deployment", "web"), "unready")
        """
        cluster = self._session.cluster
        if how not in get_args(How):
            raise InputError(f'"{how}" is none of {", ".join(get_args(How))}.')
        if SIMULATED_PODS not in cluster.capabilities:
            raise InputError(
                f"The {cluster.provider} cluster has no simulated pods. Mark the test with "
                f'@pytest.mark.requires("{SIMULATED_PODS}").'
            )
        owner = self.get(target)
        uid, namespace = uid_of(owner), namespace_of(owner)
        if namespace != self.namespace and self.id not in f"{namespace}/{name_of(owner)}":
            self._state.require_exclusive(
                f"steer the pods of {title_of(owner)}, which others share"
            )
        self._await_pod(owner)
        self.defer(lambda: cluster.steer(uid, namespace, None), last=True)
        self._evidence.record_action()
        with self._last_action.unseen_writes():
            cluster.steer(uid, namespace, how)

    def _await_pod(self, owner: Object) -> None:
        view = self._lookup.view(Query(PODS, namespace_of(owner)))

        def find_problems() -> list[str]:
            for pod in view.objects:
                is_live = any(statuses_of(pod)) and not (has_ended(pod) or is_terminating(pod))
                if is_live and uid_of(owner) in self._api.lineage(pod):
                    return []
            return [f"{title_of(owner)} has no pod to steer: it owns none, or all have ended"]

        self._waits.eventually([view], find_problems)
