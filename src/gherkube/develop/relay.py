"""Leads the user's connections from this machine's loopback to a debugger in a pod."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from gherkube.clusters.base import Cluster
from gherkube.errors import GherkubeError, InputError
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import is_terminating, uid_of
from gherkube.kube.workloads import repository_of, statuses_of
from gherkube.providers.local import rpc
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.network import HOST_IP, splice
from gherkube.providers.local.threads import accept_each, in_background

_POLL_SECONDS = 0.3
_DIAL_SECONDS = 10.0


class Relay:
    """Holds a client until a pod of the image listens. Calls `announce` for each new process."""

    def __init__(
        self, cluster: Cluster, image: str, port: int, inner: int, announce: Callable[[], None]
    ) -> None:
        self._cluster, self._image = cluster, _last_part(image)
        self._inner, self._announce = inner, announce
        self._pods: list[str] = []
        self._closed = threading.Event()
        try:
            self._listener = socket.create_server((HOST_IP, port))
        except (OSError, OverflowError) as error:
            raise InputError(
                f"The debugger cannot listen on port {port}: {error}. Give another --debugger-port."
            ) from None
        self.port: int = self._listener.getsockname()[1]

    def start(self) -> None:
        in_background(accept_each, self._listener, self._forward)
        # On a kept cluster, an earlier run's process is still there at first.
        in_background(self._follow_pods, set(self._running()))

    def close(self) -> None:
        self._closed.set()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _follow_pods(self, seen: set[tuple[str, int]]) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            running = self._running()
            self._pods = [uid for uid, _ in running]
            if not seen.issuperset(running):
                self._announce()
            seen.update(running)

    def _running(self) -> list[tuple[str, int]]:
        """The pod and restart count of each running container of the image."""
        if not self._cluster.files.started.exists():
            return []
        try:
            pods = self._cluster.client.request("GET", PODS.path(None)).json()["items"]
        except GherkubeError:  # the run itself will say so
            return []
        return [
            (uid_of(pod), status["restartCount"])
            for pod in pods
            for status in statuses_of(pod)
            if _last_part(status["image"]) == self._image
            if "running" in status.get("state", {}) and not is_terminating(pod)
        ]

    def _forward(self, client: socket.socket) -> None:
        with client:
            while _is_own(client) and not self._closed.is_set():
                if debugger := self._dial():
                    splice(client, debugger)
                    return
                self._closed.wait(_POLL_SECONDS)

    def _dial(self) -> socket.socket | None:
        control = Layout(self._cluster.directory).control_socket
        for uid in self._pods:
            with contextlib.suppress(GherkubeError):
                return rpc.call(control, "dial", timeout=_DIAL_SECONDS, uid=uid, port=self._inner)
        return None


def _last_part(image: str) -> str:
    """What stays of an image's name when a system gets one of its own."""
    return repository_of(image).rpartition("/")[2]


def _is_own(client: socket.socket) -> bool:
    """Whether this user holds the other end. Delve asks the same, but would only see the relay."""
    try:
        ends = [f"{port:04X}" for _, port in (client.getpeername(), client.getsockname())]
    except OSError:
        return False
    tables = filter(Path.exists, map(Path, ("/proc/net/tcp", "/proc/net/tcp6")))
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    established = "01"
    owners = {row[7] for row in rows if [row[1][-4:], row[2][-4:], row[3]] == [*ends, established]}
    return owners == {str(os.getuid())}
