"""Builds and writes a pod's status, as a kubelet does."""

import time
from collections.abc import Sequence

from gherkube.errors import SetupError
from gherkube.kube.client import Client
from gherkube.kube.objects import Object, uid_of
from gherkube.providers.local.linux.network import HOST_IP

SIMULATED = "simulated://"  # as in clusters.base, which is too heavy for the supervisor
PROCESS = "process://"
STRATEGIC_MERGE = "application/strategic-merge-patch+json"
PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
KILLED = "gherkube killed it, to cause a fault"
CREATING = "ContainerCreating"
CREATE_ERROR = "CreateContainerError"
"""The waiting reason of a container that will not start until the user fixes something."""


class CannotStart(SetupError):
    """A container has to wait; the message and reason go into its status."""

    def __init__(self, message: str, *, reason: str = CREATE_ERROR) -> None:
        super().__init__(message)
        self.reason = reason


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def path_of(pod: Object) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def all_containers_of(pod: Object) -> list[Object]:
    """Return a pod's init containers, then its other containers."""
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def runs_to_completion(pod: Object, container: Object) -> bool:
    """Whether it is an init container, and no sidecar."""
    return is_init(pod, container) and container.get("restartPolicy") != "Always"


def is_init(pod: Object, container: Object) -> bool:
    return any(each["name"] == container["name"] for each in pod["spec"].get("initContainers", []))


def container_status(container: Object, state: Object, **fields: object) -> Object:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "state": state,
        "ready": False,
        "started": "running" in state,
        "restartCount": 0,
        **fields,
    }


def simulated_status(
    pod: Object, container: Object, since: str, *, exit_code: int | None = None
) -> Object:
    """Build the status of a container that is marked Ready, or as ended, without running."""
    identity = f"{SIMULATED}{uid_of(pod)}/{container['name']}"
    state: Object = {"running": {"startedAt": since}}
    if exit_code is not None or runs_to_completion(pod, container):
        times = {"startedAt": since, "finishedAt": since if exit_code is None else now()}
        end = {"exitCode": exit_code or 0, "reason": "Error" if exit_code else "Completed"}
        state = {"terminated": {**end, **times, "containerID": identity}}
    return container_status(container, state, containerID=identity, ready=exit_code is None)


class StatusWriter:
    """Writes one pod's status. Not thread-safe."""

    def __init__(self, client: Client, ip: str) -> None:
        self.since = now()
        self._client, self.ip = client, ip
        self._conditions: dict[str, Object] = {}
        self.written: Object | None = None

    def report(
        self, pod: Object, phase: str, statuses: Sequence[Object], *, initialized: bool = True
    ) -> None:
        """Write the status if it has changed. `statuses` start with the init containers'."""
        inits = len(pod["spec"].get("initContainers", []))
        unready = [status["name"] for status in statuses if not status["ready"]]
        why: Object | None = None
        if phase in ("Succeeded", "Failed"):
            why = {"reason": "PodCompleted" if phase == "Succeeded" else "PodFailed"}
        elif unready:
            message = f"containers with unready status: [{' '.join(unready)}]"
            why = {"reason": "ContainersNotReady", "message": message}
        gates = {"reason": "ReadinessGatesNotReady"} if unmet_readiness_gates(pod) else None
        uninitialized = None if initialized else {"reason": "ContainersNotInitialized"}
        status = {
            "phase": phase,
            "startTime": self.since,
            "hostIP": HOST_IP,
            "hostIPs": [{"ip": HOST_IP}],
            "podIP": self.ip,
            "podIPs": [{"ip": self.ip}, {"$patch": "replace"}],
            "conditions": [
                self._condition("PodScheduled", None),
                self._condition("Initialized", uninitialized),
                self._condition("ContainersReady", why),
                self._condition("Ready", why or gates),
            ],
            "initContainerStatuses": list(statuses[:inits]),
            "containerStatuses": list(statuses[inits:]),
        }
        if status != self.written:
            # The uid keeps the write off a later pod of the same name.
            patch = {"metadata": {"uid": uid_of(pod)}, "status": status}
            path = f"{path_of(pod)}/status"
            self._client.request(
                "PATCH", path, body=patch, content_type=STRATEGIC_MERGE, tolerate=(404, 409, 422)
            )
            self.written = status

    def _condition(self, kind: str, why_not: Object | None) -> Object:
        status = "False" if why_not else "True"
        before = self._conditions.get(kind, {})
        since = before["lastTransitionTime"] if before.get("status") == status else now()
        condition = {"type": kind, "status": status, "lastTransitionTime": since}
        self._conditions[kind] = {**condition, "reason": None, "message": None, **(why_not or {})}
        return self._conditions[kind]


def unmet_readiness_gates(pod: Object) -> set[str]:
    conditions = pod.get("status", {}).get("conditions", [])
    gates = {gate["conditionType"] for gate in pod["spec"].get("readinessGates", [])}
    return gates - {each["type"] for each in conditions if each["status"] == "True"}


def remove(client: Client, pod: Object) -> None:
    """Confirm that a terminating pod has stopped."""
    options = {"gracePeriodSeconds": 0, "preconditions": {"uid": uid_of(pod)}}
    client.request("DELETE", path_of(pod), body=options, tolerate=(404, 409))
