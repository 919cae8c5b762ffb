"""Runs scenarios in one process: the `scenario` fixture, skips, and each step's outcome."""

import contextlib
import dataclasses
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest
from pytest_bdd import parser

from gherkube.clusters.base import CAPABILITIES
from gherkube.diagnostics.objects import simulated_pods
from gherkube.errors import Location, MissingRight
from gherkube.masking.pattern_files import PatternWriter
from gherkube.plugin.console import pause
from gherkube.plugin.items import ScenarioItem, traits_of
from gherkube.plugin.options import Options
from gherkube.plugin.outcome import Outcome
from gherkube.plugin.traits import Traits
from gherkube.run.run import Run
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.state import ScenarioState, open_scenario

_OUTCOME = pytest.StashKey[Outcome]()


class WorkerPlugin:
    """The hooks and fixtures of a process that runs items: a worker, or the only one."""

    def __init__(self, options: Options, run: Run) -> None:
        self._options = options
        self.move_to(run)

    def move_to(self, run: Run) -> None:
        """Run the items on this run's cluster."""
        self.run = run
        self._patterns = [
            PatternWriter(run.masker, each.cluster.files, run.id) for each in run.on_each_cluster
        ]

    @pytest.fixture
    def scenario(self, gherkube_state: ScenarioState) -> Scenario:
        """A namespace on the run's cluster, and the API that the sentences use."""
        return Scenario(gherkube_state)

    @pytest.fixture
    def gherkube_state(self, request: pytest.FixtureRequest) -> Iterator[ScenarioState]:
        """The state behind `scenario`, for gherkube's own use."""
        traits = traits_of(request.node)
        with open_scenario(
            self.run,
            traits.at,
            exclusive=traits.exclusive,
            quiet=traits.quiet,
            timeout=traits.timeout,
            clusters=traits.clusters,
            installs_first=traits.installs_first,
        ) as state:
            if traits.expects_crash:
                state.systems.allow_crashes()
            request.node.stash[_OUTCOME].state = state
            yield state

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        item.stash[_OUTCOME] = Outcome(item, self.run, traceback=self._options.traceback)
        if reason := self._skip_reason(traits_of(item), is_scenario=isinstance(item, ScenarioItem)):
            item.add_marker(pytest.mark.skip(reason=reason))
        with _skipping_for_missing_right():
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        with _skipping_for_missing_right():
            yield
        if state := item.stash[_OUTCOME].state:
            if state.steps.current.is_when and state.systems.names:  # it may cause a crash
                state.settling.wait_for_answer(lambda: False)
            state.systems.raise_on_crash()
            state.warn_of_borrowed_namespace()

    def pytest_bdd_before_step(
        self, request: pytest.FixtureRequest, feature: parser.Feature, step: parser.Step
    ) -> None:
        item, outcome = request.node, request.node.stash[_OUTCOME]
        at = Location(Path(feature.filename), step.line_number)
        docstring_at, type_, written = at.below(2), step.type, None
        if isinstance(item, ScenarioItem):
            written = item.case.steps[outcome.begin_step()]
            at, type_ = item.case.location_of(written), written.type
            docstring_at = Location(at.file, written.docstring_line)
        state: ScenarioState = request.getfixturevalue("gherkube_state")
        outcome.keep_warnings()
        outcome.written = written
        outcome.step_types.append(type_)
        if state.steps.current.is_then or type_ == "given":
            state.last_action.forget_when()
        state.steps.begin(at, docstring_at, is_then=step.type == "then", is_when=type_ == "when")

    def pytest_bdd_after_step(self, request: pytest.FixtureRequest) -> None:
        request.node.stash[_OUTCOME].end_step("passed")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        outcome = item.stash[_OUTCOME]
        report = yield
        outcome.record_phase(call, report)
        if call.when == "call" and (state := outcome.state):
            if self._options.report:
                outcome.result.simulated_pods = [
                    pod + each.run.where
                    for each in state.on_each_cluster
                    for pod in simulated_pods(each)
                ]
            if report.failed and self._options.pause_on_failure:
                pause(item, state, report.longreprtext)
        if call.when == "teardown":
            self.flush_patterns()
            outcome.result.seconds = time.time() - outcome.result.started
            # Plain data on a report reaches the main process under xdist.
            report.gherkube = dataclasses.asdict(outcome.masked())  # type: ignore[attr-defined]
            del item.stash[_OUTCOME]
        return report

    @pytest.hookimpl(trylast=True)  # after the clean-up of an interrupted scenario
    def pytest_sessionfinish(self) -> None:
        self.flush_patterns()

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.run.close()

    def flush_patterns(self) -> None:
        """Let the other processes mask what this one has learned."""
        for run, writer in zip(self.run.on_each_cluster, self._patterns, strict=True):
            if run is self.run or run.has_cluster:
                writer.flush()

    def _skip_reason(self, traits: Traits, *, is_scenario: bool) -> str | None:
        """Say why to skip an item. If it names no system, the capabilities of all systems count."""
        if traits.skip:
            return "tagged @skip"
        systems, cluster = self.run.config.systems, self.run.cluster
        names = [name for name in traits.systems or systems if name in systems]
        offered = set(cluster.capabilities).union(*(systems[name].capabilities for name in names))
        for name in traits.clusters if is_scenario else self.run.config.clusters:
            offered |= self.run.on(name).cluster.capabilities
        for name, needed in traits.requires_on if self.run.config.clusters else ():
            if needed not in (named := self.run.on(name).cluster).capabilities:
                return f'needs "{needed}", which the {named.provider} cluster "{name}" lacks'
        for needed in traits.requires:
            if needed not in offered:
                is_of_cluster = needed in CAPABILITIES
                lacking = f"the {cluster.provider} cluster" if is_of_cluster else "the system"
                return f'needs "{needed}", which {lacking} lacks'
        return None


@contextlib.contextmanager
def _skipping_for_missing_right() -> Iterator[None]:
    try:
        yield
    except MissingRight as error:
        pytest.skip(error.message)
