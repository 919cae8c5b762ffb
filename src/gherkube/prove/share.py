"""Proves some scenarios and faults on one cluster: a clean run, then the reruns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pytest

from gherkube import progress
from gherkube.clusters.base import AUDIT
from gherkube.errors import GherkubeError, SetupError
from gherkube.kube.audit import AuditReader
from gherkube.plugin.attempts import Attempt, AttemptRunner
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.faults import FaultRunner, PlannedFault
from gherkube.prove.no_operator import NoOperatorRunner
from gherkube.prove.permissions import permission_use
from gherkube.prove.proof import FaultProof, Proof, ScenarioProof
from gherkube.prove.selection import ConfiguredFault, scenarios_for
from gherkube.report.text import counted
from gherkube.run.run import Run


@dataclass
class Task:
    """What one cluster is to prove."""

    selected: Sequence[ScenarioItem]
    """The scenarios that the filters kept, of all shards and clusters."""
    own: Collection[ScenarioItem]
    """Those that it reports and, unless faults were named, reruns without their systems."""
    faults: Sequence[ConfiguredFault]
    fault_names: Sequence[str]
    """Those given with --fault."""
    matched: Collection[str]
    """The names and titles of the faults, of any task, whose system a scenario names."""


class ProofShare:
    """Works through a task, and collects the verdicts in `result`."""

    def __init__(
        self, task: Task, session: pytest.Session, runner: AttemptRunner, run: Run
    ) -> None:
        self.result = Proof()
        self._task, self._session, self._runner, self._run = task, session, runner, run
        self._to_rerun = set() if task.fault_names else set(task.own)
        self._no_operator = NoOperatorRunner(runner, run)
        self._clean: list[Attempt] = []

    def work(self) -> None:
        try:
            audit = self._begin_audit()
            self._run_clean()
            self._list_permissions(audit)
            self._rerun()
            found = self._no_operator.vacuous_thens
            self.result.vacuous_steps = {item.nodeid: steps for item, steps in found.items()}
        except GherkubeError as error:
            self.result.end_by(error, self._run.masker.text)

    def _begin_audit(self) -> dict[str, AuditReader]:
        """Start reading the audit logs, by cluster, if permissions are to be listed."""
        if not self._to_rerun:
            return {}
        own = filter(self._to_rerun.__contains__, self._task.selected)
        named = (name for item in own for name in item.linted.clusters)
        clusters = dict.fromkeys([self._run.cluster_name, *sorted(named)])
        return {name: log for name in clusters if (log := self._audit_of(self._run.on(name)))}

    def _audit_of(self, run: Run) -> AuditReader | None:
        if AUDIT not in run.cluster.capabilities:
            note = f"Permissions{run.where} are not listed: this cluster has no audit log."
            self.result.notes.append(note)
            return None
        was_up, audit = run.has_cluster, run.session.audit_from_now()
        if was_up:  # a system may be running already; restart it to see what start-up needs
            own = filter(self._to_rerun.__contains__, self._task.selected)
            scenarios = [item for item in own if "skip" not in item.case.tags]
            for name in dict.fromkeys(name for item in scenarios for name in item.linted.systems):
                if run.config.systems[name].cluster == run.cluster_name:
                    run.system(name).reinstall(None)
        return audit

    def _run_clean(self) -> None:
        """Run its own scenarios and, unreported, those that only its faults need."""
        session, planned = self._session, set(self._task.own)
        needed = {*planned, *scenarios_for(self._task.faults, self._task.selected)}
        for item in filter(needed.__contains__, self._task.selected):
            is_rerun = item in self._to_rerun
            clean = self._no_operator.clean_attempt(item) if is_rerun else Attempt(item)
            self._runner.run(clean, report=item in planned or not planned)
            self._clean.append(clean)
            self.result.scenarios[item.nodeid] = self._entry(clean)
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)
            if isinstance(clean.error, SetupError):
                raise clean.error

    def _entry(self, clean: Attempt) -> ScenarioProof:
        result = clean.result
        location = f"{result.file}:{result.line}"
        entry = ScenarioProof(result.id, location, result.name, result.requirements)
        if result.status == "failed":
            entry.verdict, summary = "inconclusive", clean.failure_summary()
            entry.reason = f"It fails in the clean run, so it proves nothing.\n{summary}"
        elif result.status != "passed":
            entry.verdict = "not tried"
            entry.reason = f"It proves nothing ({result.status}): {result.reason}"
        elif clean.item in self._to_rerun and "static" in result.tags:
            entry.verdict = "static"
        elif clean.item in self._to_rerun:
            entry.verdict = "not tried"
            entry.reason = "The run ended first." if clean.installed else "It installs no system."
        return entry

    def _list_permissions(self, audits: dict[str, AuditReader]) -> None:
        if audits:
            self.result.permissions = [
                permission_use(self._run.system(name), audits[system.cluster].requests())
                for name, system in self._run.config.systems.items()
                if system.cluster in audits
                and any(name in clean.installed for clean in self._clean)
            ]

    def _rerun(self) -> None:
        scenarios = [
            clean
            for clean in self._clean
            if clean.item in self._to_rerun
            and clean.installed
            and clean.result.status == "passed"
            and "static" not in clean.result.tags
        ]
        plan = self._plan_faults()
        fault_count = sum(map(len, plan.values()))
        progress.say(
            f"the clean run is over; now {counted(len(scenarios), 'scenario')} with no operator, "
            f"and {counted(fault_count, 'fault')}"
        )
        # Each system's faults are followed by one verification.
        with progress.counting(len(scenarios) + fault_count + len(plan)) as begin:
            try:
                for clean in self._no_operator.in_order(scenarios):
                    entry = self.result.scenarios[clean.item.nodeid]
                    begin(f"no operator: {entry.title}")
                    entry.verdict, entry.reason = self._no_operator.try_scenario(clean)
            finally:
                self._no_operator.restore_systems()
            for system, faults in plan.items():
                self._try_faults(system, faults, begin)

    def _plan_faults(self) -> dict[str, list[PlannedFault]]:
        """Add an entry for each fault, and return those that can be tried, by system."""
        installed = {name for clean in self._clean for name in clean.installed}
        installed |= {name for item in self._task.selected for name in item.linted.systems}
        relevant = [fault for fault in self._task.faults if fault.system in installed]
        matched = {name for fault in relevant for name in (fault.name, fault.title)}
        unmatched = set(self._task.fault_names) - matched - set(self._task.matched)
        relevant += [fault for fault in self._task.faults if {fault.name, fault.title} & unmatched]
        plan: dict[str, list[PlannedFault]] = {}
        for fault in relevant:
            proof = FaultProof(fault.system, fault.name, is_requested=bool(self._task.fault_names))
            self.result.faults.append(proof)
            selected = [
                clean
                for clean in self._clean
                if fault.applies_to(clean.item, {*clean.installed, *clean.item.linted.systems})
            ]
            usable = [clean for clean in selected if clean.result.status == "passed"]
            if usable:
                usable.sort(key=lambda clean: sum(step.seconds for step in clean.result.steps))
                plan.setdefault(fault.system, []).append(PlannedFault(fault, proof, usable))
            elif selected:
                proof.reason = "None of its scenarios passed in the clean run."
            else:
                ids = ", ".join(fault.settings.caught_by)
                proof.reason = f"None of its scenarios{ids and f' ({ids})'} was selected."
        return plan

    def _try_faults(
        self, system: str, faults: list[PlannedFault], begin: Callable[[str], None]
    ) -> None:
        runner = FaultRunner(self._runner, self._run, system)
        try:
            for planned in faults:
                begin(f"fault {planned.fault.title}")
                runner.try_fault(planned)
            begin(f'the scenarios that caught a fault of "{system}", without it')
            runner.verify()
        finally:
            runner.remove_fault()
