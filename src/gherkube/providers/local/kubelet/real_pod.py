"""Runs a pod of which at least one container has a command on the host."""

import logging
import socket
import threading
from collections.abc import Callable, Iterable

from gherkube.errors import GherkubeError
from gherkube.kube.objects import Object, is_terminating, uid_of
from gherkube.providers.local.image_records import HostImage, find_image
from gherkube.providers.local.kubelet import status
from gherkube.providers.local.kubelet.container import Container
from gherkube.providers.local.kubelet.node import Node, PodEnvironment
from gherkube.providers.local.kubelet.services import declared_ports
from gherkube.providers.local.kubelet.volumes import Volumes
from gherkube.providers.local.layout import Layout, remove_tree
from gherkube.providers.local.linux.network import (
    HOST_IP,
    PRIVATE_PODS,
    UNREACHABLE_PODS,
    HostNetwork,
    PrivateNetwork,
    SharedNetwork,
)
from gherkube.providers.local.threads import in_background

_FORCED_GRACE_SECONDS = 2.0  # what a kubelet gives a pod that was deleted by force


def host_images_of(layout: Layout, pod: Object) -> dict[str, HostImage]:
    """Return the pod's images that really run, by container name."""
    containers = status.all_containers_of(pod)
    found = {each["name"]: find_image(layout, each["image"]) for each in containers}
    return {name: image for name, image in found.items() if image}


class RealPod:
    """Runs the containers in a thread of its own, and writes the pod's status."""

    _environment: PodEnvironment  # set before the status writer

    def __init__(self, node: Node, pod: Object, images: dict[str, HostImage], host: str) -> None:
        """`host` is the second half of its address."""
        self._node, self.pod = node, pod
        self._directory = node.layout.pods / uid_of(pod)
        self.hosts_file = self._directory / "hosts"
        self.network = HostNetwork()
        self._images, self._host = images, host
        self.containers = {
            each["name"]: Container(node, pod, each, self._report)
            for each in status.all_containers_of(pod)
            if each["name"] in images
        }
        self._runners: dict[str, threading.Thread] = {}
        self._reached: set[str] = set()
        self._initialized = not pod["spec"].get("initContainers")
        self._ended = False
        self._problem: str | None = None
        self._status_writer: status.StatusWriter | None = None
        self._status_lock = threading.Lock()
        self._changed = threading.Condition()
        self._deleted = threading.Event()
        self._grace: float | None = None
        in_background(self._run)

    @property
    def is_ready(self) -> bool:
        return not is_terminating(self.pod) and all(each["ready"] for each in self._statuses())

    def dial(self, port: int) -> socket.socket:
        # On the host's network, someone else might answer in place of a pod that does not run.
        if not any("running" in each.status()["state"] for each in self.containers.values()):
            raise ConnectionRefusedError("none of its containers runs")
        return self.network.dial(port)

    def join_service(self) -> None:
        """On the host's network, take an address that can stand in a Service's endpoints."""
        if self._status_writer and self._status_writer.ip == HOST_IP:
            self._status_writer.ip = UNREACHABLE_PODS + self._host
            in_background(self._report)

    def kill(self) -> None:
        for has_ended in [container.kill() for container in self.containers.values()]:
            has_ended.wait(_FORCED_GRACE_SECONDS * 5)

    def update(self, pod: Object) -> None:
        before, self.pod = self.pod, pod
        if is_terminating(pod):
            self._delete(pod["metadata"].get("deletionGracePeriodSeconds") or _FORCED_GRACE_SECONDS)
        elif self._status_writer:
            self._environment.volumes.update(pod)
            if before["metadata"].get("labels") != pod["metadata"].get("labels"):
                self._node.services.refresh()
            if status.unmet_readiness_gates(before) != status.unmet_readiness_gates(pod):
                self._report()

    def forget(self) -> None:
        self._delete(_FORCED_GRACE_SECONDS)

    def _report(self) -> None:
        with self._changed:
            self._changed.notify_all()
        with self._status_lock:
            if self._status_writer:
                try:
                    self._status_writer.report(
                        self.pod, self._phase(), self._statuses(), initialized=self._initialized
                    )
                except GherkubeError as error:
                    logging.warning("No status for %s: %s", status.path_of(self.pod), error)
                    threading.Timer(1, self._report).start()

    def _delete(self, grace: float) -> None:
        if self._grace is None or grace < self._grace:
            self._grace = grace
            self._deleted.set()
            self._stop(self._without_sidecars(), grace)
            with self._changed:
                self._changed.notify_all()

    def _run(self) -> None:
        node = self._node
        try:
            self._directory.mkdir()
            self.network = self._make_network()
        except (OSError, GherkubeError) as error:
            self._problem = str(error)
        volumes = Volumes(node.client, node.layout, node.credentials.ca, self.pod, self.network.ip)
        self._environment = PodEnvironment(
            node, self._directory, self.hosts_file, self.network, volumes, lambda: self.pod
        )
        self._status_writer = status.StatusWriter(node.client, self.network.ip)
        try:
            if not self._problem:
                node.services.add_backend(self)
                self._run_containers()
        except Exception as error:
            logging.exception("Could not run %s", status.path_of(self.pod))
            self._problem = repr(error)
        node.services.remove_backend(self)
        self.network.close()
        volumes.close()
        self._report()
        self._deleted.wait()
        remove_tree(self._directory)
        self._ended = True
        self._report()
        status.remove(node.client, self.pod)

    def _make_network(self) -> HostNetwork:
        node, modes = self._node, {image.network for image in self._images.values()}
        if "private" in modes or (
            "host" not in modes
            and (any(declared_ports(self.pod)) or node.services.selects(self.pod))
        ):
            try:
                for image in self._images.values():
                    if not image.bwrap:
                        raise OSError(image.why_no_sandbox)
                return PrivateNetwork(node.children, PRIVATE_PODS + self._host, node.services.dial)
            except OSError as error:
                if "private" in modes:
                    raise OSError(
                        f"This machine allows no private network ({error}). Allow unprivileged "
                        "user namespaces, set the image's `network` to host, or use --cluster kind."
                    ) from error
                logging.warning("%s shares the host's network: %s", status.path_of(self.pod), error)
        elif all(image.bwrap for image in self._images.values()):
            return HostNetwork()
        fallbacks = (image.fallback for image in self._images.values())
        return SharedNetwork({int(port) for each in fallbacks for port in each.ports})

    def _run_containers(self) -> None:
        spec = self.pod["spec"]
        if all(self._initialize(each) for each in spec.get("initContainers", [])):
            self._initialized = True
            for each in spec["containers"]:
                self._start(each["name"], spec["restartPolicy"])
            self._report()
            if not any(each["name"] in self.containers for each in spec["containers"]):
                self._deleted.wait()  # only simulated containers are left, and they never end
        self._join(self._without_sidecars())
        self._stop(self.containers, self._grace or spec["terminationGracePeriodSeconds"])
        self._join(self.containers)
        self._ended = True

    def _initialize(self, spec: Object) -> bool:
        """Run an init container, or start a sidecar. Says whether the pod can go on."""
        container = self.containers.get(spec["name"])
        if status.runs_to_completion(self.pod, spec):
            never = self.pod["spec"]["restartPolicy"] == "Never"
            self._start(spec["name"], "Never" if never else "OnFailure")
            self._join([spec["name"]])
            return container is None or container.exit_code == 0
        self._start(spec["name"], "Always")
        self._await(lambda: container is None or container.status()["started"])
        return not self._deleted.is_set()

    def _await(self, is_done: Callable[[], bool]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: is_done() or self._deleted.is_set())

    def _start(self, name: str, policy: str) -> None:
        self._reached.add(name)
        if container := self.containers.get(name):
            self._runners[name] = in_background(container.keep_running, self._environment, policy)

    def _stop(self, names: Iterable[str], grace: float) -> None:
        for name in names:
            self.containers[name].stop(grace)

    def _join(self, names: Iterable[str]) -> None:
        for name in names:
            if runner := self._runners.get(name):
                runner.join()

    def _without_sidecars(self) -> list[str]:
        return [
            name
            for name, container in self.containers.items()
            if not status.is_init(self.pod, container.spec)
            or status.runs_to_completion(self.pod, container.spec)
        ]

    def _phase(self) -> str:
        codes = [self.containers[name].exit_code for name in self._without_sidecars()]
        if self._ended:
            return "Succeeded" if all(code == 0 for code in codes) else "Failed"
        have_run = all("containerID" in each for each in self._statuses())
        return "Running" if self._initialized and have_run else "Pending"

    def _statuses(self) -> list[Object]:
        return [self._status(each) for each in status.all_containers_of(self.pod)]

    def _status(self, spec: Object) -> Object:
        if self._problem:
            waiting = {"reason": status.CREATE_ERROR, "message": self._problem}
            return status.container_status(spec, {"waiting": waiting})
        if spec["name"] not in self._reached:
            reason = status.CREATING if self._initialized else "PodInitializing"
            return status.container_status(spec, {"waiting": {"reason": reason}})
        if container := self.containers.get(spec["name"]):
            return container.status()
        since = self._status_writer.since if self._status_writer else status.now()
        return status.simulated_status(self.pod, spec, since, exit_code=0 if self._ended else None)
