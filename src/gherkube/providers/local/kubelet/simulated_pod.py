"""Writes the status of a pod of which nothing runs."""

import threading
import time
from collections.abc import Callable

from gherkube.kube.objects import Object, is_terminating
from gherkube.providers.local.image_records import simulation_of
from gherkube.providers.local.kubelet import status
from gherkube.providers.local.kubelet.node import Node


class SimulatedPod:
    """A pod that is Ready without running. Its status is written once, so a test may change it."""

    def __init__(self, node: Node, ip: str, resync: Callable[[Object], None]) -> None:
        self._node = node
        self._resync = resync
        self._status_writer = status.StatusWriter(node.client, ip)
        self._began = time.monotonic()
        self._reported: object = None
        self._removed = False
        self._timer: threading.Timer | None = None

    def update(self, pod: Object) -> None:
        if not is_terminating(pod):
            self._run(pod)
        elif not self._removed:
            if pod["metadata"].get("finalizers") and pod["status"].get("phase") == "Running":
                containers = status.all_containers_of(pod)
                ended = [self._status(pod, each, ended=True) for each in containers]
                self._status_writer.report(pod, "Failed", ended)  # a Job's finalizer waits for this
            status.remove(self._node.client, pod)
            self._removed = True

    def forget(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _run(self, pod: Object) -> None:
        statuses, delays, phase = [], [], "Running"
        for container in status.all_containers_of(pod):
            how = simulation_of(self._node.layout, container["image"])
            shown = self._status(pod, container)
            if how == "pull-error":
                shown, phase = _pull_error(container), "Pending"
            elif how == "probe-delay" and (left := self._delay_left(container)) > 0:
                shown["ready"] = False
                delays.append(left)
            statuses.append(shown)
        self.forget()
        if delays:
            self._timer = threading.Timer(min(delays), self._resync, [pod])
            self._timer.daemon = True
            self._timer.start()
        if (inputs := (statuses, status.unmet_readiness_gates(pod))) != self._reported:
            self._status_writer.report(pod, phase, statuses)
            self._reported = inputs

    def _status(self, pod: Object, container: Object, *, ended: bool = False) -> Object:
        return status.simulated_status(pod, container, self._status_writer.since, ended=ended)

    def _delay_left(self, container: Object) -> float:
        probes = (container.get(name, {}) for name in ("startupProbe", "readinessProbe"))
        delay: int = max(probe.get("initialDelaySeconds", 0) for probe in probes)
        return self._began + delay - time.monotonic()


def _pull_error(container: Object) -> Object:
    message = f'Back-off pulling image "{container["image"]}", which has `simulate: pull-error`'
    waiting = {"reason": "ImagePullBackOff", "message": message}
    return status.container_status(container, {"waiting": waiting})
