"""Stands in for kube-proxy: connects the API server and pods to Services."""

import contextlib
import functools
import itertools
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

from gherkube.kube.client import Client
from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.providers.local import rpc
from gherkube.providers.local.control_plane.credentials import API_SERVICE_IP, NODE
from gherkube.providers.local.control_plane.flags import EGRESS_SOCKET
from gherkube.providers.local.kubelet.hosts import HEADLESS_LABEL, cluster_ip, write_hosts
from gherkube.providers.local.kubelet.informer import Informer
from gherkube.providers.local.kubelet.routes import Routes
from gherkube.providers.local.kubelet.status import PROBES, all_containers_of
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux import network
from gherkube.providers.local.linux.network import (
    HOST_IP,
    Address,
    HostGateway,
    HostNetwork,
    PrivateNetwork,
    SharedNetwork,
)
from gherkube.providers.local.threads import accept_each, in_background

_CONNECTED = b"HTTP/1.1 200 OK\r\n\r\n"
_SLICES = "/apis/discovery.k8s.io/v1/endpointslices"
_PROBES_WITH_PORT = ("httpGet", "tcpSocket", "grpc")
_FIRST_UNPRIVILEGED_PORT = 1024


class Backend(Protocol):
    """A pod that really runs."""

    pod: Object
    network: HostNetwork
    hosts_file: Path

    @property
    def is_ready(self) -> bool: ...

    def join_service(self) -> None: ...


class Services:
    """Tracks Services and the pods behind them, and routes connections."""

    def __init__(self, client: Client, layout: Layout, api_port: int) -> None:
        self._client, self._layout, self._api_address = client, layout, (HOST_IP, api_port)
        self._lock = threading.RLock()
        self._services: dict[str, Object] = {}
        self._headless: Informer | None = None
        self._slices: dict[str, Object] = {}
        self._backends: list[Backend] = []
        self._round_robin = itertools.count()
        self.routes = Routes(self.refresh)
        self._gateway = HostGateway(self.dial)

    def start(self, kubelet: Callable[[socket.socket], None]) -> None:
        """`kubelet` serves a connection of the API server to the node."""
        Informer(self._client, "/api/v1/services", self.update)
        egress = rpc.listen(self._layout.plane / EGRESS_SOCKET)
        in_background(accept_each, egress, functools.partial(self._tunnel, kubelet))

    def selects(self, pod: Object) -> bool:
        """Whether any Service selects a pod."""
        # Asked of the server: the watch of Services is not ordered against that of pods.
        reply = self._client.request("GET", f"/api/v1/namespaces/{namespace_of(pod)}/services")
        return any(_selects(service, pod) for service in reply.json()["items"])

    def add_backend(self, backend: Backend) -> None:
        with self._lock:
            self._backends.append(backend)
            self.refresh()

    def remove_backend(self, backend: Backend) -> None:
        with self._lock:
            if backend in self._backends:
                self._backends.remove(backend)
                self.refresh()

    def refresh(self) -> None:
        """Update each private pod's forwarded addresses and hosts file, and the host's."""
        with self._lock:
            self._gateway.forward(set(self._addresses_on_host()))
            for backend in self._backends:
                if isinstance(private := backend.network, PrivateNetwork):
                    forwarded = [] if private.redirects else self._free_addresses(backend.pod)
                    with contextlib.suppress(OSError):
                        private.forward([self._api_address, *self.routes.addresses, *forwarded])
                    names = self._services.values(), self._slices.values()
                    write_hosts(backend.hosts_file, backend.pod, private.ip, *names)
                elif any(_selects(service, backend.pod) for service in self._services.values()):
                    backend.join_service()

    def dial(self, address: Address) -> socket.socket:
        """Connect to the pod at, or a ready one behind, an address; or raise OSError."""
        if address in (self._api_address, (API_SERVICE_IP, 443)):
            return network.connect(socket.socket(), self._api_address)
        if address in self.routes.addresses:
            return network.connect(socket.socket(), address)
        with self._lock:
            found = [
                (service, port)
                for service in self._services.values()
                for port in _ports(service)
                if (service["spec"].get("clusterIP"), port["port"]) == address
            ]
            backends = list(self._backends)
        if not found:
            for backend in backends:
                if backend.network.ip == address[0]:
                    return backend.network.dial(address[1])
            raise ConnectionRefusedError("no Service or running pod has this address")
        service, port = found[0]
        takes_unready = service["spec"].get("publishNotReadyAddresses")
        targets = [
            (backend, number)
            for backend in backends
            if _selects(service, backend.pod) and (backend.is_ready or takes_unready)
            if (number := port_number(port["targetPort"], all_containers_of(backend.pod)))
        ]
        if not targets:
            raise ConnectionRefusedError(
                f'no endpoints available for service "{name_of(service)}": no pod behind it is '
                "ready and really runs (a pod is simulated unless its image has a command)"
            )
        backend, number = targets[next(self._round_robin) % len(targets)]
        return backend.network.dial(number)

    def update(self, service: Object, gone: bool) -> None:
        self._store(self._services, service, gone)
        if service["spec"].get("clusterIP") == "None" and not self._headless:
            changed = functools.partial(self._store, self._slices)
            self._headless = Informer(self._client, _SLICES, changed, labelSelector=HEADLESS_LABEL)

    def _store(self, known: dict[str, Object], obj: Object, gone: bool) -> None:
        with self._lock:
            if gone:
                known.pop(uid_of(obj), None)
            else:
                known[uid_of(obj)] = obj
            self.refresh()

    def _free_addresses(self, pod: Object) -> list[Address]:
        """Return the Service addresses to forward. One on a port of the pod's would block it."""
        addresses = [(API_SERVICE_IP, 443)]
        for service in self._services.values():
            if (ip := cluster_ip(service)) and self._is_backed(service):
                addresses += [(ip, port["port"]) for port in _ports(service)]
        own = self._own_ports(pod)
        return [address for address in addresses if address[1] not in own]

    def _addresses_on_host(self) -> Iterator[Address]:
        """Yield the Service addresses that lead to a port for which a free one stands."""
        shared = [
            (backend.pod, backend.network.ports)
            for backend in self._backends
            if isinstance(backend.network, SharedNetwork)
        ]
        for (pod, moved), service in itertools.product(shared, self._services.values()):
            if (ip := cluster_ip(service)) and _selects(service, pod):
                for port in _ports(service):
                    target = port_number(port["targetPort"], all_containers_of(pod))
                    # Only root could listen on a lower one, and a run must not depend on that.
                    if target in moved and port["port"] >= _FIRST_UNPRIVILEGED_PORT:
                        yield ip, port["port"]

    def _is_backed(self, service: Object) -> bool:
        return any(_selects(service, backend.pod) for backend in self._backends)

    def _own_ports(self, pod: Object) -> set[int | None]:
        selecting = (each for each in self._services.values() if _selects(each, pod))
        targets = [port["targetPort"] for service in selecting for port in _ports(service)]
        containers = all_containers_of(pod)
        return {port_number(port, containers) for port in (*declared_ports(pod), *targets)}

    def _tunnel(self, kubelet: Callable[[socket.socket], None], caller: socket.socket) -> None:
        """Serve one HTTP CONNECT of the API server, which calls webhooks and the node this way."""
        with caller, contextlib.suppress(OSError):
            request = b""
            while not request.endswith(b"\r\n\r\n"):
                if not (data := caller.recv(4096)):
                    return
                request += data
            if request.startswith(f"CONNECT {NODE}:".encode()):
                caller.sendall(_CONNECTED)
                kubelet(caller)
                return
            try:
                host, _, port = request.decode().split()[1].rpartition(":")
                if host in (HOST_IP, "localhost"):  # an ExternalName Service
                    upstream = network.connect(socket.socket(), (HOST_IP, int(port)))
                else:
                    upstream = self.dial((host, int(port)))
            except (OSError, ValueError, IndexError) as error:
                caller.sendall(f"HTTP/1.1 503 {error}\r\nContent-Length: 0\r\n\r\n".encode())
                return
            with upstream:
                caller.sendall(_CONNECTED)
                network.splice(caller, upstream)


def declared_ports(pod: Object) -> Iterator[int | str]:
    """Yield the ports that a pod's containers and probes name."""
    for container in all_containers_of(pod):
        yield from (port["containerPort"] for port in container.get("ports", []))
        for probe in (container.get(kind, {}) for kind in PROBES):
            yield from (probe[way]["port"] for way in _PROBES_WITH_PORT if way in probe)


def port_number(port: int | str, containers: Iterable[Object]) -> int | None:
    """Resolve a port's name to its number; None if no container declares it."""
    if isinstance(port, int):
        return port
    declared = (each for container in containers for each in container.get("ports", []))
    return next((each["containerPort"] for each in declared if each.get("name") == port), None)


def _selects(service: Object, pod: Object) -> bool:
    selector, labels = service["spec"].get("selector"), pod["metadata"].get("labels", {})
    is_beside = namespace_of(service) == namespace_of(pod)
    return bool(selector and is_beside and selector.items() <= labels.items())


def _ports(service: Object) -> list[Object]:
    return [port for port in service["spec"].get("ports", []) if port["protocol"] == "TCP"]
