"""Starts the supervisor's children so that none outlives it, however it ends."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from gherkube import process
from gherkube.errors import SetupError

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


class Children:
    """The supervisor's child processes. Create it before any thread, as it forks a watchdog.

    The kernel kills the children of a supervisor that dies. The watchdog kills what they started,
    then calls `after_death`.
    """

    def __init__(self, after_death: Callable[[], None], *, close: Sequence[int]) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._ended = False
        reader, self._to_watchdog = os.pipe()
        self._watchdog = os.fork()
        if self._watchdog == 0:
            try:
                for descriptor in (self._to_watchdog, *close):
                    os.close(descriptor)
                os.setsid()
                _run_watchdog(reader)
                after_death()
            finally:
                os._exit(0)
        os.close(reader)

    def spawn(
        self,
        arguments: process.Arguments,
        *,
        output: IO[bytes] | int,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        stderr: int = subprocess.STDOUT,
        cwd: Path,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        before_exec: Callable[[], None] | None = None,
    ) -> subprocess.Popen[bytes]:
        """Start a child. It dies with the calling thread, which should therefore `wait` for it."""

        def prepare() -> None:
            if before_exec:
                before_exec()
            if _prctl:
                _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

        with self._lock:
            if self._ended:
                raise SetupError("The local cluster is stopping.")
            child = process.spawn(
                arguments,
                stdout=output,
                stdin=stdin,
                stderr=stderr,
                cwd=cwd,
                env=env,
                pass_fds=pass_fds,
                before_exec=prepare,
            )
            self._running.add(child)
            self._tell_watchdog(child.pid)
        return child

    def wait(self, child: subprocess.Popen[bytes]) -> int:
        """Await a child, end what it left behind, and give its status as a shell would."""
        status = child.wait()
        with self._lock:
            if child in self._running:
                self._running.remove(child)
                _kill_group(child.pid)
                self._tell_watchdog(-child.pid)
        return 128 - status if status < 0 else status

    def kill(self, child: subprocess.Popen[bytes]) -> None:
        with self._lock:
            if child in self._running:
                _kill_group(child.pid)

    def end(self) -> None:
        """Kill and reap every child, for good."""
        with self._lock:
            self._ended = True
            running, self._running = self._running, set()
        if _prctl:  # inherit the children's children, so as to await them too
            _prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        for child in running:
            _kill_group(child.pid)
        for child in running:
            child.wait()
            with contextlib.suppress(ChildProcessError):
                while True:
                    os.waitpid(-child.pid, 0)
        os.kill(self._watchdog, signal.SIGKILL)
        os.waitpid(self._watchdog, 0)

    def _tell_watchdog(self, group: int) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._to_watchdog, b"%d\n" % group)


def _run_watchdog(reader: int) -> None:
    """Follow the process groups that begin (positive) and end (negative); kill those left."""
    groups: set[int] = set()
    with os.fdopen(reader, "rb") as lines:
        for group in map(int, lines):
            if group > 0:
                groups.add(group)
            else:
                groups.discard(-group)
    for group in groups:
        _kill_group(group)


def _kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
