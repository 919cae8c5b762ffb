"""The pytest plugin that takes over the run loop: a clean run, then the reruns."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Generator, Sequence
from typing import Any

import pytest

from gherkube import progress
from gherkube.errors import GherkubeError, InputError, SetupError
from gherkube.kube.audit import AuditReader
from gherkube.plugin.collection import Collector
from gherkube.plugin.items import ScenarioItem
from gherkube.plugin.main_process import MainProcessPlugin
from gherkube.prove.attempts import Attempt, Runner
from gherkube.prove.faults import Hunt
from gherkube.prove.no_operator import Absence
from gherkube.prove.permissions import permission_use
from gherkube.prove.proof import FaultProof, Proof, ScenarioProof
from gherkube.prove.sections import sections_of
from gherkube.prove.selection import Seeded, faults_named, mistakes_in
from gherkube.report.text import counted
from gherkube.run.run import Run

Quarry = tuple[Seeded, FaultProof, list[Attempt]]
"""A fault, its entry, and the clean runs of the scenarios that are to meet it."""


class Prover:
    def __init__(self, fault_names: Sequence[str]) -> None:
        self.proof = Proof()
        self._fault_names = fault_names
        self._runner = Runner()
        self._collected: list[ScenarioItem] = []
        self._selected: list[ScenarioItem] = []
        """Of all shards."""
        self._own: set[pytest.Item] = set()
        """Those that this run tries without their systems."""
        self._faults: list[Seeded] = []
        self._clean: list[Attempt] = []
        self._status: int | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        plugins: Any = session.config.pluginmanager
        self._collector: Collector = plugins.getplugin("gherkube-collector")
        self._director: MainProcessPlugin = plugins.getplugin("gherkube-director")
        self._run: Run = plugins.getplugin("gherkube-executor").run
        self._absence = Absence(self._runner, self._run)
        plugins.register(self._runner, "gherkube-reruns")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, ScenarioItem):
            self._collected.append(item)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Comes after the filters, and before the scenarios are sharded."""
        self._selected = [item for item in items if isinstance(item, ScenarioItem)]
        announced = {name for item in self._selected for name in item.reading.systems}
        faults: list[Seeded] = []
        try:
            faults = faults_named(self._fault_names, self._run.config)
            meant = [seeded for seeded in faults if seeded.system in announced]
            self._collector.problems += mistakes_in(meant, self._collected, self._run.config)
        except GherkubeError as error:
            self._collector.problems.append(InputError(error.message, at=error.at))
        faults.sort(key=lambda seeded: seeded.system not in announced)  # to shard evenly
        number, count = self._collector.options.shard or (1, 1)
        self._faults = faults[number - 1 :: count]
        kept = _for_any(faults, self._selected) if self._fault_names else self._selected
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collector.problems:
            return None
        self._own = set() if self._fault_names else set(session.items)
        try:
            audit = self._begin_audit()
            self._run_clean(session)
            self._list_permissions(audit)
            self._rerun()
            self._status = self.proof.exit_status
        except GherkubeError as error:
            self.proof.problems.append(self._run.masker.text(str(error)))
            self._status = error.exit_status
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._status is not None:
            session.exitstatus = self._status
        shard = self._collector.options.shard
        suffix = f" (shard {shard[0]}/{shard[1]})" if shard else ""
        for section in sections_of(self.proof):
            self._director.record.add(dataclasses.replace(section, title=section.title + suffix))
        yield

    def _begin_audit(self) -> AuditReader | None:
        run = self._run
        if not self._own:
            return None
        if "audit" not in run.cluster.capabilities:
            self.proof.notes.append("Permissions are not listed: this cluster has no audit log.")
            return None
        was_up, audit = run.has_cluster, run.session.audit_from_now()
        own = [
            item for item in self._selected if item in self._own and "skip" not in item.case.tags
        ]
        for name in dict.fromkeys(name for item in own for name in item.reading.systems):
            if was_up:  # so it may be running already, and start-up needs grants of its own
                run.system(name).reinstall(None)
        return audit

    def _run_clean(self, session: pytest.Session) -> None:
        """A fault needs all of its scenarios; those of another shard are that shard's to report."""
        planned = set(session.items)
        needed = {*planned, *_for_any(self._faults, self._selected)}
        for item in filter(needed.__contains__, self._selected):
            clean = self._absence.clean_attempt(item) if item in self._own else Attempt(item)
            self._runner.run(clean, is_shown=item in planned or not planned)
            self._clean.append(clean)
            self.proof.scenarios[item.nodeid] = self._entry(clean)
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)
            if isinstance(clean.error, SetupError):
                raise clean.error

    def _entry(self, clean: Attempt) -> ScenarioProof:
        result = clean.result
        place = f"{result.file}:{result.line}"
        entry = ScenarioProof(result.id, place, result.name, result.requirements)
        if result.status == "failed":
            entry.verdict = "inconclusive"
            entry.reason = f"It fails in the clean run, so it proves nothing.\n{clean.account()}"
        elif result.status != "passed":
            entry.verdict = "not tried"
            entry.reason = f"It proves nothing ({result.status}): {result.reason}"
        elif clean.item in self._own and "static" in result.tags:
            entry.verdict = "static"
        elif clean.item in self._own:
            entry.verdict = "not tried"
            entry.reason = "The run ended first." if clean.installed else "It installs no system."
        return entry

    def _list_permissions(self, audit: AuditReader | None) -> None:
        if audit:
            requests = audit.requests()
            self.proof.permissions = [
                permission_use(self._run.system(name), requests)
                for name in self._run.config.systems
                if any(name in clean.installed for clean in self._clean)
            ]

    def _rerun(self) -> None:
        own = [
            clean
            for clean in self._clean
            if clean.item in self._own
            and clean.installed
            and clean.result.status == "passed"
            and "static" not in clean.result.tags
        ]
        hunts = self._plan_hunts()
        progress.say(f"the clean run is over; now {_work(len(own), sum(map(len, hunts.values())))}")
        with progress.counting(len(own) + sum(len(each) + 1 for each in hunts.values())) as begin:
            try:
                for clean in self._absence.in_order(own):
                    entry = self.proof.scenarios[clean.item.nodeid]
                    begin(f"no operator: {entry.title}")
                    entry.verdict, entry.reason = self._absence.try_scenario(clean)
            finally:
                self._absence.release()
            for system, quarries in hunts.items():
                self._hunt(system, quarries, begin)

    def _plan_hunts(self) -> dict[str, list[Quarry]]:
        installed = {name for clean in self._clean for name in clean.installed}
        installed |= {name for item in self._selected for name in item.reading.systems}
        meant = [seeded for seeded in self._faults if seeded.system in installed]
        answered = {word for seeded in meant for word in (seeded.name, seeded.title)}
        unanswered = set(self._fault_names) - answered
        meant += [seeded for seeded in self._faults if {seeded.name, seeded.title} & unanswered]
        hunts: dict[str, list[Quarry]] = {}
        for seeded in meant:
            proof = FaultProof(seeded.system, seeded.name, is_named=bool(self._fault_names))
            self.proof.faults.append(proof)
            selected = [
                clean
                for clean in self._clean
                if seeded.is_for(clean.item, {*clean.installed, *clean.item.reading.systems})
            ]
            usable = [clean for clean in selected if clean.result.status == "passed"]
            if usable:
                usable.sort(key=lambda clean: sum(step.seconds for step in clean.result.steps))
                hunts.setdefault(seeded.system, []).append((seeded, proof, usable))
            elif selected:
                proof.reason = "None of its scenarios passed in the clean run."
            else:
                ids = ", ".join(seeded.fault.caught_by)
                proof.reason = f"None of its scenarios{ids and f' ({ids})'} was selected."
        return hunts

    def _hunt(self, system: str, quarries: list[Quarry], begin: Callable[[str], None]) -> None:
        hunt = Hunt(self._runner, self._run, system)
        try:
            for seeded, proof, scenarios in quarries:
                begin(f"fault {seeded.title}")
                hunt.try_fault(seeded, proof, scenarios)
            begin(f'the scenarios that caught a fault of "{system}", without it')
            hunt.verify()
        finally:
            hunt.lift()


def _for_any(faults: Sequence[Seeded], items: Sequence[ScenarioItem]) -> list[ScenarioItem]:
    return [item for item in items if any(seeded.may_be_for(item) for seeded in faults)]


def _work(scenarios: int, faults: int) -> str:
    return f"{counted(scenarios, 'scenario')} with no operator, and {counted(faults, 'fault')}"
