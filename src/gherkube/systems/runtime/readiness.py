"""Waits until a system is ready, and fails at once if it never can be."""

import contextlib
import re
import time
from collections.abc import Callable

from gherkube import progress
from gherkube.checks.rollout import rolled_out
from gherkube.checks.selectors import Selector
from gherkube.clusters.base import REAL_PODS, is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Ready, SystemSettings
from gherkube.errors import MissingRight, SetupError
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import EVENTS, LEASES
from gherkube.kube.objects import (
    Object,
    name_of,
    namespace_of,
    resource_version_of,
    title_of,
    uid_of,
)
from gherkube.kube.polling import poll
from gherkube.kube.rights import Right
from gherkube.kube.view import Query, View
from gherkube.kube.wait import wait_for
from gherkube.kube.workloads import exits_of, has_ended, host_names_of, is_ready, statuses_of
from gherkube.systems.manifests.kinds import is_cert_manager, is_job
from gherkube.systems.runtime import webhooks
from gherkube.systems.runtime.jobs import BarePod, Job
from gherkube.systems.runtime.missing_refs import missing_ref
from gherkube.systems.runtime.pods import Pods, belongs_to, log_tail, ref_of, view_of

_POLL_SECONDS = 0.05
_PROGRESS_SECONDS = 10
_LATE_SECONDS = 5
"""How long after the rest of the system a Secret, ConfigMap or claim may still arrive."""
_RETRY_SECONDS = 15
"""Long enough for a real kubelet's second try, which follows the first after 10 s."""
_PULL_FIX = "Give the image a `build` in gherkube.yaml, or name one that the cluster can pull."
_FATAL_REASONS = {
    "ErrImagePull": _PULL_FIX,
    "ImagePullBackOff": _PULL_FIX,
    "ErrImageNeverPull": _PULL_FIX,
    "InvalidImageName": "Fix the image's name in the manifest.",
    "CreateContainerError": "",
    "RunContainerError": "Check the container's command.",
}
_REFUSED = re.compile(r'(is forbidden|is invalid|denied the request)(?!.*"default" not found)')
_NEVER_RETRIED = ("ErrImageNeverPull", "InvalidImageName")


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
        self._began = self._last_busy = self._events_read = time.monotonic()
        self._stuck_since: dict[tuple[str, str], float] = {}
        self._has_real_pods = REAL_PODS in session.cluster.capabilities

    @property
    def all_pods(self) -> list[Object]:
        """The pods of the workloads and of the Jobs."""
        return [*self._pods.live, *(pod for job in self._jobs for pod in job.pods)]

    def wait_for_rollout(self) -> None:
        """Return once its Jobs have finished and its workloads have rolled out."""
        self._until(lambda: self._job_problem() or self._rollout_problem())

    def wait_for_hook(self, manifest: Object) -> list[Object]:
        """Return once a Job or Pod has succeeded, or has simulated pods that wait to be ended."""
        hook = (
            Job(self._session, manifest) if is_job(manifest) else BarePod(self._session, manifest)
        )
        self._jobs.append(hook)
        self._views += hook.views
        self._until(hook.problem)
        return hook.simulated_pods

    def wait(self) -> None:
        """Return once the system is ready. Raises SetupError with the cause if it is not."""
        self.wait_for_rollout()
        if self._pods.hidden:
            return
        ready, servers = self._settings.ready, webhooks.servers_of(self._objects)
        for server in servers:
            self._require_real_pods(server)
        if self._pods.live and all(map(is_simulated, self._pods.live)):
            ready = Ready()  # they will never log or lead
        if ready.lease:
            everywhere = self._session.api.rights.allow(*Right.on(LEASES, None, "list", "watch"))
            where = None if everywhere else next(map(namespace_of, self._pods.workloads), None)
            leases = View(self._session.journal, Query(LEASES, where, ready.lease))
            self._views.append(leases)
            self._until(lambda: self._lease_problem(leases))
        if ready.log:
            self._until(lambda: self._log_problem(ready.log or ""), watchable=False)
        for server in servers if webhooks.may_probe(self._session) else ():
            with webhooks.Probe(self._session, server) as probe:
                self._until(probe.problem, watchable=False)

    def _require_real_pods(self, server: webhooks.Server) -> None:
        services = self._session.api.discovery.resolve("services")
        service = self._session.api.get(Ref(services, server.namespace, server.name)) or {}
        if not (labels := service.get("spec", {}).get("selector")):
            return
        near = (pod for pod in self._pods.live if namespace_of(pod) == server.namespace)
        pods = list(filter(Selector.of(labels).matches, near))
        if pods and all(map(is_simulated, pods)):
            raise SetupError(
                f'the pods behind Service "{server.name}" are only simulated, so they will never '
                f"answer the webhook of {title_of(server.caller)}. Give their image a `command` in "
                "gherkube.yaml, `skip` or `patch` that object, or use `--cluster kind`."
            )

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
            with contextlib.suppress(ApiError, MissingRight):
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
        self._raise_if_container_stuck()
        self._raise_if_ref_missing()
        self._raise_if_pods_refused()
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

    def _raise_if_container_stuck(self) -> None:
        """Fail for a container that cannot start, once the kubelet has had time to try again."""
        now, before, self._stuck_since = time.monotonic(), self._stuck_since, {}
        patience = _RETRY_SECONDS if self._has_real_pods else _LATE_SECONDS
        for pod in self.all_pods:
            for status in statuses_of(pod):
                waiting = status.get("state", {}).get("waiting", {})
                if (reason := waiting.get("reason")) not in _FATAL_REASONS:
                    continue
                key = uid_of(pod), status["name"]
                since = self._stuck_since[key] = before.get(key, now)
                is_out_of_time = now - self._began >= self._settings.start_timeout
                if reason in _NEVER_RETRIED or now - since >= patience or is_out_of_time:
                    cause = waiting.get("message", status["image"])
                    raise SetupError(
                        f'container "{status["name"]}" of {title_of(pod)} cannot start ({reason}): '
                        f"{cause}\n{_FATAL_REASONS[reason]}".strip()
                    )

    def _raise_if_pods_refused(self) -> None:
        """Fail for a Job, StatefulSet or DaemonSet whose pods are refused. Only Events say so."""
        if time.monotonic() - self._events_read < _LATE_SECONDS:
            return
        self._events_read = time.monotonic()
        empty = [obj for job in self._jobs if not job.pods for obj in job.objects]
        for wanted, view in zip(self._pods.workloads, self._views, strict=False):
            if not any(belongs_to(pod, wanted) for pod in self._pods.all):
                empty += view.objects
        for obj in empty:
            if not self._session.api.rights.allow(*Right.on(EVENTS, namespace_of(obj), "list")):
                continue
            events = self._session.api.list(EVENTS, namespace_of(obj)).items
            own = [event for event in events if event["involvedObject"].get("uid") == uid_of(obj)]
            last = max(own, key=resource_version_of, default={})
            if last.get("reason") == "FailedCreate" and _REFUSED.search(last.get("message", "")):
                raise SetupError(f"{title_of(obj)} cannot make pods: {last['message']}")

    def _raise_if_ref_missing(self) -> None:
        """Fail for a missing Secret, ConfigMap or claim, once no Job or pod could create it."""
        unready = [p for p in self.all_pods if not is_ready(p) and not has_ended(p)]
        missing = [self._config_problem(pod) for pod in unready]
        job_pods = (pod for job in self._jobs for pod in job.pods)
        is_job_running = any(is_ready(pod) and not is_simulated(pod) for pod in job_pods)
        if not missing or not all(missing) or is_job_running:
            self._last_busy = time.monotonic()
        elif time.monotonic() - self._last_busy > _LATE_SECONDS:
            is_secret = "Secret" in str(missing[0])
            fix = "; for a Certificate's Secret, set `certificates: generate`" if is_secret else ""
            raise SetupError(
                f"{title_of(unready[0])} cannot start: {missing[0]}.\nAdd what it lacks to the "
                f"system's manifests{fix}."
            )

    def _config_problem(self, pod: Object) -> str | None:
        states = [status.get("state", {}) for status in statuses_of(pod)]
        if any("running" in state for state in states):
            return None
        ref = missing_ref(self._session.api, pod)
        # Before it has a node, a pod has no container statuses, and waits only for its claims.
        if ref and (states or ref.kind.name == "PersistentVolumeClaim"):
            return None if self._is_being_issued(ref) else f"it needs {ref}, which does not exist"
        for waiting in (state.get("waiting", {}) for state in states):
            if waiting.get("reason") == "CreateContainerConfigError":
                return str(waiting.get("message", waiting["reason"])).rstrip(".")
        return None

    def _is_being_issued(self, secret: Ref) -> bool:
        """Whether cert-manager will make a Secret. A simulated one writes no status."""
        return any(
            self._has_real_pods
            or (self._session.api.get(ref_of(self._session, obj)) or {}).get("status")
            for obj in filter(is_cert_manager, self._objects)
            if (obj.get("spec") or {}).get("secretName") == secret.name
        )


def holds_lease(pod: Object, lease: Object) -> bool:
    """Whether a pod holds a Lease. Leader election names the holder after the pod's host name."""
    holder = lease.get("spec", {}).get("holderIdentity") or ""
    return any(re.match(rf"{re.escape(name)}(?![a-z0-9])", holder) for name in host_names_of(pod))


def _as_rolling(workload: Object) -> Object:
    """Ignore `OnDelete`: a system is stopped for every change, so its pods are new anyway."""
    return {**workload, "spec": {**workload["spec"], "updateStrategy": {"rollingUpdate": {}}}}


def _is_transient(failure: Object) -> bool:
    """Whether a ReplicaFailure will clear: a new namespace gets its default account late."""
    return failure["status"] != "True" or 'serviceaccount "default" not found' in failure["message"]
