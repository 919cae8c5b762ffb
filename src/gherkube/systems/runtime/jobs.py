"""The Jobs among a system's manifests, which must finish before it is ready."""

from gherkube.checks.selectors import Selector
from gherkube.clusters.base import is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.kube.workloads import exit_statuses_of, statuses_of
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
    def pods(self) -> list[Object]:
        owners = set(map(uid_of, self._job.objects))
        return [
            pod
            for pod in self._pods.objects
            if any(owner["uid"] in owners for owner in pod["metadata"].get("ownerReferences", []))
        ]

    def problem(self) -> str | None:
        """Why it is not finished, or None. Raises if it has failed."""
        for job in self._job.objects:  # none, once its time to live is over
            conditions = job.get("status", {}).get("conditions") or []
            true = {each["type"]: each for each in conditions if each["status"] == "True"}
            if "Complete" in true or job["spec"].get("suspend"):
                return None
            if any(map(is_simulated, self.pods)):  # these never end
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
