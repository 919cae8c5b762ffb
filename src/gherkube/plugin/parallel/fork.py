"""A forked worker: it does one job on one cluster, and sends its reports to the main process."""

from __future__ import annotations

import contextlib
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

import pytest

from gherkube import progress
from gherkube.plugin.free_memory import FreeMemoryPlugin
from gherkube.plugin.signals import signals_of
from gherkube.plugin.worker import WorkerPlugin
from gherkube.run.run import Run

_RELAYED_HOOKS = (
    "pytest_runtest_logstart",
    "pytest_runtest_logreport",
    "pytest_runtest_logfinish",
    "pytest_warning_recorded",
)


@dataclass
class Ran:
    """The reports of one scenario. They travel together, so that the terminal shows them so."""

    nodeid: str
    location: tuple[str, int | None, str]
    reports: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Warned:
    nodeid: str
    warning: dict[str, Any]


@dataclass
class Said:
    text: str


@dataclass
class Problem:
    """An error outside any scenario, which fails the run."""

    text: str


class Done:
    """The job has returned. An exit status could not show that."""


class Channel:
    """A worker's end of its connection. Any thread may send."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, Lock()

    def send(self, message: object) -> None:
        with self._lock:
            self._connection.send(message)

    def ask(self, question: object) -> Any:
        self.send(question)
        return self._connection.recv()


Job = Callable[[Run, Channel], None]


def work(session: pytest.Session, run: Run, job: Job, connection: Connection) -> None:
    """Do a job, in a process that has just been forked with its signals blocked."""
    config, channel = session.config, Channel(connection)
    worker = config.pluginmanager.get_plugin("gherkube-worker")
    assert isinstance(worker, WorkerPlugin)
    worker.move_to(run)
    progress.route(lambda text: channel.send(Said(text)), has_terminal=False)
    _relay_reports(config, channel)
    _capture_anew(config)
    try:
        try:
            with contextlib.suppress(KeyboardInterrupt), signals_of(config).as_worker(run.files):
                job(run, channel)
                channel.send(Done())
        finally:
            _tear_down(session, channel)
            worker.flush_patterns()
            run.close()
    except (OSError, pytest.exit.Exception) as error:  # the main process can explain these
        channel.send(error)
    except Exception:  # noqa: BLE001 - raised in the main process
        channel.send(RuntimeError(f"A worker failed:\n{traceback.format_exc()}"))


def _relay_reports(config: pytest.Config, channel: Channel) -> None:
    """Take the reporting hooks from the plugins, which get their calls in the main process."""
    relays = pytest.PytestPluginManager()
    relays.register(_Relay(config, channel))
    relays.register(FreeMemoryPlugin())
    for name in _RELAYED_HOOKS:
        setattr(config.hook, name, getattr(relays.hook, name))


def _capture_anew(config: pytest.Config) -> None:
    """The files that hold captured output would be shared with the other workers."""
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
        capture.start_global_capturing()
        capture.suspend_global_capture()


def _tear_down(session: pytest.Session, channel: Channel) -> None:
    """End the session's fixtures, and an interrupted scenario's."""
    try:
        session._setupstate.teardown_exact(None)  # noqa: SLF001 - pytest has no public way
    except (Exception, pytest.fail.Exception) as error:  # noqa: BLE001 - any fixture's
        channel.send(Problem(f"A fixture's clean-up failed: {error}"))


class _Relay:
    def __init__(self, config: pytest.Config, channel: Channel) -> None:
        self._config, self._channel = config, channel

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        self._ran = Ran(nodeid, location)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        config = self._config
        data = config.hook.pytest_report_to_serializable(config=config, report=report)
        self._ran.reports.append(data)

    def pytest_runtest_logfinish(self) -> None:
        self._channel.send(self._ran)

    def pytest_warning_recorded(
        self, warning_message: warnings.WarningMessage, nodeid: str
    ) -> None:
        from xdist.remote import serialize_warning_message

        self._channel.send(Warned(nodeid, serialize_warning_message(warning_message)))
