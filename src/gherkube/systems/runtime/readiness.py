"""Awaits a system's readiness, and gives up at once where it can never come."""

from __future__ import annotations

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
from gherkube.kube.view import Query, View
from gherkube.kube.workloads import exits_of, is_ready, statuses_of
from gherkube.process import last_lines
from gherkube.systems.install.certificates import is_cert_manager
from gherkube.systems.runtime import webhooks
from gherkube.systems.runtime.jobs import Job, is_job
from gherkube.systems.runtime.missing_refs import missing_for
from gherkube.systems.runtime.pods import Pods, ref_of

_UNWATCHABLE_SECONDS = 0.05
_PROGRESS_SECONDS = 10
_LATE_SECONDS = 5
"""How long after the rest of the system a Secret or ConfigMap may still arrive."""
_PULL_FIX = "Give the image a `build` in gherkube.yaml, or name one that the cluster can pull."
_HOPELESS = {
    "ErrImagePull": _PULL_FIX,
    "ImagePullBackOff": _PULL_FIX,
    "ErrImageNeverPull": _PULL_FIX,
    "InvalidImageName": "Fix the image's name in the manifest.",
    "CreateContainerError": "",
    "RunContainerError": "Check the container's command.",
}


class Readiness:
    def __init__(
        self, session: ClusterSession, name: str, objects: list[Object], *, with_jobs: bool = False
    ) -> None:
        self._session = session
        self._name = name
        self._settings: SystemSettings = session.config.systems[name]
        self._objects = objects
        self.pods = Pods(session, objects)
        self._views = [
            View(session.journal, Query.of(ref_of(session, w))) for w in self.pods.workloads
        ]
        self._exits = {name_of(pod): exits_of(pod) for pod in self.pods.all}
        self._jobs = [Job(session, obj) for obj in objects if with_jobs and is_job(obj)]
        self._views += [view for job in self._jobs for view in job.views]
        self._last_busy = time.monotonic()

    @property
    def all_pods(self) -> list[Object]:
        return [*self.pods.live, *(pod for job in self._jobs for pod in job.pods)]

    def wait(self) -> None:
        self.until(lambda: self._job_problem() or self._rollout_problem())
        ready, servers = self._settings.ready, webhooks.servers_of(self._objects)
        if (
            (ready.lease or ready.log or servers)
            and self.pods.live
            and all(map(is_simulated, self.pods.live))
        ):
            raise SetupError(
                "its pods are only simulated, so they will never log, lead or answer a webhook. "
                "Give its image a `command` in gherkube.yaml, or use `--cluster kind`."
            )
        if ready.lease:
            leases = View(self._session.journal, Query(LEASES, name=ready.lease))
            self._views.append(leases)
            self.until(lambda: self._lease_problem(leases))
        if ready.log:
            self.until(lambda: self._log_problem(ready.log or ""), watchable=False)
        for server in servers:
            with webhooks.Probe(self._session, server) as probe:
                self.until(probe.problem, watchable=False)

    def until(self, problem_now: Callable[[], str | None], *, watchable: bool = True) -> None:
        began = said = time.monotonic()
        while True:
            for view in self._views:
                view.update()
            self._refuse_hopeless()
            if not (problem := problem_now()):
                return
            now = time.monotonic()
            if now - began > self._settings.start_timeout:
                log = ""
                with contextlib.suppress(ApiError):
                    log = "".join(text for _, text in self.pods.logs())
                raise SetupError(
                    f"after {self._settings.start_timeout:g} s (`startTimeout`), {problem}."
                    + (f" Its last log lines:\n{last_lines(log, 15)}" if log else "")
                )
            if now - said > _PROGRESS_SECONDS:
                said = now
                progress.say(f'waiting for system "{self._name}": {problem}')
                for view in [*self._views, *self.pods.views]:
                    view.refresh()
            self._session.journal.wait(self._has_news, 1 if watchable else _UNWATCHABLE_SECONDS)

    def _has_news(self) -> bool:
        return self.pods.has_news() or any(view.has_news() for view in self._views)

    def _job_problem(self) -> str | None:
        return next(filter(None, [job.problem() for job in self._jobs]), None)

    def _rollout_problem(self) -> str | None:
        for pod in self.pods.live:
            if not is_ready(pod):
                conditions = pod.get("status", {}).get("conditions") or []
                why = next(
                    (c["message"] for c in conditions if c.get("message")), "no reason given"
                )
                return f"{title_of(pod)} is not ready ({self._lack_of(pod) or why})"
        for wanted, view in zip(self.pods.workloads, self._views, strict=False):
            if not view.objects:
                return f"{title_of(wanted)} does not exist"
            if mismatches := rolled_out(_as_rolling(view.objects[0])):
                return f"{title_of(wanted)} has not rolled out: {mismatches[0].render()}"
        return None

    def _lease_problem(self, leases: View) -> str | None:
        if any(holds(pod, lease) for lease in leases.objects for pod in self.pods.live):
            return None
        return f'none of its pods holds the Lease "{leases.query.name}"'

    def _log_problem(self, text: str) -> str | None:
        if any(text in log for _, log in self.pods.logs()):
            return None
        return f'its log does not show "{text}"'

    def _refuse_hopeless(self) -> None:
        for pod in self.all_pods:
            for status in statuses_of(pod):
                waiting = status.get("state", {}).get("waiting", {})
                if (reason := waiting.get("reason")) in _HOPELESS:
                    raise SetupError(
                        f'container "{status["name"]}" of {title_of(pod)} cannot start ({reason}): '
                        f"{waiting.get('message', status['image'])}\n{_HOPELESS[reason]}".strip()
                    )
        self._refuse_lacking()
        if self._job_problem():  # until it has finished, the operator may lack what it prepares
            self._exits = {name_of(pod): exits_of(pod) for pod in self.pods.all}
        for pod in self.pods.live:
            # One exit may be a race with something else that is starting.
            if exits_of(pod) - self._exits.get(name_of(pod), 0) >= 2:
                raise SetupError(f"it keeps crashing. {self.pods.describe_exit(pod)}")
        for view in self._views:
            for obj in view.objects:
                for condition in obj.get("status", {}).get("conditions") or []:
                    if condition["type"] == "ReplicaFailure" and not _is_passing(condition):
                        raise SetupError(
                            f"{title_of(obj)} cannot make pods: {condition['message']}"
                        )

    def _refuse_lacking(self) -> None:
        """A Job or another pod may yet make what a pod lacks, so count from when they rest."""
        unready = [p for p in self.all_pods if not is_ready(p) and not _has_ended(p)]
        lacks = [self._lack_of(pod) for pod in unready]
        is_job_running = any(
            is_ready(p) and not is_simulated(p) for j in self._jobs for p in j.pods
        )
        if not lacks or not all(lacks) or is_job_running:
            self._last_busy = time.monotonic()
        elif time.monotonic() - self._last_busy > _LATE_SECONDS:
            raise SetupError(
                f"{title_of(unready[0])} cannot start: {lacks[0]}.\nAdd what it lacks to the "
                "system's manifests; for a Certificate's Secret, set `certificates: generate`."
            )

    def _lack_of(self, pod: Object) -> str | None:
        states = [status.get("state", {}) for status in statuses_of(pod)]
        if not states or any("running" in state for state in states):
            return None
        if ref := missing_for(self._session.api, pod):
            issued = (o["spec"].get("secretName") for o in self._objects if is_cert_manager(o))
            return None if ref.name in issued else f"it needs {ref}, which does not exist"
        for waiting in (state.get("waiting", {}) for state in states):
            if waiting.get("reason") == "CreateContainerConfigError":
                return str(waiting.get("message", waiting["reason"])).rstrip(".")
        return None


def holds(pod: Object, lease: Object) -> bool:
    """Leader election names a holder after its host, and a pod's host name is its name."""
    holder = lease.get("spec", {}).get("holderIdentity") or ""
    return bool(re.match(rf"{re.escape(name_of(pod))}(?![a-z0-9])", holder))


def _has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def _as_rolling(workload: Object) -> Object:
    """A system is stopped for every change, so its pods are new even with `OnDelete`."""
    return {**workload, "spec": {**workload["spec"], "updateStrategy": {"rollingUpdate": {}}}}


def _is_passing(failure: Object) -> bool:
    """A new namespace gets its default account a moment late."""
    return failure["status"] != "True" or 'serviceaccount "default" not found' in failure["message"]
