"""Reads workloads, their pods and their image references."""

import re
from collections.abc import Iterator

from gherkube.kube.objects import Object, name_of

WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet")
UNSANDBOXED = "unsandboxed://"
"""How the imageID starts of a local container that shares the host's name. That name follows."""


def is_workload(obj: Object) -> bool:
    return obj["kind"] in WORKLOAD_KINDS and obj["apiVersion"].startswith("apps/")


def pod_spec_of(obj: Object) -> Object:
    """The spec of a Pod, or of the pods that an object makes; empty if it makes none."""
    spec = obj.get("spec") or {}
    if obj["kind"] == "CronJob":
        spec = spec.get("jobTemplate", {}).get("spec", {})
    if obj["kind"] in (*WORKLOAD_KINDS, "Job", "CronJob"):
        spec = spec.get("template", {}).get("spec", {})
    elif obj["kind"] != "Pod":
        return {}
    return spec


def containers_of(obj: Object) -> list[Object]:
    """An object's containers, without init containers."""
    return pod_spec_of(obj).get("containers") or []


def images_of(obj: Object) -> list[str]:
    """The image of each container and init container."""
    containers = [*containers_of(obj), *(pod_spec_of(obj).get("initContainers") or [])]
    return [container.get("image", "") for container in containers]


def repository_of(reference: str) -> str:
    """The reference as it is written, without its tag and digest."""
    return re.sub(r"(:[^/:@]*)?(@.*)?$", "", reference, count=1)


def familiar_repository(reference: str) -> str:
    """The repository without Docker Hub's default prefixes: `docker.io/library/a:1` is `a`."""
    return repository_of(reference).removeprefix("docker.io/").removeprefix("library/")


def canonical_reference(reference: str) -> str:
    """The full name that a node uses: `a` is `docker.io/library/a:latest`. A digest beats a tag."""
    repository = repository_of(reference)
    _, at, digest = reference.partition("@")
    version = at + digest or reference.removeprefix(repository) or ":latest"
    registry, slash, path = repository.partition("/")
    if not slash or not ("." in registry or ":" in registry or registry == "localhost"):
        registry, path = "docker.io", repository
    if registry in ("docker.io", "index.docker.io"):
        registry, path = "docker.io", path if "/" in path else f"library/{path}"
    return f"{registry}/{path}{version}"


def statuses_of(pod: Object) -> Iterator[Object]:
    """The status of each init container and container."""
    status = pod.get("status", {})
    yield from status.get("initContainerStatuses") or []
    yield from status.get("containerStatuses") or []


def is_ready(pod: Object) -> bool:
    """Whether a pod or node has the condition Ready."""
    conditions = pod.get("status", {}).get("conditions") or []
    return any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


def has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def exits_of(pod: Object) -> int:
    """How many times the pod's containers have ended, apart from finished init containers."""
    status = pod.get("status", {})
    init = sum(c["restartCount"] for c in status.get("initContainerStatuses") or [])
    main = sum(c["restartCount"] + _is_down(c) for c in status.get("containerStatuses") or [])
    return int(init + main)


def exit_statuses_of(pod: Object) -> list[int]:
    """The last exit status of each container that has ended, apart from finished init ones."""
    status = pod.get("status", {})

    def last(containers: list[Object] | None) -> Iterator[int]:
        for container in containers or []:
            states = (container.get("state", {}), container.get("lastState", {}))
            yield from [s["terminated"]["exitCode"] for s in states if "terminated" in s][:1]

    failed_init = filter(None, last(status.get("initContainerStatuses")))
    return [*failed_init, *last(status.get("containerStatuses"))]


def is_between_runs(status: Object) -> bool:
    """Whether a container has ended and waits to be started again."""
    return "waiting" in status.get("state", {}) and bool(status.get("lastState"))


def _is_down(status: Object) -> bool:
    state = status.get("state", {})
    return "terminated" in state or state.get("waiting", {}).get("reason") == "CrashLoopBackOff"


def host_names_of(pod: Object) -> set[str]:
    """The names by which a pod's containers know their host."""
    images = (status.get("imageID", "") for status in statuses_of(pod))
    shared = {image.removeprefix(UNSANDBOXED) for image in images if image.startswith(UNSANDBOXED)}
    return {name_of(pod), *shared}
