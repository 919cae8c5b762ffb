"""The process that owns a local cluster. `LocalCluster.start` runs it."""

import contextlib
import json
import logging
import os
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gherkube.errors import GherkubeError, SetupError
from gherkube.files import full_disk
from gherkube.process import liveness_check
from gherkube.providers.local import disk, rpc
from gherkube.providers.local.control_plane.plane import ControlPlane
from gherkube.providers.local.layout import Layout, remove_tree
from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.threads import in_background

_OWNER_CHECK_SECONDS = 0.2
_FULL_DISK_SECONDS = 2.0


class Supervisor:
    """Runs the control plane and the kubelet until it is stopped, breaks or its owner dies."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._layout = Layout(Path(options["directory"]))
        self._children = Children(self._remove_if_orphaned, close=[options["listener"]])
        self._ending = threading.Event()
        self._start_finished = threading.Event()
        self._problem: str | None = None
        self._plane: ControlPlane | None = None  # set once it has started
        self._last_room = time.monotonic()
        self._commands: dict[str, rpc.Command] = {"stop": self._stop, "started": self._started}

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: in_background(self._ending.set))
        in_background(lambda: disk.watch(self._layout, self._ending))
        in_background(self._start)
        rpc.serve(socket.socket(fileno=self._options["listener"]), self._commands)
        try:
            is_owner_alive = None
            while not self._ending.wait(_OWNER_CHECK_SECONDS):
                is_owner_alive = is_owner_alive or self._owner_check()
                if not (is_owner_alive() and self._layout.control_socket.exists()):
                    break
                if problem := self._breakdown():
                    with contextlib.suppress(OSError), self._layout.breakdown.open("r+") as file:
                        file.write(disk.explain(self._layout, problem))
                    break
        finally:
            self._children.end()
            remove_tree(self._layout.pods)
            self._remove_if_orphaned()

    def _breakdown(self) -> str | None:
        """Say why the cluster cannot go on, if it cannot."""
        if not disk.is_full(self._layout):
            self._last_room = time.monotonic()
        elif time.monotonic() - self._last_room > _FULL_DISK_SECONDS:
            return full_disk(self._layout.directory)
        try:
            if self._plane:
                self._plane.supervise()
        except SetupError as error:
            return str(error)
        return None

    def _start(self) -> None:
        try:
            plane = ControlPlane(self._options["programs"], self._layout, self._children)
            # These load while the API server starts.
            from gherkube.providers.local.control_plane.garbage_collector import GarbageCollector
            from gherkube.providers.local.kubelet.kubelet import Kubelet

            kubelet = Kubelet(plane.client, plane.credentials, self._layout, self._children)
            plane.await_api_server()
            plane.controllers.start()
            kubelet.start()
            plane.await_controllers()
            self._commands |= {
                "notice_crds": GarbageCollector(plane).notice_crds,
                "restart_api_server": plane.restart_api_server,
                "check": plane.await_api_server,
                "dial": kubelet.dial,
                "kill": kubelet.kill,
                "steer": kubelet.steer,
                "route": kubelet.routes.add,
            }
            self._plane = plane
        except GherkubeError as error:
            self._problem = str(error)
        except Exception as error:
            logging.exception("Could not start")
            self._problem = repr(error)
        finally:
            self._start_finished.set()

    def _started(self) -> None:
        self._start_finished.wait()
        if self._problem:
            cause = disk.explain(self._layout, self._problem)
            raise SetupError(f"The local cluster could not start: {cause}")

    def _stop(self) -> None:
        self._ending.set()
        threading.Event().wait()  # the caller learns of the end when its connection closes

    def _owner_check(self) -> Callable[[], bool]:
        owner = self._options["owner"]
        return (lambda: True) if owner is None else liveness_check(owner)

    def _remove_if_orphaned(self) -> None:
        is_owner_alive = self._owner_check()
        if not is_owner_alive():
            remove_tree(self._layout.directory)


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
