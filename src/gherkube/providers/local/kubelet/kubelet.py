"""Binds every pod to the one node, then simulates it or really runs it."""

import itertools
import logging
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from gherkube.errors import GherkubeError
from gherkube.kube.api import Api
from gherkube.kube.client import Client
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, uid_of
from gherkube.kube.workloads import has_ended
from gherkube.providers.local.control_plane.credentials import NODE, Credentials
from gherkube.providers.local.kubelet import status
from gherkube.providers.local.kubelet.diversions import Diversions
from gherkube.providers.local.kubelet.env_vars import capacity
from gherkube.providers.local.kubelet.informer import Informer
from gherkube.providers.local.kubelet.node import Node
from gherkube.providers.local.kubelet.real_pod import RealPod, host_images_of
from gherkube.providers.local.kubelet.services import Services
from gherkube.providers.local.kubelet.simulated_pod import SimulatedPod
from gherkube.providers.local.kubelet.steering import Steering
from gherkube.providers.local.kubelet.storage import Storage
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.linux.network import HOST_IP, UNREACHABLE_PODS

_WORKERS = 8
_RETRY_SECONDS = 1.0
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class Kubelet:
    """The scheduler and kubelet of the node."""

    def __init__(
        self, client: Client, credentials: Credentials, layout: Layout, children: Children
    ) -> None:
        self._client = client
        self._services = Services(client, layout, credentials.port)
        self.routes = self._services.routes
        self._api, self._storage = Api(client), Storage(client, layout)
        steering = Steering(self._api)
        diversions = Diversions(layout, self.routes, credentials.port)
        self._node = Node(
            client, credentials, layout, children, self._services, diversions, steering
        )
        self._pods: dict[str, SimulatedPod | RealPod] = {}
        self._numbers = itertools.count()
        self._workers = ThreadPoolExecutor(_WORKERS)
        self._lock = threading.Lock()
        # The newest unhandled version of each pod that a worker is busy with.
        self._pending: dict[str, tuple[Object, bool] | None] = {}

    def start(self) -> None:
        self._services.start(self._serve)
        Informer(self._client, "/api/v1/pods", self._changed)
        self._register_node()
        self._storage.start()

    def steer(self, uid: str, namespace: str | None, how: str | None) -> None:
        """Tell the pods of an object what to do, and return once their statuses show it."""
        for each in self._pods_in(namespace) if how else ():
            is_real = isinstance(each, RealPod) and not has_ended(each.pod)
            if is_real and uid in self._api.lineage(each.pod):
                raise GherkubeError(
                    f'Pod "{name_of(each.pod)}" really runs, so it cannot be steered. Only one '
                    "whose images have no `command` is simulated."
                )
        self._node.steering.set(uid, namespace, how)
        for each in self._pods_in(namespace):
            if isinstance(each, SimulatedPod):
                each.report()

    def dial(self, uid: str, port: int) -> socket.socket:
        """Connect to a port of a pod that really runs."""
        pod = self._pods.get(uid)
        if not isinstance(pod, RealPod):
            raise GherkubeError(f"it is {'simulated' if pod else 'gone'}, so nothing listens there")
        return pod.dial(port)

    def _serve(self, connection: socket.socket) -> None:
        from gherkube.providers.local.kubelet.server.connection import serve

        serve(connection, self._node, self._find_pod)

    def _find_pod(self, namespace: str, name: str) -> SimulatedPod | RealPod | None:
        return next((each for each in self._pods_in(namespace) if name_of(each.pod) == name), None)

    def _pods_in(self, namespace: str | None) -> list[SimulatedPod | RealPod]:
        pods = list(self._pods.values())
        return [each for each in pods if namespace in (None, namespace_of(each.pod))]

    def kill(self, uid: str) -> None:
        """Send SIGKILL to a pod's running containers. Returns once its status shows that."""
        if isinstance(pod := self._pods.get(uid), RealPod):
            pod.kill()

    def _changed(self, pod: Object, gone: bool) -> None:
        uid = uid_of(pod)
        with self._lock:
            if uid not in self._pending:
                self._workers.submit(self._sync, uid)
            self._pending[uid] = pod, gone

    def _sync(self, uid: str) -> None:
        while True:
            with self._lock:
                change = self._pending[uid]
                if change is None:
                    del self._pending[uid]
                    return
                self._pending[uid] = None
            try:
                self._handle(*change)
            except GherkubeError as error:
                logging.warning("Pod %s: %s", status.path_of(change[0]), error)
                threading.Timer(_RETRY_SECONDS, self._retry, [change[0]]).start()
            except Exception:
                logging.exception("Pod %s", status.path_of(change[0]))

    def _retry(self, pod: Object) -> None:
        reply = self._client.request("GET", status.path_of(pod), tolerate=(404,))
        if reply.status != 404 and uid_of(present := reply.json()) == uid_of(pod):
            self._changed(present, False)

    def _handle(self, pod: Object, gone: bool) -> None:
        uid = uid_of(pod)
        if gone:
            if known := self._pods.pop(uid, None):
                known.forget()
        elif uid in self._pods or self._admit(pod):
            self._pods[uid].update(pod)

    def _admit(self, pod: Object) -> bool:
        spec = pod["spec"]
        if spec.get("schedulingGates") or spec.get("nodeName", NODE) != NODE:
            return False
        if "nodeName" not in spec:
            binding = {
                "metadata": {key: pod["metadata"][key] for key in ("name", "uid")},
                "target": {"kind": "Node", "name": NODE},
            }
            path = f"{status.path_of(pod)}/binding"
            if self._client.request("POST", path, body=binding, tolerate=(404, 409)).status >= 400:
                return False  # it has changed, and the watch will say how
        high, low = divmod(next(self._numbers) % (256 * 250), 250)
        host = f"{high}.{low + 2}"
        if not is_terminating(pod) and (images := host_images_of(self._node.layout, pod)):
            self._pods[uid_of(pod)] = RealPod(self._node, pod, images, host)
        else:
            self._pods[uid_of(pod)] = SimulatedPod(
                self._node, pod, UNREACHABLE_PODS + host, self._retry
            )
        return True

    def _register_node(self) -> None:
        machine = os.uname().machine
        architecture = _ARCHITECTURES.get(machine, machine)
        labels = {"hostname": NODE, "os": "linux", "arch": architecture}
        ready = {"type": "Ready", "status": "True", "reason": "KubeletReady"}
        node = {
            "metadata": {
                "name": NODE,
                "labels": {f"kubernetes.io/{key}": value for key, value in labels.items()},
            },
            "status": {
                "capacity": capacity(),
                "allocatable": capacity(),
                "addresses": [
                    {"type": "InternalIP", "address": HOST_IP},
                    {"type": "Hostname", "address": NODE},
                ],
                "conditions": [{**ready, "lastTransitionTime": status.now()}],
                "nodeInfo": {
                    "architecture": architecture,
                    "operatingSystem": "linux",
                    "kubeletVersion": self._client.request("GET", "/version").json()["gitVersion"],
                },
            },
        }
        self._client.request("POST", "/api/v1/nodes", body=node, tolerate=(409,))
        # Admission taints a new node as not ready, and no controller here would lift that.
        path, patch = f"/api/v1/nodes/{NODE}", {"spec": {"taints": None}}
        self._client.request("PATCH", path, body=patch, content_type=status.STRATEGIC_MERGE)
