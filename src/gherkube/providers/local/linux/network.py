"""Gives a pod the host's network, or a namespace whose connections the supervisor forwards."""

import contextlib
import ctypes
import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.threads import accept_each, in_background

Address = tuple[str, int]

HOST_IP = "127.0.0.1"
# How pods' addresses start. The API server refuses endpoints on loopback.
PRIVATE_PODS = "198.19."
"""Reserved for tests, by RFC 2544."""
UNREACHABLE_PODS = "239.97."
"""Multicast, so that a connection fails at once and sends nothing off this machine."""

_CONNECT_SECONDS = 5.0
_REDIRECTED = ("*", 0)
_SO_ORIGINAL_DST = 80
_libc = ctypes.CDLL(None, use_errno=True)


class HostNetwork:
    """The host's network, shared with a pod."""

    ip = HOST_IP

    def dial(self, port: int) -> socket.socket:
        return connect(socket.socket(), (HOST_IP, port))

    def enter(self) -> None:
        """Move the calling process, which must have one thread, into this network."""

    def close(self) -> None:
        pass


class _ForwardingNetwork(HostNetwork):
    """A network in which the supervisor listens on addresses, and forwards their connections."""

    def __init__(self, dial_out: Callable[[Address], socket.socket]) -> None:
        self._dial_out = dial_out
        self._lock = threading.RLock()
        self._listeners: dict[Address, tuple[socket.socket, threading.Thread]] = {}

    def forward(self, addresses: Collection[Address]) -> None:
        """Listen on just these addresses, and forward their connections."""
        with self._lock:
            for address in self._listeners.keys() - {*addresses, _REDIRECTED}:
                self._stop_listening(address)
            for address in set(addresses) - self._listeners.keys():
                listener = self._socket()
                try:
                    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    listener.bind(address)
                    listener.listen(128)
                except OSError as error:
                    listener.close()
                    logging.warning("%s cannot be forwarded to %s: %s", self.ip, address, error)
                    continue
                self._serve(address, listener)

    def close(self) -> None:
        with self._lock:
            for address in list(self._listeners):
                self._stop_listening(address)

    def _serve(self, address: Address, listener: socket.socket) -> None:
        def relay(client: socket.socket) -> None:
            with client, contextlib.suppress(OSError):
                destination = _original_destination(client) if address == _REDIRECTED else address
                splice(client, self._dial_out(destination))

        self._listeners[address] = listener, in_background(accept_each, listener, relay)

    def _stop_listening(self, address: Address) -> None:
        listener, acceptor = self._listeners.pop(address)
        with contextlib.suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        acceptor.join()

    def _socket(self) -> socket.socket:
        return socket.socket()


class HostGateway(_ForwardingNetwork):
    """Makes cluster IPs, which are loopback addresses, answer on the host's network."""


class SharedNetwork(HostNetwork):
    """The host's network in place of a private one, with free ports that stand for the pod's."""

    def __init__(self, ports: Iterable[int]) -> None:
        self._reservations = {port: reserve_port() for port in ports}
        self.ports = {port: free for port, (_, free) in self._reservations.items()}

    def dial(self, port: int) -> socket.socket:
        return super().dial(self.ports.get(port, port))

    def close(self) -> None:
        for reservation, _ in self._reservations.values():
            reservation.close()


class PrivateNetwork(_ForwardingNetwork):
    """A network namespace with only loopback. It ends with the thread that created it.

    Raises OSError where the machine allows none.
    """

    redirects = False
    """Whether the kernel redirects every connection to a Service or pod, with no `forward`."""

    def __init__(
        self, children: Children, ip: str, dial_out: Callable[[Address], socket.socket]
    ) -> None:
        super().__init__(dial_out)
        self.ip, self._children = ip, children
        self._channel, theirs = socket.socketpair()
        script = Path(__file__).with_name("namespace_helper.py")
        with theirs:
            self._helper = children.spawn(
                [sys.executable, "-I", "-S", script, str(theirs.fileno()), ip],
                output=subprocess.DEVNULL,
                cwd=Path("/"),
                env=os.environ,
                pass_fds=[theirs.fileno()],
            )
        answer, descriptors, _, _ = socket.recv_fds(self._channel, 1024, 3)
        self._namespaces = descriptors[:2]
        if not self._namespaces:
            self.close()
            raise OSError(answer.decode() or "its helper ended")
        if descriptors[2:]:
            self.redirects = True
            self._serve(_REDIRECTED, socket.socket(fileno=descriptors[2]))

    def dial(self, port: int) -> socket.socket:
        try:
            return connect(self._socket(), (self.ip, port))
        except ConnectionRefusedError:  # local args may have told it to listen on loopback
            return connect(self._socket(), (HOST_IP, port))

    def enter(self) -> None:
        for namespace in self._namespaces:
            if _libc.setns(namespace, 0):
                raise OSError(ctypes.get_errno(), "could not enter the pod's network")

    def close(self) -> None:
        with self._lock:
            super().close()
            self._channel.close()
            while self._namespaces:
                os.close(self._namespaces.pop())
        self._children.kill(self._helper)
        self._children.wait(self._helper)

    def _socket(self) -> socket.socket:
        with self._lock:
            self._channel.send(b"?")
            descriptors = socket.recv_fds(self._channel, 1, 1)[1]
        if not descriptors:
            raise ConnectionError("the pod's network is gone")
        return socket.socket(fileno=descriptors[0])


def reserve_port() -> tuple[socket.socket, int]:
    """Bind a port without listening, which keeps it from others but not from the server."""
    reservation = socket.socket()
    reservation.bind((HOST_IP, 0))
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    port = reservation.getsockname()[1]
    if sys.platform != "linux":  # only Linux lets the two share it
        reservation.close()
    return reservation, port


def connect(unconnected: socket.socket, address: Address) -> socket.socket:
    """Connect a socket and return it, or close it and raise OSError."""
    try:
        unconnected.settimeout(_CONNECT_SECONDS)
        unconnected.connect(address)
        unconnected.settimeout(None)
    except OverflowError as error:
        unconnected.close()
        raise OSError("there is no such port") from error
    except OSError:
        unconnected.close()
        raise
    return unconnected


def splice(client: socket.socket, upstream: socket.socket) -> None:
    """Copy both ways until both are done, then close both."""
    with client, upstream:
        for end in (client, upstream):
            if end.family == socket.AF_INET:
                with contextlib.suppress(OSError):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = in_background(_copy, upstream, client)
        _copy(client, upstream)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    try:
        while data := source.recv(2**17):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _original_destination(connection: socket.socket) -> Address:
    raw = connection.getsockopt(socket.IPPROTO_IP, _SO_ORIGINAL_DST, 16)
    return socket.inet_ntoa(raw[4:8]), int.from_bytes(raw[2:4])
