"""Keeps one program of the control plane running."""

import contextlib
import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping

from gherkube.errors import SetupError
from gherkube.process import last_lines
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.threads import in_background

_RESTART_SECONDS = 0.5
_MOST_FAILED_STARTS = 5
_START_SECONDS = 10.0  # a program that exits sooner by itself has failed to start
_KILLED = 128 + signal.SIGKILL
_FROZEN_SECONDS = 5.0


class Component:
    """One program. Once it has worked, it is started again whenever it ends, until that fails."""

    def __init__(
        self, name: str, path: str, flags: Mapping[str, object], layout: Layout, children: Children
    ) -> None:
        self._sockets = {
            layout.plane / str(value).removeprefix("unix://")
            for flag, value in flags.items()
            if flag.startswith("listen-")
        }
        self._last_awake = time.monotonic()
        self.name = name
        self.restarts_on_exit = False
        self._command = [path, *(f"--{flag}={value}" for flag, value in flags.items())]
        self._layout, self._children = layout, children
        self._child: subprocess.Popen[bytes] | None = None
        self._problem: str | None = None
        self._launched = threading.Event()
        self._stopping = threading.Event()
        self._runner: threading.Thread | None = None

    def start(self) -> None:
        self._problem = None
        self._launched.clear()
        self._stopping.clear()
        self._runner = in_background(self._run)
        self._launched.wait()

    def restart(self) -> None:
        self._stopping.set()
        while self._runner and self._runner.is_alive():
            if self._child:
                self._children.kill(self._child)
            self._runner.join(0.05)
        self.start()

    def check(self) -> None:
        """Raise SetupError if the program has failed."""
        if self._problem:
            raise self.failure(self._problem)

    def kill_if_frozen(self) -> None:
        """Kill a program that a signal has stopped for long, so that it is started again."""
        child, is_stopped = self._child, False
        with contextlib.suppress(ChildProcessError):
            if child and child.returncode is None:
                is_stopped = bool(
                    os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT)
                )
        if not is_stopped:
            self._last_awake = time.monotonic()
        elif child and time.monotonic() - self._last_awake > _FROZEN_SECONDS:
            self._children.kill(child)

    def failure(self, problem: str) -> SetupError:
        """Build an error that quotes the end of the program's log."""
        log = ""
        with contextlib.suppress(OSError):
            log = last_lines(self._layout.log_of(self.name).read_text(errors="replace"), 15)
        return SetupError(f"{self.name} {problem}" + (f". Its log ends:\n{log}" if log else "."))

    def _run(self) -> None:
        failed_starts = 0
        while True:
            began = time.monotonic()
            try:
                for stale in self._sockets:  # etcd does not replace those of a killed one
                    stale.unlink(missing_ok=True)
                with self._layout.log_of(self.name).open("ab") as log:
                    self._child = self._children.spawn(
                        self._command, output=log, cwd=self._layout.plane, env={"GOGC": "400"}
                    )
            except (SetupError, OSError) as error:
                self._problem = (
                    f"({self._command[0]}) could not be started: {error.__cause__ or error}"
                )
                return
            finally:
                self._launched.set()
            status = self._children.wait(self._child)
            if not self.restarts_on_exit:
                self._problem = f"exited with status {status}"
                return
            is_brief = time.monotonic() - began < (1 if status == _KILLED else _START_SECONDS)
            if self._stopping.wait(_RESTART_SECONDS):
                return
            failed_starts = failed_starts + 1 if is_brief else 0
            if failed_starts == _MOST_FAILED_STARTS:
                self._problem = f"exited {failed_starts} times in a row, last with status {status}"
                return
            logging.warning("%s exited with status %d; starting it again", self.name, status)
