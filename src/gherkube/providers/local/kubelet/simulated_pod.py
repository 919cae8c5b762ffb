"""Writes the status of a pod of which nothing runs."""

import threading
from collections import defaultdict
from collections.abc import Callable

from gherkube.kube.objects import Object, is_terminating
from gherkube.kube.workloads import has_ended
from gherkube.providers.local.image_records import simulation_of
from gherkube.providers.local.kubelet import status
from gherkube.providers.local.kubelet.node import Node
from gherkube.providers.local.kubelet.simulated_container import SimulatedContainer
from gherkube.providers.local.kubelet.steering import Told


class SimulatedPod:
    """A pod that is Ready without running, unless its image's `simulate` or a step says otherwise.

    Each status is written once, so a test may change it.
    """

    def __init__(self, node: Node, pod: Object, ip: str, resync: Callable[[Object], None]) -> None:
        self.pod = pod
        self._node = node
        self._resync = resync
        self._status_writer = writer = status.StatusWriter(node.client, ip)
        self._containers: dict[str, SimulatedContainer] = defaultdict(
            lambda: SimulatedContainer(writer.since)
        )
        self._reported: object = None
        self._told: Told | None = None
        self._has_ended = self._removed = False
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def update(self, pod: Object) -> None:
        with self._lock:
            self.pod = pod
            self._has_ended |= has_ended(pod)
            if not is_terminating(pod):
                self.report()
            elif not self._removed:
                is_running = pod["status"].get("phase") == "Running" and not self._has_ended
                if pod["metadata"].get("finalizers") and is_running:  # a Job's waits for this
                    ended = [self._ended(each) for each in status.all_containers_of(pod)]
                    self._status_writer.report(pod, "Failed", ended)
                status.remove(self._node.client, pod)
                self._removed = True

    def report(self) -> None:
        """Write the status that the pod should have now."""
        with self._lock:
            self.forget()
            if self._has_ended or is_terminating(self.pod):
                return
            before, self._told = self._told, self._node.steering.of(self.pod)
            if self._told and self._told is not before:  # a test may have changed the status
                self._reported = self._status_writer.written = None
            phase, statuses, initialized = self._outcome()
            if due := [c.changes_in for c in self._containers.values() if c.changes_in is not None]:
                self._timer = threading.Timer(min(due), self._resync, [self.pod])
                self._timer.daemon = True
                self._timer.start()
            if (inputs := (statuses, status.unmet_readiness_gates(self.pod))) != self._reported:
                self._status_writer.report(self.pod, phase, statuses, initialized=initialized)
                self._reported, self._has_ended = inputs, phase in ("Succeeded", "Failed")

    def forget(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _outcome(self) -> tuple[str, list[Object], bool]:
        """Return the pod's phase, its containers' statuses, and whether it is initialized."""
        pod, statuses, codes = self.pod, [], []
        specs, steered = status.all_containers_of(pod), self._told and self._told.how
        for spec in specs:
            how = simulation_of(self._node.layout, spec["image"])
            if steered:
                how = None if status.is_init(pod, spec) else steered
            statuses.append(shown := self._containers[spec["name"]].status(pod, spec, how))
            end = shown["state"].get("terminated")
            if not status.runs_to_completion(pod, spec):
                codes += [end["exitCode"]] if end else []
            elif how == "fail":
                waiting = {"waiting": {"reason": "PodInitializing"}}
                statuses += [status.container_status(s, waiting) for s in specs[len(statuses) :]]
                return "Failed" if end else "Pending", statuses, False
        if any("containerID" not in each for each in statuses):
            return "Pending", statuses, True
        if not codes or any("waiting" in each["state"] for each in statuses):
            return "Running", statuses, True
        # The others end with it, as they do beside a container that really runs.
        statuses = [
            self._ended(spec) if "running" in shown["state"] else shown
            for spec, shown in zip(specs, statuses, strict=True)
        ]
        return "Failed" if any(codes) else "Succeeded", statuses, True

    def _ended(self, spec: Object) -> Object:
        ended = status.simulated_status(self.pod, spec, self._status_writer.since, exit_code=0)
        return self._containers[spec["name"]].with_past(ended)
