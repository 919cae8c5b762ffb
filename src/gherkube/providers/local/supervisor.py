"""The process that owns a local cluster. `LocalCluster.start` runs it."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gherkube.errors import GherkubeError, SetupError
from gherkube.providers.local import control
from gherkube.providers.local.children import Children
from gherkube.providers.local.control_plane import ControlPlane
from gherkube.providers.local.layout import Layout, remove_tree

_OWNER_CHECK_SECONDS = 0.2


class Supervisor:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._layout = Layout(Path(orders["directory"]))
        self._children = Children(self._tidy_if_orphaned, close=[orders["listener"]])
        self._ending = threading.Event()
        self._settled = threading.Event()
        self._problem: str | None = None
        self._commands: dict[str, control.Command] = {"stop": self._stop, "started": self._started}

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: control.in_background(self._ending.set))
        control.in_background(self._start)
        control.serve(socket.socket(fileno=self._orders["listener"]), self._commands)
        try:
            is_owner_alive = None
            while not self._ending.wait(_OWNER_CHECK_SECONDS):
                is_owner_alive = is_owner_alive or _life_sign(self._orders["owner"])
                if not (is_owner_alive() and self._layout.control_socket.exists()):
                    break
        finally:
            self._children.end()
            remove_tree(self._layout.pods)
            self._tidy_if_orphaned()

    def _start(self) -> None:
        try:
            plane = ControlPlane(self._orders["programs"], self._layout, self._children)
            # These load while the API server starts.
            from gherkube.providers.local.garbage import Collector
            from gherkube.providers.local.kubelet import Kubelet

            kubelet = Kubelet(plane.api, plane.credentials, self._layout, self._children)
            plane.await_api_server()
            plane.controllers.start()
            kubelet.start()
            plane.await_controllers()
            self._commands |= {
                "notice_crds": Collector(plane).notice_crds,
                "restart_api_server": plane.restart_api_server,
                "check": plane.await_api_server,
                "dial": kubelet.dial,
            }
        except GherkubeError as error:
            self._problem = str(error)
        except Exception as error:
            logging.exception("Could not start")
            self._problem = repr(error)
        finally:
            self._settled.set()

    def _started(self) -> None:
        self._settled.wait()
        if self._problem:
            raise SetupError(f"The local cluster could not start: {self._problem}")

    def _stop(self) -> None:
        self._ending.set()
        threading.Event().wait()  # the caller learns of the end when its connection closes

    def _tidy_if_orphaned(self) -> None:
        if not _life_sign(self._orders["owner"])():
            remove_tree(self._layout.directory)


def _life_sign(pid: int | None) -> Callable[[], bool]:
    """Tells whether this very process still runs: not its zombie, nor an heir to its id."""
    if pid is None:
        return lambda: True
    import psutil

    try:
        owner = psutil.Process(pid)
    except psutil.NoSuchProcess:
        return lambda: False

    def is_alive() -> bool:
        try:
            return owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return is_alive


def main() -> None:
    os.umask(0o077)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    with contextlib.suppress(ValueError, OSError):  # each forwarded connection takes two
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
    Supervisor(json.loads(sys.argv[1])).run()
    os._exit(0)


if __name__ == "__main__":
    main()
