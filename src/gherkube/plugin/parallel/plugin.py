"""The run loop of a suite whose config sets `parallel`."""

from typing import cast

import pytest

from gherkube.interruption import INTERRUPTED
from gherkube.plugin.items import ScenarioItem, traits_of
from gherkube.plugin.main_process import main_process_of
from gherkube.plugin.parallel.fork import Channel
from gherkube.plugin.parallel.schedule import Schedule
from gherkube.plugin.parallel.workers import Died, Worker, Workers
from gherkube.run.run import Run

_ALONE_FOR_A_COPY = 10
"""Starting a cluster takes about as long as this many scenarios that run alone."""


class ParallelPlugin:
    """Has workers run the scenarios. Python tests follow in this process, in their order."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._current: dict[Worker, ScenarioItem] = {}
        self._dismissed: set[Worker] = set()

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        self._session = session
        self._items = [item for item in session.items if isinstance(item, ScenarioItem)]
        if session.testsfailed or session.config.option.collectonly or len(self._items) < 2:
            return None
        self._run_scenarios()
        tests = [item for item in session.items if not isinstance(item, ScenarioItem)]
        for item, following in zip(tests, [*tests[1:], None], strict=False):
            self._raise_if_ended()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        self._raise_if_ended()
        return True

    def _run_scenarios(self) -> None:
        config = self._run.config
        self._schedule = Schedule([traits_of(item) for item in self._items])
        alone = len(self._schedule.alone)
        wanted = min(config.parallel_clusters, config.parallel, 1 + alone // _ALONE_FOR_A_COPY)
        first, *copies = main_process_of(self._session.config).clusters_for_workers(wanted)
        on_first = min(config.parallel - len(copies), len(self._items) - alone) or 1
        self._workers = Workers(self._session, self._receive)
        with self._workers.until_done():
            for run in [first] * on_first + copies:
                self._workers.start(run, self._work)

    def _work(self, run: Run, channel: Channel) -> None:
        # With the session as the next item, only session fixtures stay set up.
        session = self._session
        while (index := channel.ask((session.shouldfail, session.shouldstop))) is not None:
            item, following = self._items[index], cast(pytest.Item, session)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)

    def _receive(self, worker: Worker, message: Died | tuple[str | bool, str | bool]) -> None:
        item = self._current.pop(worker, None)
        if isinstance(message, Died):
            self._replace(worker, item, message)
            return
        session, (should_fail, should_stop) = self._session, message
        session.shouldfail = session.shouldfail or should_fail
        session.shouldstop = session.shouldstop or should_stop
        index = None if self._is_ending else self._next_for(worker)
        if index is None:
            self._dismissed.add(worker)
        else:
            self._current[worker] = self._items[index]
        worker.answer(index)

    def _next_for(self, worker: Worker) -> int | None:
        if worker.run is not self._run:
            return self._schedule.take_alone(on_copy=True)
        if (index := self._schedule.take_overlapping(worker)) is not None:
            return index
        beside = (each for each in self._workers.running if each.run is self._run)
        is_last = set(beside) - self._dismissed == {worker}
        return self._schedule.take_alone(on_copy=False) if is_last else None

    def _replace(self, worker: Worker, item: ScenarioItem | None, death: Died) -> None:
        if item is None:
            main_process_of(self._session.config).add_problem(str(death))
            return
        # As xdist reports it.
        report = pytest.TestReport(item.nodeid, item.location, {}, "failed", str(death), "???")  # type: ignore[arg-type]
        item.ihook.pytest_runtest_logreport(report=report)
        if not self._is_ending:
            self._workers.start(worker.run, self._work)

    @property
    def _is_ending(self) -> bool:
        return bool(self._session.shouldfail or self._session.shouldstop or INTERRUPTED.is_set())

    def _raise_if_ended(self) -> None:
        session = self._session
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
