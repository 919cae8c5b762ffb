"""Tries some scenarios on one cluster: clean runs, then plans within the budget."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import pytest

from gherkube import progress
from gherkube.chaos.plan_runner import PlanRunner
from gherkube.chaos.plans import Plan, likeliest_first
from gherkube.chaos.results import Results
from gherkube.chaos.runs import Runs
from gherkube.clusters.base import API_PROXY
from gherkube.errors import GherkubeError, SetupError
from gherkube.plugin.activation import parts_of
from gherkube.plugin.items import ScenarioItem
from gherkube.report.text import counted
from gherkube.run.run import Run


@dataclass
class Task:
    """What one cluster is to try."""

    scenarios: Sequence[ScenarioItem]
    patterns: Sequence[str]
    budget: float
    replay: str | None


class ChaosShare:
    """Works through a task, and collects the verdicts in `result`."""

    def __init__(self, task: Task, session: pytest.Session, runs: Runs, run: Run) -> None:
        self.result = Results()
        self._task, self._session, self._runs, self._run = task, session, runs, run

    def work(self) -> None:
        try:
            scenarios = self._run_clean()
            if self._task.replay:
                self._try_again(scenarios, self._task.replay)
            else:
                self._try_all(scenarios)
        except GherkubeError as error:
            self.result.end_by(error)
        finally:
            self._run.remove_proxies()

    def _run_clean(self) -> list[PlanRunner]:
        """Run and report each scenario as `gherkube run` would. Return those that get plans."""
        scenarios, session = [], self._session
        for item in self._task.scenarios:
            clean = self._runs.clean(item, self._run.config.settling_time, report=True)
            if isinstance(clean.attempt.error, SetupError):
                raise clean.attempt.error
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)
            has_own_fault = item.linted.expects_crash or API_PROXY in item.linted.requires
            if clean.seen and not has_own_fault:
                parts = self._runs, self._run, parts_of(session.config).collection, self.result
                scenarios.append(PlanRunner(clean, *parts))
        return scenarios

    def _try_all(self, scenarios: list[PlanRunner]) -> None:
        plans = likeliest_first(
            (scenario, plan)
            for scenario in scenarios
            for plan in scenario.plans()
            if plan.pattern in self._task.patterns
        )
        progress.say(
            f"{counted(len(plans), 'plan')} for {counted(len(scenarios), 'passing scenario')}; "
            f"the budget is {self._task.budget:g} s"
        )
        end = time.monotonic() + self._task.budget
        with progress.counting(len(plans)) as begin:
            for done, (scenario, plan) in enumerate(plans):
                if self.result.plans and time.monotonic() > end:
                    self.result.over_budget = len(plans) - done
                    break
                begin(self._run.masker.text(f"{scenario.title}: {plan.fault}"))
                self._try(scenario, plan)

    def _try(self, scenario: PlanRunner, plan: Plan) -> None:
        results = self.result
        scenario.learn()
        if scenario.flake or not scenario.is_stable(plan):
            results.pruned += 1
        else:
            found = len(results.findings)
            scenario.try_plan(plan)
            for finding in results.findings[found:]:
                progress.say(
                    self._run.masker.text(
                        f"finding {finding.tried.id}: {finding.differences[0].text}"
                    )
                )
        if (
            scenario.flake
            and (note := f"{scenario.title}: {scenario.flake}") not in results.problems
        ):
            results.problems.append(note)

    def _try_again(self, scenarios: list[PlanRunner], id_: str) -> None:
        for scenario in scenarios:
            scenario.learn()
            if scenario.flake:
                raise GherkubeError(f"{scenario.title}: {scenario.flake}")
            plan = next((p for p in scenario.plans() if p.id_in(scenario.item.nodeid) == id_), None)
            if plan is None:
                self.result.notes.append(no_plan(id_, "clean run of its scenario"))
                continue
            progress.say(self._run.masker.text(f"{scenario.title}: {plan.fault}"))
            scenario.try_plan(plan, is_replay=True)


def no_plan(id_: str, where: str) -> str:
    return (
        f'No {where} has the plan "{id_}". An id changes with the scenario\'s name and steps, and '
        "with the system's writes. Run `gherkube chaos` again."
    )
