"""A system's Jobs, and the Pods among its hooks, which must finish before it is ready."""

from gherkube.checks.selectors import Selector
from gherkube.clusters.base import stays_running
from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError
from gherkube.kube.api import Api, Ref
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.kube.workloads import exit_statuses_of, statuses_of
from gherkube.systems.manifests.kinds import is_job
from gherkube.systems.runtime.pods import log_tail, logs_for_message, view_of

# By default a Job tries for several minutes before it gives up.
_MAX_FAILURES = 3


class Job:
    """Follows one Job and its pods."""

    def __init__(self, session: ClusterSession, manifest: Object) -> None:
        self._cluster = session.cluster
        self._mask = session.mask
        self._title = title_of(manifest)
        self._job = view_of(session, manifest)
        selector = Selector.of({"matchLabels": {"job-name": name_of(manifest)}})
        self._pods = View(session.journal, Query(PODS, namespace_of(manifest), selector=selector))
        self.views = [self._job, self._pods]

    @property
    def objects(self) -> list[Object]:
        """The live Job, unless it is gone."""
        return self._job.objects

    @property
    def pods(self) -> list[Object]:
        owners = set(map(uid_of, self._job.objects))
        return [
            pod
            for pod in self._pods.objects
            if any(owner["uid"] in owners for owner in pod["metadata"].get("ownerReferences", []))
        ]

    @property
    def simulated_pods(self) -> list[Object]:
        """Those that never end by themselves."""
        return [pod for pod in self.pods if stays_running(pod)]

    def problem(self) -> str | None:
        """Why it is not finished, or None. Raises if it has failed."""
        for job in self._job.objects:  # none, once its time to live is over
            conditions = job.get("status", {}).get("conditions") or []
            true = {each["type"]: each for each in conditions if each["status"] == "True"}
            if "Complete" in true or job["spec"].get("suspend"):
                return None
            if self.simulated_pods:
                return None
            failed = [pod for pod in self.pods if any(exit_statuses_of(pod))]
            tries = sum(max(1, *(s["restartCount"] for s in statuses_of(pod))) for pod in failed)
            if "Failed" in true or tries >= _MAX_FAILURES:
                why = true.get("Failed", {}).get("message", f"{tries} tries ended in an error")
                raise SetupError(f"{self._title} failed: {why}.{self._log_tail(failed)}")
            return f"{self._title} has not finished"
        return None

    def _log_tail(self, failed: list[Object]) -> str:
        logs = (log for pod in failed for log in reversed(logs_for_message(self._cluster, pod)))
        return log_tail(next(logs, ""), self._mask)


class BarePod(Job):
    """Follows a Pod that must run to its end, as a Job must."""

    def __init__(self, session: ClusterSession, manifest: Object) -> None:
        self._cluster = session.cluster
        self._mask = session.mask
        self._title = title_of(manifest)
        self._job = view_of(session, manifest)
        self.views = [self._job]

    @property
    def pods(self) -> list[Object]:
        return self.objects

    def problem(self) -> str | None:
        if not self.pods:
            raise SetupError(f"{self._title} was deleted before it had finished.")
        pod = self.pods[0]
        phase = pod.get("status", {}).get("phase")
        if phase == "Succeeded" or stays_running(pod):
            return None
        if phase == "Failed" or any(s["restartCount"] >= _MAX_FAILURES for s in statuses_of(pod)):
            raise SetupError(f"{self._title} failed.{self._log_tail([pod])}")
        return f"{self._title} has not finished"


def runs_once(obj: Object) -> bool:
    """Whether a hook is of a kind that Helm waits for."""
    return is_job(obj) or (obj["kind"], obj["apiVersion"]) == ("Pod", "v1")


def succeed(api: Api, pod: Object) -> None:
    """End a simulated pod as if it had done its work, so that its Job completes."""
    status, ended = pod["status"], {"terminated": {"exitCode": 0, "reason": "Completed"}}
    stopped = {"state": ended, "ready": False, "started": False}
    unready = {"status": "False", "reason": "PodCompleted"}
    change = {
        "phase": "Succeeded",
        "containerStatuses": [each | stopped for each in status["containerStatuses"]],
        "conditions": [
            each | unready if each["type"].endswith("Ready") else each
            for each in status["conditions"]
        ],
    }
    api.patch(Ref.of(PODS, pod), {"status": change}, status=True)
