"""Ctrl-C, SIGTERM and SIGHUP end a run cleanly, and no worker outlives the main process."""

import contextlib
import fcntl
import os
import signal
import threading
import time
from collections.abc import Generator, Iterator
from typing import IO, cast

import pytest

from gherkube.files import RunFiles
from gherkube.interruption import INTERRUPTED

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ECHO_SECONDS = 1.0
"""A wrapper such as make passes on a signal that this process has had already."""


class SignalPlugin:
    """Handles the signals, and blocks them until there is a session to end, in workers too."""

    def __init__(self, config: pytest.Config) -> None:
        self._is_worker = hasattr(config, "workerinput")
        self._is_finishing = self._has_long_cleanup = False
        self._interrupted_at = 0.0
        self._locks: list[IO[str]] = []
        INTERRUPTED.clear()
        is_main = threading.current_thread() is threading.main_thread()
        self._old_handlers = {
            number: signal.signal(number, self._interrupt)
            for number in _SIGNALS
            # What nohup or a shell has turned off stays off.
            if is_main and signal.getsignal(number) != signal.SIG_IGN
        }
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        config.add_cleanup(self._restore)

    def link_processes(self, files: RunFiles, *, has_long_cleanup: bool) -> None:
        """Make the workers follow the main process when it is interrupted or dies.

        It holds a lock until each of those happens. With `has_long_cleanup`, a signal also
        interrupts the end of the session.
        """
        self._has_long_cleanup = has_long_cleanup
        self._locks = [files.running_lock.open("a"), files.alive_lock.open("a")]
        if self._is_worker:
            threading.Thread(target=self._follow_main_process, daemon=True).start()
            return
        for lock in self._locks:
            fcntl.flock(lock, fcntl.LOCK_EX)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Put off the signals until a block ends. A process forked in it has them blocked."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    @contextlib.contextmanager
    def as_worker(self, files: RunFiles) -> Iterator[None]:
        """In a fork of the main process, let a block be interrupted with that one."""
        self._is_worker = True
        for inherited in self._locks:
            inherited.close()
        self.link_processes(files, has_long_cleanup=False)
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            yield
        finally:
            self._is_finishing = True

    def interrupt_workers(self) -> None:
        if self._locks and not self._is_worker:
            fcntl.flock(self._locks[0], fcntl.LOCK_UN)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        self._is_finishing = True
        yield
        self._has_long_cleanup = False

    def _interrupt(self, *_: object) -> None:
        if INTERRUPTED.is_set():
            if not self._is_worker and time.monotonic() - self._interrupted_at > _ECHO_SECONDS:
                raise KeyboardInterrupt
            return
        INTERRUPTED.set()
        self._interrupted_at = time.monotonic()
        self.interrupt_workers()
        if self._has_long_cleanup or not self._is_finishing:  # else only the reports are left to do
            raise KeyboardInterrupt

    def _follow_main_process(self) -> None:
        running, alive = self._locks
        fcntl.flock(running, fcntl.LOCK_SH)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        fcntl.flock(alive, fcntl.LOCK_SH)
        os._exit(1)

    def _restore(self) -> None:
        self._is_finishing, self._has_long_cleanup = True, False
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        if self._is_worker:  # a late signal must not kill it while it shuts down
            return
        for number, handler in self._old_handlers.items():
            signal.signal(number, handler)
        for lock in self._locks:
            lock.close()


def signals_of(config: pytest.Config) -> SignalPlugin:
    return cast(SignalPlugin, config.pluginmanager.get_plugin("gherkube-signals"))
