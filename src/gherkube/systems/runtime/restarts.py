"""Tracks the runs of a system's containers, from start to exit, across restarts."""

from collections.abc import Callable, Iterable

from gherkube.kube.api import Listing
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object, is_terminating, uid_of
from gherkube.kube.view import View
from gherkube.kube.workloads import is_between_runs, statuses_of
from gherkube.systems.runtime.pods import ContainerRun, Pods, belongs_to


class RunHistory:
    """Every container run that a watch has shown, even of a pod that came and went unread."""

    def __init__(self, journal: Journal, pods: Pods) -> None:
        self._journal, self._pods = journal, pods
        self.begun: set[ContainerRun] = set()
        self.last_live: dict[str, Object] = {}
        """Each pod as it last was before its deletion began, by uid."""
        self._views: list[View] = []
        self._follow_new_workloads()

    def _follow_new_workloads(self) -> None:
        if new := self._pods.views[len(self._views) :]:
            self.begun |= begun_runs(self._pods.all)
            listings = ((v.query, Listing(v.objects, v.resource_version)) for v in new)
            self._views += [View(self._journal, *each) for each in listings]

    def update(self) -> bool:
        """Catch up with the watch. Returns False if it lost versions."""
        self._follow_new_workloads()
        is_complete = True
        for workload, view in zip(self._pods.workloads, self._views, strict=True):
            versions = [entry.obj for entry in view.advance()]
            if view.has_gap:
                view.refresh()
                versions, is_complete = [*versions, *view.objects], False
            own = [pod for pod in versions if belongs_to(pod, workload)]
            self.begun |= begun_runs(own)
            self.last_live |= {uid_of(pod): pod for pod in own if not is_terminating(pod)}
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
