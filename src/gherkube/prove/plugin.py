"""The pytest plugin that takes over the run loop: a clean run, then the reruns."""

import dataclasses
from collections.abc import Callable, Generator, Sequence

import pytest

from gherkube import progress
from gherkube.clusters.base import AUDIT
from gherkube.errors import GherkubeError, InputError, SetupError
from gherkube.kube.audit import AuditReader
from gherkube.plugin.activation import parts_of
from gherkube.plugin.attempts import Attempt, AttemptRunner
from gherkube.plugin.items import ScenarioItem, acknowledged
from gherkube.prove.faults import FaultRunner, PlannedFault
from gherkube.prove.no_operator import NoOperatorRunner
from gherkube.prove.permissions import permission_use
from gherkube.prove.proof import FaultProof, Proof, ScenarioProof
from gherkube.prove.sections import sections_of
from gherkube.prove.selection import ConfiguredFault, select_faults, validate_faults
from gherkube.prove.thens import always_vacuous
from gherkube.report.text import counted
from gherkube.run.run import Run


class Prover:
    """Runs the selected scenarios, reruns them, and collects the verdicts in `proof`."""

    def __init__(self, fault_names: Sequence[str], *, is_strict: bool, has_faults: bool) -> None:
        self.proof = Proof(is_strict)
        self._has_faults = has_faults
        self._fault_names = fault_names
        self._runner = AttemptRunner()
        self._collected: list[ScenarioItem] = []
        self._selected: list[ScenarioItem] = []
        """The scenarios that the filters kept, of all shards."""
        self._to_rerun: set[pytest.Item] = set()
        """The scenarios that this shard reruns without their systems."""
        self._faults: list[ConfiguredFault] = []
        self._clean: list[Attempt] = []
        self._status: int | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        parts = parts_of(session.config)
        assert parts.record is not None  # `prove` runs without xdist workers
        self._run, self._record, self._collection = parts.run, parts.record, parts.collection
        self._shard = parts.options.shard
        self._no_operator = NoOperatorRunner(self._runner, self._run)
        session.config.pluginmanager.register(self._runner, "gherkube-reruns")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, ScenarioItem):
            self._collected.append(item)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Select and shard the faults. This runs after the filters, and before sharding."""
        self._selected = [item for item in items if isinstance(item, ScenarioItem)]
        declared = {name for item in self._selected for name in item.linted.systems}
        faults: list[ConfiguredFault] = []
        problems = self._collection.problems
        try:
            faults = select_faults(self._fault_names, self._run.config) if self._has_faults else []
            relevant = [fault for fault in faults if fault.system in declared]
            problems += validate_faults(relevant, self._collected, self._run.config)
        except GherkubeError as error:
            problems.append(InputError(error.message, at=error.at))
        faults.sort(key=lambda fault: fault.system not in declared)  # to shard evenly
        number, count = self._shard or (1, 1)
        self._faults = faults[number - 1 :: count]
        kept = _scenarios_for(faults, self._selected) if self._fault_names else self._selected
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collection.problems:
            return None
        self._to_rerun = set() if self._fault_names else set(session.items)
        try:
            audit = self._begin_audit()
            self._run_clean(session)
            self._list_permissions(audit)
            self._rerun()
            self._name_vacuous_thens()
            self._status = self.proof.exit_status
        except GherkubeError as error:
            self.proof.problems.append(self._run.masker.text(str(error)))
            self._status = error.exit_status
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._status is not None:
            session.exitstatus = self._status
        suffix = f" (shard {self._shard[0]}/{self._shard[1]})" if self._shard else ""
        for section in sections_of(self.proof):
            self._record.add(dataclasses.replace(section, title=section.title + suffix))
        yield

    def _begin_audit(self) -> dict[str, AuditReader]:
        """Start reading the audit logs, by cluster, if permissions are to be listed."""
        if not self._to_rerun:
            return {}
        own = filter(self._to_rerun.__contains__, self._selected)
        named = (name for item in own for name in item.linted.clusters)
        clusters = dict.fromkeys([self._run.cluster_name, *sorted(named)])
        return {name: log for name in clusters if (log := self._audit_of(self._run.on(name)))}

    def _audit_of(self, run: Run) -> AuditReader | None:
        if AUDIT not in run.cluster.capabilities:
            note = f"Permissions{run.where} are not listed: this cluster has no audit log."
            self.proof.notes.append(note)
            return None
        was_up, audit = run.has_cluster, run.session.audit_from_now()
        if was_up:  # a system may be running already; restart it to see what start-up needs
            own = filter(self._to_rerun.__contains__, self._selected)
            scenarios = [item for item in own if "skip" not in item.case.tags]
            for name in dict.fromkeys(name for item in scenarios for name in item.linted.systems):
                if run.config.systems[name].cluster == run.cluster_name:
                    run.system(name).reinstall(None)
        return audit

    def _run_clean(self, session: pytest.Session) -> None:
        """Run this shard's scenarios and, unreported, those that only its faults need."""
        planned = set(session.items)
        needed = {*planned, *_scenarios_for(self._faults, self._selected)}
        for item in filter(needed.__contains__, self._selected):
            is_rerun = item in self._to_rerun
            clean = self._no_operator.clean_attempt(item) if is_rerun else Attempt(item)
            self._runner.run(clean, report=item in planned or not planned)
            self._clean.append(clean)
            self.proof.scenarios[item.nodeid] = self._entry(clean)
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
            self.proof.permissions = [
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
                    entry = self.proof.scenarios[clean.item.nodeid]
                    begin(f"no operator: {entry.title}")
                    entry.verdict, entry.reason = self._no_operator.try_scenario(clean)
            finally:
                self._no_operator.restore_systems()
            for system, faults in plan.items():
                self._try_faults(system, faults, begin)

    def _name_vacuous_thens(self) -> None:
        caught = {fault.caught_at for fault in self.proof.faults if fault.caught_at}
        for item, index, reason in always_vacuous(self._no_operator.vacuous_thens, caught):
            result = self._record.scenarios[item.nodeid]
            step = result.steps[index]  # masked
            message = f"`{step.keyword} {step.text}` {reason}"
            warning = item.case.warning(item.case.steps[index], "vacuous-then", message)
            warning = acknowledged(item, warning)
            self._record.add(dataclasses.replace(result, warnings=[*result.warnings, warning]))
            if not warning.reason:
                self.proof.thens.append(warning)

    def _plan_faults(self) -> dict[str, list[PlannedFault]]:
        """Add an entry for each fault, and return those that can be tried, by system."""
        installed = {name for clean in self._clean for name in clean.installed}
        installed |= {name for item in self._selected for name in item.linted.systems}
        relevant = [fault for fault in self._faults if fault.system in installed]
        matched = {name for fault in relevant for name in (fault.name, fault.title)}
        unmatched = set(self._fault_names) - matched
        relevant += [fault for fault in self._faults if {fault.name, fault.title} & unmatched]
        plan: dict[str, list[PlannedFault]] = {}
        for fault in relevant:
            proof = FaultProof(fault.system, fault.name, is_requested=bool(self._fault_names))
            self.proof.faults.append(proof)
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


def _scenarios_for(
    faults: Sequence[ConfiguredFault], items: Sequence[ScenarioItem]
) -> list[ScenarioItem]:
    return [item for item in items if any(fault.may_apply_to(item) for fault in faults)]
