"""The pytest plugin that takes over the run loop: it selects the scenarios, and divides them."""

from collections.abc import Generator, Sequence

import pytest

from gherkube.chaos.plans import scenario_id
from gherkube.chaos.record import entries_of
from gherkube.chaos.results import Results
from gherkube.chaos.runs import Runs
from gherkube.chaos.share import ChaosShare, Task, no_plan
from gherkube.checks.paths import FieldPath
from gherkube.clusters.base import API_PROXY
from gherkube.clusters.interception import no_proxy_on
from gherkube.errors import ExitStatus, GherkubeError, InputError, Location
from gherkube.masking.records import masked
from gherkube.plugin.activation import parts_of
from gherkube.plugin.items import ScenarioItem
from gherkube.plugin.main_process import main_process_of
from gherkube.plugin.parallel.shares import divide, work_on


class Chaos:
    """Runs the selected scenarios, tries their plans, and collects the verdicts in `results`."""

    def __init__(self, patterns: Sequence[str], budget: float, replay: str | None) -> None:
        self.results = Results()
        self._patterns, self._budget, self._replay = patterns, budget, replay
        self._runs = Runs()
        self._status: int | None = None
        self.has_begun = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        parts = parts_of(session.config)
        assert parts.record is not None  # `chaos` runs without xdist workers
        self._run, self._record, self._collection = parts.run, parts.record, parts.collection
        self._shard = parts.options.shard
        self.mask = self._run.masker.text
        session.config.pluginmanager.register(self._runs.attempts, "gherkube-reruns")
        session.config.pluginmanager.register(self._runs, "gherkube-chaos-runs")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Keep the scenarios, since a Python test has no steps to put a fault between."""
        kept = [item for item in items if isinstance(item, ScenarioItem)]
        problems = self._collection.problems
        if self._replay:
            wanted = self._replay.partition("-")[0]
            if not (kept := [item for item in kept if scenario_id(item.nodeid) == wanted]):
                problems.append(InputError(no_plan(self._replay, "selected scenario")))
        problems += self._refusals({name for item in kept for name in item.linted.systems})
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collection.problems:
            return None
        self.has_begun = True
        weights = {item: 1 for item in session.items if isinstance(item, ScenarioItem)}
        main = main_process_of(session.config)
        runs = main.clusters_for_workers(min(self._run.config.parallel_clusters, len(weights)))
        wanted = self._patterns, self._budget, self._replay
        shares = [
            (run, ChaosShare(Task(part, *wanted), session, self._runs, run))
            for part, run in zip(divide(weights, len(runs)), runs, strict=False)
        ]
        try:
            work_on(session, shares, self.results.add)
        except GherkubeError as error:
            self.results.end_by(error)
        status = ExitStatus.FAILED if session.testsfailed else self.results.exit_status
        self._status = self.results.error_status or status
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._status is not None:
            session.exitstatus = self._status
        suffix = f" (shard {self._shard[0]}/{self._shard[1]})" if self._shard else ""
        for entry in entries_of(self.results, suffix) if self.has_begun else ():
            self._record.add(masked(entry, self._run.masker))
        yield

    def _refusals(self, systems: set[str]) -> list[InputError]:
        config, refusals = self._run.config, []
        at = Location(config.file) if config.file else None
        if config.namespace.name:
            refusals.append(InputError("`chaos` needs a new namespace for each run of a scenario."))
        for name, settings in config.systems.items():
            cluster = self._run.on(settings.cluster).cluster
            is_used = name in systems and not settings.chaos.exempt
            if is_used and API_PROXY not in cluster.capabilities:
                refusals.append(InputError(no_proxy_on(cluster.provider)))
            for path in filter(None, (each.path for each in settings.chaos.ignore)):
                try:
                    FieldPath(path)
                except InputError as error:
                    refusals.append(InputError(f"systems.{name}.chaos.ignore: {error}", at=at))
        return refusals
