"""The pods of a system's workloads, and their logs."""

from collections.abc import Callable, Container, Iterator

from gherkube.checks.selectors import Selector
from gherkube.clusters.base import Cluster, LogEnding
from gherkube.clusters.session import ClusterSession
from gherkube.errors import MissingRight
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, uid_of
from gherkube.kube.rights import Right
from gherkube.kube.view import Query, View
from gherkube.kube.workloads import exits_of, is_between_runs, is_workload, pod_spec_of, statuses_of
from gherkube.process import last_lines
from gherkube.rbac.permissions import account_user

ContainerRun = tuple[str, str, int]
"""A pod's uid, a container's name, and the container's restart count during that run."""


class Pods:
    """Follows the pods of a system's workloads."""

    def __init__(self, session: ClusterSession, objects: list[Object]) -> None:
        self._session = session
        self._cluster = session.cluster
        self._mask = session.mask
        self._journal = session.journal
        self.workloads: list[Object] = []
        self.views: list[View] = []
        self.hidden: list[Object] = []
        """The workloads that the user may not follow. `workloads` has the others."""
        self.follow(objects)

    def follow(self, objects: list[Object]) -> None:
        """Follow the workloads among these objects too."""
        for workload in filter(is_workload, objects):
            keys = [_key(each) for each in self.workloads]
            if not self._session.api.rights.allow(*rights_to_follow(self._session, workload)):
                self.hidden.append(workload)
            elif _key(workload) in keys:
                self.workloads[keys.index(_key(workload))] = workload
            else:
                self.workloads.append(workload)
                self.views.append(View(self._journal, _pods_of(workload)))

    def require_visible(self) -> None:
        """Raise MissingRight unless the user may follow every workload."""
        for workload in self.hidden:
            self._session.api.rights.require(*rights_to_follow(self._session, workload))

    @property
    def all(self) -> list[Object]:
        for view in self.views:
            view.update()
        return [
            pod
            for workload, view in zip(self.workloads, self.views, strict=True)
            for pod in view.objects
            if belongs_to(pod, workload)
        ]

    @property
    def live(self) -> list[Object]:
        """The pods that are not terminating."""
        return [pod for pod in self.all if not is_terminating(pod)]

    def refresh(self) -> None:
        """List the pods again, rather than rely on the watch."""
        for view in self.views:
            view.refresh()

    def logs(self) -> Iterator[tuple[ContainerRun, str]]:
        """The log of each container's previous and current run, by run."""
        for pod in self.all:
            for status in statuses_of(pod):
                name, run = status["name"], status["restartCount"]
                if is_between_runs(status):
                    # This run has ended, and the next may have begun since the status was written.
                    ended = self._cluster.pod_log(pod, name, previous=True)
                    yield (uid_of(pod), name, run), ended
                    if (latest := self._cluster.pod_log(pod, name)) not in ("", ended):
                        yield (uid_of(pod), name, run + 1), latest
                    continue
                if run and "waiting" not in status.get("state", {}):
                    previous = self._cluster.pod_log(pod, name, previous=True)
                    yield (uid_of(pod), name, run - 1), previous
                yield (uid_of(pod), name, run), self._cluster.pod_log(pod, name)

    def follow_logs(
        self, but: Container[ContainerRun] = ()
    ) -> Iterator[tuple[ContainerRun, LogEnding]]:
        """Start following the log of each running container."""
        for pod in self.all:
            for status in statuses_of(pod):
                run = uid_of(pod), status["name"], status["restartCount"]
                if "running" in status.get("state", {}) and run not in but:
                    yield run, self._cluster.follow_log(pod, status["name"])

    def describe_exit(self, pod: Object) -> str:
        """Say which container of a pod exited, with what status and last log lines."""
        for status in statuses_of(pod):
            now = status.get("state", {}).get("terminated")
            ended = now or status.get("lastState", {}).get("terminated")
            if not (ended and exits_of({"status": {"containerStatuses": [status]}})):
                continue
            is_init = status in pod["status"].get("initContainerStatuses", [])
            if is_init and now and now["exitCode"] == 0:
                continue
            logs = logs_for_message(self._cluster, pod, status["name"])
            log = logs[-1 if now else 0] if logs else ended.get("message", "")
            reason = f" ({ended['reason']})" if ended.get("reason") not in (None, "Error") else ""
            said = ended.get("message", "").strip()
            is_news = said not in log and "\n" not in said  # a kubelet may fill it from the log
            return (
                f'Container "{status["name"]}" of Pod "{name_of(pod)}" exited with status '
                f"{ended['exitCode']}{reason}.{log_tail(log, self._mask) or ' It logged nothing.'}"
                + (f"\n{self._mask(said)}" if is_news else "")
            )
        return f'Pod "{name_of(pod)}" exited.'


def container_logs(cluster: Cluster, pod: Object, container: str | None = None) -> list[str]:
    """The previous and then the current log of one container, or of each. Skips empty logs.

    The pod's status may be out of date, so both are read whatever its restart count says.
    """
    logs: list[str] = []
    for name in (status["name"] for status in statuses_of(pod)):
        if container in (None, name):
            current = cluster.pod_log(pod, name)  # first, since it may become the previous one
            previous = cluster.pod_log(pod, name, previous=True)
            logs += filter(None, dict.fromkeys([previous, current]))  # equal between two runs
    return logs


def logs_for_message(cluster: Cluster, pod: Object, container: str | None = None) -> list[str]:
    """`container_logs` for a failure message: no blank logs, and a note if none can be read."""
    try:
        return list(filter(str.strip, container_logs(cluster, pod, container)))
    except (ApiError, MissingRight) as error:
        return [f"(the log cannot be read: {error})"]


def log_tail(log: str, mask: Callable[[str], str]) -> str:
    """A sentence that quotes the end of a log, to append to a message. Empty for an empty log."""
    return f" Its last log lines:\n{last_lines(log, 15, mask=mask)}" if log else ""


def belongs_to(pod: Object, workload: Object) -> bool:
    """Whether a workload owns a pod. Its selector may also match Jobs, or another operator."""
    if pod.get("status", {}).get("reason") == "Evicted":  # it lingers, though it was replaced
        return False
    owner = workload["kind"], name_of(workload)
    if workload["kind"] == "Deployment":
        template = pod["metadata"].get("labels", {}).get("pod-template-hash")
        owner = "ReplicaSet", f"{name_of(workload)}-{template}"
    return owner in ((o["kind"], o["name"]) for o in pod["metadata"].get("ownerReferences", []))


def _key(workload: Object) -> tuple[object, ...]:
    return workload["kind"], namespace_of(workload), name_of(workload), workload["spec"]["selector"]


def _pods_of(workload: Object) -> Query:
    return Query(PODS, namespace_of(workload), selector=Selector.of(workload["spec"]["selector"]))


def rights_to_follow(session: ClusterSession, workload: Object) -> list[Right]:
    """What it takes to see a workload and its pods."""
    ref = ref_of(session, workload)
    kinds = (PODS, ref.kind)
    return [right for k in kinds for right in Right.on(k, ref.namespace, "list", "watch", "get")]


def view_of(session: ClusterSession, obj: Object) -> View:
    """Start following the object that a manifest describes."""
    return View(session.journal, Query.of(ref_of(session, obj)))


def ref_of(session: ClusterSession, obj: Object) -> Ref:
    """The address of a manifest. Its namespace defaults to `default`."""
    return session.api.locate(obj, "default")[0]


def accounts_of(objects: list[Object]) -> set[str]:
    """The user names that a system's pods run under."""
    return {
        account_user(namespace_of(obj), pod_spec_of(obj).get("serviceAccountName") or "default")
        for obj in filter(is_workload, objects)
    }
