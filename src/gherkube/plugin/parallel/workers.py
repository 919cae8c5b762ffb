"""Forks workers, and hands what they report to the main process's plugins."""

from __future__ import annotations

import contextlib
import gc
import importlib
import multiprocessing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, cast

import pytest

from gherkube import progress
from gherkube.interruption import INTERRUPTED
from gherkube.masking.pattern_files import load_patterns
from gherkube.plugin.main_process import main_process_of
from gherkube.plugin.parallel.fork import Done, Job, Problem, Ran, Said, Warned, work
from gherkube.plugin.signals import signals_of
from gherkube.run.run import Run

_POLL_SECONDS = 1.0
_FORK = multiprocessing.get_context("fork")


@dataclass
class Died:
    """A worker has ended without finishing its job."""

    exit_status: int

    def __str__(self) -> str:
        status = self.exit_status
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        return f"A worker ended early, {how}."


class Worker:
    """The main process's handle on a worker."""

    def __init__(self, session: pytest.Session, run: Run, job: Job) -> None:
        self.run = run
        self.is_done = False
        self.connection, theirs = _FORK.Pipe()
        self.process = _FORK.Process(target=work, args=(session, run, job, theirs))
        with theirs:
            self.process.start()

    def answer(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # its death is noticed next
            self.connection.send(message)


class Workers:
    """The forks of a main process that has not connected to a cluster, and so has no threads."""

    def __init__(
        self,
        session: pytest.Session,
        receive: Callable[[Worker, Any], None],
        *,
        stops_with_session: bool = False,
    ) -> None:
        """`receive` gets what a job sends, and `Died`.

        With `stops_with_session`, the jobs are interrupted once pytest wants to stop, as after -x.
        """
        self._session, self._receive = session, receive
        self._stops_with_session = stops_with_session
        self._signals = signals_of(session.config)
        self._is_stopping = False
        self.running: list[Worker] = []

    def start(self, run: Run, job: Job) -> None:
        with self._signals.held():
            self.running.append(Worker(self._session, run, job))

    @contextlib.contextmanager
    def until_done(self) -> Iterator[None]:
        """Start workers in this block, which then waits for all of them."""
        config = self._session.config
        importlib.import_module("urllib3")  # once, and not in each
        if config.getoption("basetemp"):  # each would empty it
            cast(Any, config)._tmp_path_factory.getbasetemp()  # noqa: SLF001 - as xdist does
        if terminal := config.pluginmanager.get_plugin("terminalreporter"):
            terminal.showfspath = False
        gc.freeze()  # or each worker's collector would copy the pages that they share
        try:
            yield
            self._serve()
        finally:
            try:
                if self.running:
                    self._stop()
                    self._serve()
            finally:
                for worker in list(self.running):
                    worker.process.kill()
                    self._end(worker)

    def _stop(self) -> None:
        self._is_stopping = True
        self._signals.interrupt_workers()

    def _serve(self) -> None:
        while self.running:
            ready = wait([worker.connection for worker in self.running], _POLL_SECONDS)
            # A dead worker's connection stays open in a process that one of its steps has forked.
            due = [w for w in self.running if w.connection in ready or not w.process.is_alive()]
            for worker in due:
                with self._signals.held():  # so that no message is half read
                    self._read(worker)
            if self._stops_with_session and (self._session.shouldfail or self._session.shouldstop):
                self._stop()

    def _read(self, worker: Worker) -> None:
        messages = []
        with contextlib.suppress(EOFError, OSError):
            messages = [worker.connection.recv()] if worker.connection.poll() else []
        if messages:
            self._handle(worker, *messages)
        else:
            self._end(worker)

    def _end(self, worker: Worker) -> None:
        self.running.remove(worker)
        worker.connection.close()
        worker.process.join()
        load_patterns(worker.run.masker, worker.run.cluster.files, worker.run.id)
        status = worker.process.exitcode or 0
        if (status or not worker.is_done) and not (self._is_stopping or INTERRUPTED.is_set()):
            self._receive(worker, Died(status))

    def _handle(self, worker: Worker, message: object) -> None:
        config = self._session.config
        match message:
            case Ran(nodeid, location, reports):
                config.hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
                for data in reports:
                    report = config.hook.pytest_report_from_serializable(config=config, data=data)
                    config.hook.pytest_runtest_logreport(report=report)
                config.hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
            case Warned(nodeid, data):
                from xdist.workermanage import unserialize_warning_message

                where = {"when": "runtest", "nodeid": nodeid, "location": None}
                warning = {"warning_message": unserialize_warning_message(data)}
                config.hook.pytest_warning_recorded.call_historic(kwargs=where | warning)
            case Done():
                worker.is_done = True
            case Said(text):
                progress.say(text)
            case Problem(text):
                main_process_of(config).add_problem(text)
            case BaseException():
                raise message
            case _:
                self._receive(worker, message)
