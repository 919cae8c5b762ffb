"""Tracks the runs of a system's containers, from start to exit, across restarts."""

from collections.abc import Callable, Iterable

from gherkube.kube.api import Listing
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.view import View
from gherkube.kube.workloads import is_between_runs, statuses_of
from gherkube.systems.runtime.pods import ContainerRun, Pods, belongs_to


class RunHistory:
    """Every container run that a watch has shown, even of a pod that came and went unread."""

    def __init__(self, journal: Journal, pods: Pods) -> None:
        self._workloads = pods.workloads
        self.begun = begun_runs(pods.all)
        self._views = [
            View(journal, v.query, Listing(v.objects, v.resource_version)) for v in pods.views
        ]

    def update(self) -> bool:
        """Catch up with the watch. Returns False if it lost versions."""
        is_complete = True
        for workload, view in zip(self._workloads, self._views, strict=True):
            versions = [entry.obj for entry in view.advance()]
            if view.has_gap:
                view.refresh()
                versions, is_complete = [*versions, *view.objects], False
            self.begun |= begun_runs(pod for pod in versions if belongs_to(pod, workload))
        return is_complete


def begun_runs(pods: Iterable[Object]) -> set[ContainerRun]:
    """The container runs that have started, by the pods' statuses."""
    return _runs(pods, lambda status: bool(status.get("containerID")))


def ended_runs(pods: Iterable[Object]) -> set[ContainerRun]:
    """The container runs that have exited, by the pods' statuses."""
    return _runs(pods, _has_ended)


def _has_ended(status: Object) -> bool:
    return "terminated" in status.get("state", {}) or is_between_runs(status)


def _runs(pods: Iterable[Object], counts_latest: Callable[[Object], bool]) -> set[ContainerRun]:
    """Each container's earlier runs, and its latest one if that counts."""
    return {
        (uid_of(pod), status["name"], run)
        for pod in pods
        for status in statuses_of(pod)
        for run in range(status["restartCount"] + counts_latest(status))
    }
