"""Tries the plans of one scenario, and confirms each alarm before it becomes a finding."""

import re
import shlex
import time

from gherkube.chaos.observation import Observation, Snapshot
from gherkube.chaos.oracles import Baseline, Difference
from gherkube.chaos.plans import Plan, plans_of
from gherkube.chaos.results import Finding, Results, TriedPlan
from gherkube.chaos.runs import CleanRun, FaultyRun, Runs
from gherkube.chaos.variants import Variant
from gherkube.errors import SetupError, SystemCrashed
from gherkube.plugin.attempts import UNLIMITED, Attempt, reduced_timeouts
from gherkube.plugin.collection import CollectionPlugin
from gherkube.plugin.rerun import rerun_command
from gherkube.proxy.faults import NeverFired, StaleView
from gherkube.report.entries import ObjectChange
from gherkube.run.run import Run

CLEAN_RUNS = 3
_PATIENCE_SECONDS = 5.0
"""How much longer than a clean run a first try waits. A replay has the full time-outs."""
_OF_THE_VIEW = ("stale", "coalesce")
_MOST_THENS = 3
_WATCH_LIST = (
    "This needs watch-list turned off, as on Kubernetes 1.33 or with "
    "KUBE_FEATURE_WatchListClient=false. A client that uses it never starts on a stale view."
)


class PlanRunner:
    """One passing scenario: its clean runs, and the plans that come of them."""

    def __init__(
        self, first: CleanRun, runs: Runs, run: Run, collection: CollectionPlugin, results: Results
    ) -> None:
        assert first.seen is not None
        self._runs, self._run, self._collection, self._results = runs, run, collection, results
        self.item, self._first = first.attempt.item, first.attempt.result
        self.title = f"{self._first.file}:{self._first.line}: {self._first.name}"
        self._clean: list[Observation] = [first.seen]
        self._has_waited_long = False
        self.flake: str | None = None
        """How a later clean run failed, after which no result of the scenario means anything."""

    def plans(self) -> list[Plan]:
        """Return the plans of any clean run so far."""
        return list({plan.key: plan for each in self._plans_by_run() for plan in each}.values())

    def learn(self) -> None:
        """Complete the clean runs that show what varies."""
        while len(self._clean) < CLEAN_RUNS and not self.flake:
            self._run_clean(self._run.config.settling_time)

    def is_stable(self, plan: Plan) -> bool:
        """Whether each clean run has the plan's trigger."""
        return all(any(plan.key == p.key for p in each) for each in self._plans_by_run())

    def try_plan(self, plan: Plan, *, is_replay: bool = False) -> None:
        tried = TriedPlan(plan.id_in(self.item.nodeid), plan, self.title)
        variant = Variant(
            self.item, plan, self._clean[0].installed_by[plan.system], self._collection
        )
        began = time.monotonic()
        first = self._run_faulty(variant, plan, is_patient=is_replay)
        tried.seconds = time.monotonic() - began
        if alarm := self._judge(tried, variant, first):
            self._confirm(tried, variant, first, alarm)
        self._results.plans.append(tried)

    def _confirm(
        self, tried: TriedPlan, variant: Variant, first: FaultyRun, alarm: list[Difference]
    ) -> None:
        plan = tried.plan
        self._restart(plan)
        damage = self._symptoms(plan, alarm), self._fault_of(plan), alarm[0]
        if finding := self._results.explaining(*damage):
            tried.verdict, tried.reason = "finding", f"Like {finding.tried.id}."
            finding.also.append(tried)
            return
        # Late work of the system, or a field that seldom varies, is not the fault's doing.
        self._run_clean(1 if self._has_waited_long else _PATIENCE_SECONDS)
        self._has_waited_long = True
        if self.flake:
            tried.verdict, tried.reason = "inconclusive", self.flake
            return
        if first.differences and first.snapshot and not self._compare(plan, first.snapshot):
            tried.verdict = "survived"
            return
        replay = self._run_faulty(variant, plan, is_patient=True)
        again = self._judge(tried, variant, replay)
        if not {each.symptom for each in alarm} & {each.symptom for each in again}:
            tried.verdict = "not confirmed"
            tried.reason = f"It did not happen again with the full time-outs: {alarm[0].text}"
            return
        self._restart(plan)
        tried.verdict = "finding"
        self._results.findings.append(self._finding(tried, variant, replay, again))

    def _judge(self, tried: TriedPlan, variant: Variant, run: FaultyRun) -> list[Difference]:
        """Return what went wrong. If nothing did, or nothing can be said, set the verdict."""
        attempt, result = run.attempt, run.attempt.result
        if isinstance(attempt.error, SetupError):
            raise attempt.error
        summary = attempt.failure_summary()
        if not run.has_fired or isinstance(attempt.error, NeverFired):
            tried.verdict, tried.reason = "not tried", summary
            return []
        if run.differences:
            return run.differences
        if result.status == "passed":
            tried.verdict, tried.reason = "survived", ""
            return []
        if isinstance(attempt.error, SystemCrashed) and not run.had_false_start:
            return [Difference("check", "crash", summary)]
        if result.failure is None and result.cleanup_failure:
            return [Difference("check", "clean-up", f"The clean-up failed: {summary}")]
        # While a system restarts, the API server refuses what its webhooks would have to admit.
        is_down = "failed calling webhook" in (result.failure.message if result.failure else "")
        step = attempt.failed_step
        if step is not None and attempt.failed_a_check and not is_down:
            return [Difference("check", result.steps[step].text, summary)]
        tried.verdict, tried.reason = "inconclusive", summary
        return []

    def _symptoms(self, plan: Plan, differences: list[Difference]) -> set[str]:
        """An interrupted reconcile has one cause, however it was interrupted."""
        cause = self._fault_of(plan) if plan.pattern in _OF_THE_VIEW else plan.system
        return {f"{cause}: {each.symptom}" for each in differences}

    def _fault_of(self, plan: Plan) -> str:
        """The fault and the step that it hits, which other scenarios may have too."""
        fault = re.sub(r"the (next|\d+\w\w)", "a", plan.added[0][1])
        return f"{fault}, {self.item.case.steps[plan.step].text}"

    def _finding(
        self, tried: TriedPlan, variant: Variant, run: FaultyRun, differences: list[Difference]
    ) -> Finding:
        plan, result = tried.plan, run.attempt.result
        fired = max(fault.fired_at for fault in run.faults)
        changes = result.evidence.changes if result.evidence else []
        fault = ObjectChange(fired, "The fault", "fired", [], [plan.fault])
        is_off = any(isinstance(f, StaleView) and f.refused_watch_list for f in run.faults)
        command = shlex.split(rerun_command(self.item, self._run))
        thens = [each.then for each in differences if each.then][:_MOST_THENS]
        return Finding(
            tried,
            self._fault_of(plan),
            self._symptoms(plan, differences),
            differences,
            result,
            sorted([*changes, fault], key=lambda change: change.time),
            [_WATCH_LIST] * is_off,
            shlex.join(["gherkube", "chaos", *command[2:], "--replay", tried.id]),
            variant.as_text(thens),
        )

    def _run_faulty(self, variant: Variant, plan: Plan, *, is_patient: bool) -> FaultyRun:
        usual = [seconds + _PATIENCE_SECONDS for seconds in reduced_timeouts(self._first)]
        timeouts = [UNLIMITED if index is None else usual[index] for index in variant.origins]
        return self._runs.faulty(
            Attempt(variant.item, () if is_patient else timeouts),
            set.intersection(*(each.resources for each in self._clean)),
            plan.about,
            lambda snapshot: self._compare(plan, snapshot),
            None if is_patient else _PATIENCE_SECONDS,
        )

    def _compare(self, plan: Plan, snapshot: Snapshot) -> list[Difference]:
        resources = set.intersection(*(each.resources for each in self._clean))
        baseline = Baseline([each.snapshot.only(resources) for each in self._clean])
        history = baseline.history(snapshot, only_lasting=plan.pattern in _OF_THE_VIEW)
        return [*(() if plan.hides_deletion else history), *baseline.end_state(snapshot)]

    def _run_clean(self, idle: float) -> None:
        clean = self._runs.clean(self.item, idle)
        if isinstance(clean.attempt.error, SetupError):
            raise clean.attempt.error
        if clean.seen:
            self._clean.append(clean.seen)
        else:
            summary = clean.attempt.failure_summary()
            self.flake = f"It passed once, and then failed without a fault: {summary}"

    def _restart(self, plan: Plan) -> None:
        """Give the next run a process that the fault has not touched."""
        self._run.proxies[plan.system].restart()

    def _plans_by_run(self) -> list[list[Plan]]:
        lines = [step.line for step in self.item.case.steps]
        return [plans_of(seen, self.item.linted.roles, lines) for seen in self._clean]
