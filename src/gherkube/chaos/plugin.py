"""The pytest plugin that takes over the run loop: clean runs, then plans within the budget."""

import time
from collections.abc import Generator, Sequence

import pytest

from gherkube import progress
from gherkube.chaos.plans import Plan, likeliest_first, scenario_id
from gherkube.chaos.record import entries_of
from gherkube.chaos.results import Results
from gherkube.chaos.runs import Runs
from gherkube.chaos.trials import ScenarioTrials
from gherkube.checks.paths import FieldPath
from gherkube.clusters.base import API_PROXY
from gherkube.clusters.interception import no_proxy_on
from gherkube.errors import ExitStatus, GherkubeError, InputError, Location, SetupError
from gherkube.masking.records import masked
from gherkube.plugin.activation import parts_of
from gherkube.plugin.items import ScenarioItem
from gherkube.report.text import counted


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
                problems.append(InputError(_no_plan(self._replay, "selected scenario")))
        problems += self._refusals({name for item in kept for name in item.linted.systems})
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collection.problems:
            return None
        self.has_begun = True
        try:
            scenarios = self._run_clean(session)
            if self._replay:
                self._try_again(scenarios, self._replay)
            else:
                self._try_all(scenarios)
            self._status = ExitStatus.FAILED if session.testsfailed else self.results.exit_status
        except GherkubeError as error:
            self.results.problems.append(str(error))
            self._status = error.exit_status
        finally:
            self._run.remove_proxies()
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

    def _run_clean(self, session: pytest.Session) -> list[ScenarioTrials]:
        """Run and report each scenario as `gherkube run` would. Return those that get plans."""
        scenarios = []
        for item in session.items:
            assert isinstance(item, ScenarioItem)
            clean = self._runs.clean(item, self._run.config.settling_time, report=True)
            if isinstance(clean.attempt.error, SetupError):
                raise clean.attempt.error
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)
            has_own_fault = item.linted.expects_crash or API_PROXY in item.linted.requires
            if clean.seen and not has_own_fault:
                parts = self._runs, self._run, self._collection, self.results
                scenarios.append(ScenarioTrials(clean, *parts))
        return scenarios

    def _try_all(self, scenarios: list[ScenarioTrials]) -> None:
        plans = likeliest_first(
            (scenario, plan)
            for scenario in scenarios
            for plan in scenario.plans()
            if plan.pattern in self._patterns
        )
        progress.say(
            f"{counted(len(plans), 'plan')} for {counted(len(scenarios), 'passing scenario')}; "
            f"the budget is {self._budget:g} s"
        )
        end = time.monotonic() + self._budget
        with progress.counting(len(plans)) as begin:
            for done, (scenario, plan) in enumerate(plans):
                if self.results.trials and time.monotonic() > end:
                    self.results.over_budget = len(plans) - done
                    break
                begin(self.mask(f"{scenario.title}: {plan.fault}"))
                self._try(scenario, plan)

    def _try(self, scenario: ScenarioTrials, plan: Plan) -> None:
        results = self.results
        scenario.learn()
        if scenario.flake or not scenario.is_stable(plan):
            results.pruned += 1
        else:
            found = len(results.findings)
            scenario.try_plan(plan)
            for finding in results.findings[found:]:
                progress.say(
                    self.mask(f"finding {finding.trial.id}: {finding.differences[0].text}")
                )
        if (
            scenario.flake
            and (note := f"{scenario.title}: {scenario.flake}") not in results.problems
        ):
            results.problems.append(note)

    def _try_again(self, scenarios: list[ScenarioTrials], id_: str) -> None:
        for scenario in scenarios:
            scenario.learn()
            if scenario.flake:
                raise GherkubeError(f"{scenario.title}: {scenario.flake}")
            plan = next((p for p in scenario.plans() if p.id_in(scenario.item.nodeid) == id_), None)
            if plan is None:
                self.results.notes.append(_no_plan(id_, "clean run of its scenario"))
                continue
            progress.say(self.mask(f"{scenario.title}: {plan.fault}"))
            scenario.try_plan(plan, is_replay=True)


def _no_plan(id_: str, where: str) -> str:
    return (
        f'No {where} has the plan "{id_}". An id changes with the scenario\'s name and steps, and '
        "with the system's writes. Run `gherkube chaos` again."
    )
