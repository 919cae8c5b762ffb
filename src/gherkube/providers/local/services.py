"""Plays kube-proxy and DNS: leads the API server and private pods to the pods behind Services."""

from __future__ import annotations

import contextlib
import itertools
import socket
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.providers.local import control
from gherkube.providers.local.api import Api, Follower
from gherkube.providers.local.control_plane import EGRESS_SOCKET
from gherkube.providers.local.credentials import API_SERVICE_IP
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.network import Address, HostNetwork, PrivateNetwork, connect, splice
from gherkube.providers.local.status import HOST_IP, PROBES, containers_of


class Member(Protocol):
    """A pod that really runs."""

    pod: Object
    network: HostNetwork
    hosts_file: Path

    @property
    def is_ready(self) -> bool: ...


class Services:
    def __init__(self, api: Api, layout: Layout, api_port: int) -> None:
        self._api, self._layout, self._api_address = api, layout, (HOST_IP, api_port)
        self._lock = threading.RLock()
        self._services: dict[str, Object] = {}
        self._members: list[Member] = []
        self._turns = itertools.count()

    def start(self) -> None:
        Follower(self._api, "/api/v1/services", self.note)
        egress = control.listen(self._layout.plane / EGRESS_SOCKET)
        control.in_background(control.accept_each, egress, self._tunnel)

    def selects(self, pod: Object) -> bool:
        # Asked of the server: the watch of Services is not ordered against that of pods.
        listed = self._api.get(f"/api/v1/namespaces/{namespace_of(pod)}/services")["items"]
        return any(_selects(service, pod) for service in listed)

    def join(self, member: Member) -> None:
        with self._lock:
            self._members.append(member)
            self.refresh()

    def leave(self, member: Member) -> None:
        with self._lock:
            if member in self._members:
                self._members.remove(member)
                self.refresh()

    def refresh(self) -> None:
        with self._lock:
            for member in self._members:
                if isinstance(member.network, PrivateNetwork):
                    singly = [] if member.network.redirects else self._free_addresses(member.pod)
                    with contextlib.suppress(OSError):
                        member.network.forward([self._api_address, *singly])
                    _rewrite(member.hosts_file, "".join(self._hosts(member)))

    def dial(self, address: Address) -> socket.socket:
        """Connect to the pod at, or a ready one behind, an address; or raise OSError."""
        if address in (self._api_address, (API_SERVICE_IP, 443)):
            return connect(socket.socket(), self._api_address)
        with self._lock:
            found = [
                (service, port)
                for service in self._services.values()
                for port in _ports(service)
                if (service["spec"].get("clusterIP"), port["port"]) == address
            ]
            members = list(self._members)
        if not found:
            for member in members:
                if member.network.ip == address[0]:
                    return member.network.dial(address[1])
            raise ConnectionRefusedError("no Service or running pod has this address")
        service, port = found[0]
        takes_unready = service["spec"].get("publishNotReadyAddresses")
        targets = [
            (member, number)
            for member in members
            if _selects(service, member.pod) and (member.is_ready or takes_unready)
            if (number := port_number(port["targetPort"], containers_of(member.pod)))
        ]
        if not targets:
            raise ConnectionRefusedError(
                f'no endpoints available for service "{name_of(service)}": no pod behind it is '
                "ready and really runs (a pod is simulated unless its image has a command)"
            )
        member, number = targets[next(self._turns) % len(targets)]
        return member.network.dial(number)

    def note(self, service: Object, gone: bool) -> None:
        with self._lock:
            if gone:
                self._services.pop(uid_of(service), None)
            else:
                self._services[uid_of(service)] = service
            self.refresh()

    def _free_addresses(self, pod: Object) -> list[Address]:
        """A listener of ours would keep the pod from binding that port on all addresses."""
        addresses = [(API_SERVICE_IP, 443)]
        for service in self._services.values():
            if (ip := _cluster_ip(service)) and self._is_backed(service):
                addresses += [(ip, port["port"]) for port in _ports(service)]
        own = self._own_ports(pod)
        return [address for address in addresses if address[1] not in own]

    def _is_backed(self, service: Object) -> bool:
        return any(_selects(service, member.pod) for member in self._members)

    def _own_ports(self, pod: Object) -> set[int | None]:
        selecting = (each for each in self._services.values() if _selects(each, pod))
        targets = [port["targetPort"] for service in selecting for port in _ports(service)]
        return {port_number(port, containers_of(pod)) for port in (*declared_ports(pod), *targets)}

    def _hosts(self, member: Member) -> Iterator[str]:
        yield f"{HOST_IP} localhost\n::1 localhost\n{member.network.ip} {name_of(member.pod)}\n"
        for service in self._services.values():
            ip, name, namespace = _cluster_ip(service), name_of(service), namespace_of(service)
            if ip:
                names = [f"{name}.{namespace}{end}" for end in (".svc.cluster.local", ".svc", "")]
                names += [name] if namespace == namespace_of(member.pod) else []
                yield f"{ip} {' '.join(names)}\n"

    def _tunnel(self, near: socket.socket) -> None:
        """Serve one HTTP CONNECT of the API server, which calls webhooks this way."""
        with near, contextlib.suppress(OSError):
            request = b""
            while not request.endswith(b"\r\n\r\n"):
                if not (data := near.recv(4096)):
                    return
                request += data
            try:
                host, _, port = request.decode().split()[1].rpartition(":")
                if host in (HOST_IP, "localhost"):  # an ExternalName Service
                    far = connect(socket.socket(), (HOST_IP, int(port)))
                else:
                    far = self.dial((host, int(port)))
            except (OSError, ValueError, IndexError) as error:
                near.sendall(f"HTTP/1.1 503 {error}\r\nContent-Length: 0\r\n\r\n".encode())
                return
            with far:
                near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                splice(near, far)


def declared_ports(pod: Object) -> Iterator[int | str]:
    for container in containers_of(pod):
        yield from (port["containerPort"] for port in container.get("ports", []))
        for probe in (container.get(kind, {}) for kind in PROBES):
            yield from (
                probe[way]["port"] for way in ("httpGet", "tcpSocket", "grpc") if way in probe
            )


def port_number(port: int | str, containers: Iterable[Object]) -> int | None:
    if isinstance(port, int):
        return port
    declared = (each for container in containers for each in container.get("ports", []))
    return next((each["containerPort"] for each in declared if each.get("name") == port), None)


def _selects(service: Object, pod: Object) -> bool:
    selector, labels = service["spec"].get("selector"), pod["metadata"].get("labels", {})
    return bool(
        selector
        and namespace_of(service) == namespace_of(pod)
        and selector.items() <= labels.items()
    )


def _ports(service: Object) -> list[Object]:
    return [port for port in service["spec"].get("ports", []) if port["protocol"] == "TCP"]


def _cluster_ip(service: Object) -> str | None:
    ip: str | None = service["spec"].get("clusterIP")
    return None if ip == "None" else ip


def _rewrite(file: Path, text: str) -> None:
    """In place, since the file is mounted, and without a moment at which it is empty."""
    file.touch()
    with file.open("r+") as opened:
        if opened.read() != text:
            opened.seek(0)
            opened.write(text)
            opened.truncate()
