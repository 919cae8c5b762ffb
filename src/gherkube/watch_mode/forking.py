"""Runs pytest in a fork of this process, which has done the imports and has none of the suite's."""

import contextlib
import importlib
import importlib.metadata
import os
import pickle
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from typing import Generic, TypeVar

from gherkube.steps import sentence_modules

_Result = TypeVar("_Result")
_LOADED_LATE = ("gherkube.plugin.activation", "psutil", "tenacity", "urllib3")


def preload() -> None:
    """Import what each run would."""
    sentence_modules()
    for name in _LOADED_LATE:
        importlib.import_module(name)
    for plugin in importlib.metadata.entry_points(group="pytest11"):
        # Not a plugin that is being developed, whose files may change.
        origin = plugin.dist and plugin.dist.read_text("direct_url.json")
        with contextlib.suppress(Exception):  # pytest will say why
            if not origin:
                plugin.load()


class Fork(Generic[_Result]):
    """One call of a function in a child process."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._outcome = tempfile.TemporaryFile()  # noqa: SIM115 - `result` closes it
        self._has_ended = False
        sys.stdout.flush()
        # The only other thread waits for the cluster's supervisor, and holds no lock that matters.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if self._pid == 0:
            self._work_and_exit(work)

    def has_ended(self) -> bool:
        self._has_ended = self._has_ended or os.waitpid(self._pid, os.WNOHANG)[0] != 0
        return self._has_ended

    def send(self, number: signal.Signals) -> None:
        if not self.has_ended():
            os.kill(self._pid, number)

    def result(self) -> _Result | None:
        """Wait for the end. None if the child died before it."""
        if not self._has_ended:
            os.waitpid(self._pid, 0)
            self._has_ended = True
        with self._outcome, contextlib.suppress(EOFError, pickle.UnpicklingError):
            self._outcome.seek(0)
            result: _Result = pickle.load(self._outcome)
            return result
        return None

    def _work_and_exit(self, work: Callable[[], _Result]) -> None:
        try:
            # A module that is saved twice in a second could be mistaken for its cached form.
            sys.dont_write_bytecode = True
            pickle.dump(work(), self._outcome)
            self._outcome.flush()
        except Exception:  # noqa: BLE001 - watching goes on
            traceback.print_exc()
        finally:
            with contextlib.suppress(BaseException):
                sys.stdout.flush()
            os._exit(0)
