"""Awaits a system's readiness, and gives up at once where it can never come."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

from gherkube import progress
from gherkube.checks.rollout import rolled_out
from gherkube.clusters.base import is_simulated
from gherkube.config.model import SystemSettings
from gherkube.errors import SetupError
from gherkube.kube.discovery import LEASES
from gherkube.kube.objects import Object, name_of, title_of
from gherkube.kube.view import Query, View
from gherkube.process import last_lines
from gherkube.systems import webhooks
from gherkube.systems.pods import Pods, ref_of
from gherkube.systems.site import Site
from gherkube.systems.workloads import exits_of, is_ready, statuses_of

_UNWATCHABLE_SECONDS = 0.05
_PROGRESS_SECONDS = 10
_PULL_MEND = "Give the image a `build` in gherkube.yaml, or name one that the cluster can pull."
_HOPELESS = {
    "ErrImagePull": _PULL_MEND,
    "ImagePullBackOff": _PULL_MEND,
    "ErrImageNeverPull": _PULL_MEND,
    "InvalidImageName": "Mend the image's name in the manifest.",
    "CreateContainerConfigError": "Add what it lacks to the system's manifests.",
    "CreateContainerError": "",
    "RunContainerError": "Check the container's command.",
}


class Readiness:
    def __init__(self, site: Site, name: str, objects: list[Object]) -> None:
        self._site = site
        self._name = name
        self._settings: SystemSettings = site.config.systems[name]
        self._objects = objects
        self.pods = Pods(site, objects)
        self._views = [View(site.journal, Query.of(ref_of(site, w))) for w in self.pods.workloads]
        self._exits = {name_of(pod): exits_of(pod) for pod in self.pods.all}

    def wait(self) -> None:
        self.until(self._rollout_problem)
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
            leases = View(self._site.journal, Query(LEASES, name=ready.lease))
            self._views.append(leases)
            self.until(lambda: self._lease_problem(leases))
        if ready.log:
            self.until(lambda: self._log_problem(ready.log or ""), watchable=False)
        with contextlib.ExitStack() as stack:
            for server in servers:
                probe = stack.enter_context(
                    webhooks.probing(self._site.api, server, self._site.run)
                )
                self.until(probe, watchable=False)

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
            self._site.journal.wait(self._has_news, 1 if watchable else _UNWATCHABLE_SECONDS)

    def _has_news(self) -> bool:
        return self.pods.has_news() or any(view.has_news() for view in self._views)

    def _rollout_problem(self) -> str | None:
        for pod in self.pods.live:
            if not is_ready(pod):
                conditions = pod.get("status", {}).get("conditions") or []
                why = next(
                    (c["message"] for c in conditions if c.get("message")), "no reason given"
                )
                return f"{title_of(pod)} is not ready ({why})"
        for wanted, view in zip(self.pods.workloads, self._views, strict=False):
            if not view.objects:
                return f"{title_of(wanted)} does not exist"
            if mismatches := rolled_out(view.objects[0]):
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
        for pod in self.pods.live:
            for status in statuses_of(pod):
                waiting = status.get("state", {}).get("waiting", {})
                if (reason := waiting.get("reason")) in _HOPELESS:
                    raise SetupError(
                        f'container "{status["name"]}" of {title_of(pod)} cannot start ({reason}): '
                        f"{waiting.get('message', status['image'])}\n{_HOPELESS[reason]}".strip()
                    )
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


def holds(pod: Object, lease: Object) -> bool:
    """Leader election names a holder after its host, and a pod's host name is its name."""
    return str(lease.get("spec", {}).get("holderIdentity") or "").startswith(name_of(pod))


def _is_passing(failure: Object) -> bool:
    """A new namespace gets its default account a moment late."""
    return failure["status"] != "True" or 'serviceaccount "default" not found' in failure["message"]
