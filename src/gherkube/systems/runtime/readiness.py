"""Waits until a system is ready, and fails at once if it never can be."""

import contextlib
import re
import time
from collections.abc import Callable

from gherkube import progress
from gherkube.checks.rollout import rolled_out
from gherkube.clusters.base import is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import SystemSettings
from gherkube.errors import SetupError
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import LEASES
from gherkube.kube.objects import Object, name_of, title_of
from gherkube.kube.polling import poll
from gherkube.kube.view import Query, View
from gherkube.kube.wait import wait_for
from gherkube.kube.workloads import exits_of, is_ready, statuses_of
from gherkube.systems.manifests.kinds import is_cert_manager, is_job
from gherkube.systems.runtime import webhooks
from gherkube.systems.runtime.jobs import Job
from gherkube.systems.runtime.missing_refs import missing_ref
from gherkube.systems.runtime.pods import Pods, log_tail, view_of

_POLL_SECONDS = 0.05
_PROGRESS_SECONDS = 10
_LATE_SECONDS = 5
"""How long after the rest of the system a Secret or ConfigMap may still arrive."""
_PULL_FIX = "Give the image a `build` in gherkube.yaml, or name one that the cluster can pull."
_FATAL_REASONS = {
    "ErrImagePull": _PULL_FIX,
    "ImagePullBackOff": _PULL_FIX,
    "ErrImageNeverPull": _PULL_FIX,
    "InvalidImageName": "Fix the image's name in the manifest.",
    "CreateContainerError": "",
    "RunContainerError": "Check the container's command.",
}


class Readiness:
    """One wait for a system's Jobs, rollouts, `ready` settings and webhook servers."""

    def __init__(
        self,
        session: ClusterSession,
        name: str,
        settings: SystemSettings,
        objects: list[Object],
        *,
        with_jobs: bool = False,
    ) -> None:
        self._session = session
        self._name = name
        self._settings = settings
        self._objects = objects
        self._pods = Pods(session, objects)
        self._views = [view_of(session, workload) for workload in self._pods.workloads]
        self._exits = {name_of(pod): exits_of(pod) for pod in self._pods.all}
        self._jobs = [Job(session, obj) for obj in objects if with_jobs and is_job(obj)]
        self._views += [view for job in self._jobs for view in job.views]
        self._last_busy = time.monotonic()

    @property
    def all_pods(self) -> list[Object]:
        """The pods of the workloads and of the Jobs."""
        return [*self._pods.live, *(pod for job in self._jobs for pod in job.pods)]

    def wait_for_rollout(self) -> None:
        """Return once its Jobs have finished and its workloads have rolled out."""
        self._until(lambda: self._job_problem() or self._rollout_problem())

    def wait(self) -> None:
        """Return once the system is ready. Raises SetupError with the cause if it is not."""
        self.wait_for_rollout()
        ready, servers = self._settings.ready, webhooks.servers_of(self._objects)
        must_run = ready.lease or ready.log or servers
        if must_run and self._pods.live and all(map(is_simulated, self._pods.live)):
            raise SetupError(
                "its pods are only simulated, so they will never log, lead or answer a webhook. "
                "Give its image a `command` in gherkube.yaml, or use `--cluster kind`."
            )
        if ready.lease:
            leases = View(self._session.journal, Query(LEASES, name=ready.lease))
            self._views.append(leases)
            self._until(lambda: self._lease_problem(leases))
        if ready.log:
            self._until(lambda: self._log_problem(ready.log or ""), watchable=False)
        for server in servers:
            with webhooks.Probe(self._session, server) as probe:
                self._until(probe.problem, watchable=False)

    def _until(self, problem_now: Callable[[], str | None], *, watchable: bool = True) -> None:
        views, seconds = [*self._views, *self._pods.views], self._settings.start_timeout
        problem: str | None = None
        reported = time.monotonic()

        def is_done() -> bool:
            nonlocal problem, reported
            for view in views:
                view.update()
            self._raise_if_stuck()
            problem = problem_now()
            if problem and time.monotonic() - reported > _PROGRESS_SECONDS:
                reported = time.monotonic()
                progress.say(f'waiting for system "{self._name}": {problem}')
                for view in views:
                    view.refresh()
            return not problem

        if watchable:
            in_time = wait_for(self._session.journal, views, is_done, seconds)
        else:
            in_time = poll(is_done, seconds, interval=_POLL_SECONDS)
        if not in_time:
            log = ""
            with contextlib.suppress(ApiError):
                log = "".join(text for _, text in self._pods.logs())
            tail = log_tail(log, self._session.mask)
            raise SetupError(f"after {seconds:g} s (`startTimeout`), {problem}.{tail}")

    def _job_problem(self) -> str | None:
        return next(filter(None, [job.problem() for job in self._jobs]), None)

    def _rollout_problem(self) -> str | None:
        for pod in self._pods.live:
            if not is_ready(pod):
                conditions = pod.get("status", {}).get("conditions") or []
                messages = (c["message"] for c in conditions if c.get("message"))
                why = next(messages, "no reason given")
                return f"{title_of(pod)} is not ready ({self._config_problem(pod) or why})"
        for wanted, view in zip(self._pods.workloads, self._views, strict=False):
            if not view.objects:
                return f"{title_of(wanted)} does not exist"
            if mismatches := rolled_out(_as_rolling(view.objects[0])):
                return f"{title_of(wanted)} has not rolled out: {mismatches[0].render()}"
        return None

    def _lease_problem(self, leases: View) -> str | None:
        if any(holds_lease(pod, lease) for lease in leases.objects for pod in self._pods.live):
            return None
        return f'none of its pods holds the Lease "{leases.query.name}"'

    def _log_problem(self, text: str) -> str | None:
        if any(text in log for _, log in self._pods.logs()):
            return None
        return f'its log does not show "{text}"'

    def _raise_if_stuck(self) -> None:
        for pod in self.all_pods:
            for status in statuses_of(pod):
                waiting = status.get("state", {}).get("waiting", {})
                if (reason := waiting.get("reason")) in _FATAL_REASONS:
                    cause = waiting.get("message", status["image"])
                    raise SetupError(
                        f'container "{status["name"]}" of {title_of(pod)} cannot start ({reason}): '
                        f"{cause}\n{_FATAL_REASONS[reason]}".strip()
                    )
        self._raise_if_ref_missing()
        if self._job_problem():  # until it has finished, the operator may lack what it prepares
            self._exits = {name_of(pod): exits_of(pod) for pod in self._pods.all}
        for pod in self._pods.live:
            # One exit may be a race with something else that is starting.
            if exits_of(pod) - self._exits.get(name_of(pod), 0) >= 2:
                raise SetupError(f"it keeps crashing. {self._pods.describe_exit(pod)}")
        for view in self._views:
            for obj in view.objects:
                for condition in obj.get("status", {}).get("conditions") or []:
                    if condition["type"] == "ReplicaFailure" and not _is_transient(condition):
                        raise SetupError(
                            f"{title_of(obj)} cannot make pods: {condition['message']}"
                        )

    def _raise_if_ref_missing(self) -> None:
        """Fail for a missing Secret or ConfigMap, once no Job or pod could still create it."""
        unready = [p for p in self.all_pods if not is_ready(p) and not _has_ended(p)]
        missing = [self._config_problem(pod) for pod in unready]
        job_pods = (pod for job in self._jobs for pod in job.pods)
        is_job_running = any(is_ready(pod) and not is_simulated(pod) for pod in job_pods)
        if not missing or not all(missing) or is_job_running:
            self._last_busy = time.monotonic()
        elif time.monotonic() - self._last_busy > _LATE_SECONDS:
            raise SetupError(
                f"{title_of(unready[0])} cannot start: {missing[0]}.\nAdd what it lacks to the "
                "system's manifests; for a Certificate's Secret, set `certificates: generate`."
            )

    def _config_problem(self, pod: Object) -> str | None:
        states = [status.get("state", {}) for status in statuses_of(pod)]
        if not states or any("running" in state for state in states):
            return None
        if ref := missing_ref(self._session.api, pod):
            issued = (o["spec"].get("secretName") for o in self._objects if is_cert_manager(o))
            return None if ref.name in issued else f"it needs {ref}, which does not exist"
        for waiting in (state.get("waiting", {}) for state in states):
            if waiting.get("reason") == "CreateContainerConfigError":
                return str(waiting.get("message", waiting["reason"])).rstrip(".")
        return None


def holds_lease(pod: Object, lease: Object) -> bool:
    """Whether a pod holds a Lease. Leader election names the holder after the pod's host name."""
    holder = lease.get("spec", {}).get("holderIdentity") or ""
    return bool(re.match(rf"{re.escape(name_of(pod))}(?![a-z0-9])", holder))


def _has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def _as_rolling(workload: Object) -> Object:
    """Ignore `OnDelete`: a system is stopped for every change, so its pods are new anyway."""
    return {**workload, "spec": {**workload["spec"], "updateStrategy": {"rollingUpdate": {}}}}


def _is_transient(failure: Object) -> bool:
    """Whether a ReplicaFailure will clear: a new namespace gets its default account late."""
    return failure["status"] != "True" or 'serviceaccount "default" not found' in failure["message"]
