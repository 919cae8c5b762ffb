"""A pod's network: the host's, or a namespace with only loopback and sockets that lead out."""

from __future__ import annotations

import contextlib
import ctypes
import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from gherkube.providers.local.children import Children
from gherkube.providers.local.control import accept_each, in_background
from gherkube.providers.local.status import HOST_IP

Address = tuple[str, int]

_CONNECT_SECONDS = 5.0
_REDIRECTED = ("*", 0)
_SO_ORIGINAL_DST = 80
_libc = ctypes.CDLL(None, use_errno=True)


class HostNetwork:
    ip = HOST_IP

    def dial(self, port: int) -> socket.socket:
        return connect(socket.socket(), (HOST_IP, port))

    def enter(self) -> None:
        """Move the calling process, which must have one thread, into this network."""

    def close(self) -> None:
        pass


class PrivateNetwork(HostNetwork):
    """Raises OSError where the machine allows none. It lasts no longer than the calling thread."""

    redirects = False
    """Whether the kernel leads out every connection to a Service or pod, with no `forward`."""

    def __init__(
        self, children: Children, ip: str, lead_to: Callable[[Address], socket.socket]
    ) -> None:
        self.ip = ip
        self._children, self._lead_to = children, lead_to
        self._lock = threading.RLock()
        self._listeners: dict[Address, tuple[socket.socket, threading.Thread]] = {}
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

    def forward(self, addresses: Collection[Address]) -> None:
        """Listen inside on just these addresses, and lead their connections out."""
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
                    logging.warning("Pod %s cannot be led to %s: %s", self.ip, address, error)
                    continue
                self._serve(address, listener)

    def close(self) -> None:
        with self._lock:
            for address in list(self._listeners):
                self._stop_listening(address)
            self._channel.close()
            while self._namespaces:
                os.close(self._namespaces.pop())
        self._children.kill(self._helper)
        self._children.wait(self._helper)

    def _serve(self, address: Address, listener: socket.socket) -> None:
        def lead(near: socket.socket) -> None:
            with near, contextlib.suppress(OSError):
                meant = _original_destination(near) if address == _REDIRECTED else address
                splice(near, self._lead_to(meant))

        self._listeners[address] = listener, in_background(accept_each, listener, lead)

    def _stop_listening(self, address: Address) -> None:
        listener, acceptor = self._listeners.pop(address)
        with contextlib.suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        acceptor.join()

    def _socket(self) -> socket.socket:
        with self._lock:
            self._channel.send(b"?")
            descriptors = socket.recv_fds(self._channel, 1, 1)[1]
        if not descriptors:
            raise ConnectionError("the pod's network is gone")
        return socket.socket(fileno=descriptors[0])


def connect(made: socket.socket, address: Address) -> socket.socket:
    try:
        made.settimeout(_CONNECT_SECONDS)
        made.connect(address)
        made.settimeout(None)
    except OverflowError as error:
        made.close()
        raise OSError("there is no such port") from error
    except OSError:
        made.close()
        raise
    return made


def splice(near: socket.socket, far: socket.socket) -> None:
    """Copy both ways until both are done, then close both."""
    with near, far:
        for end in (near, far):
            if end.family == socket.AF_INET:
                with contextlib.suppress(OSError):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = in_background(_copy, far, near)
        _copy(near, far)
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
