"""The pytest plugin that takes over the run loop: a clean run, then the reruns."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Generator, Sequence

import pytest

from gherkube import progress
from gherkube.errors import ExitStatus, GherkubeError, InputError
from gherkube.kube.audit import AuditReader
from gherkube.plugin.collection import Collector
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.absence import try_without_systems
from gherkube.prove.attempts import Attempt, Runner
from gherkube.prove.faults import Hunt
from gherkube.prove.grants import permission_use
from gherkube.prove.proof import FaultProof, Proof, ScenarioProof
from gherkube.prove.selection import Seeded, faults_named, mistakes_in
from gherkube.scenario.run import Run


class Prover:
    def __init__(self, fault_names: Sequence[str]) -> None:
        self.proof = Proof()
        self._fault_names = fault_names
        self._runner = Runner()
        self._collected: list[ScenarioItem] = []
        self._selected: list[ScenarioItem] = []
        self._own: list[ScenarioItem] = []
        """Those that this run tries without their systems."""
        self._faults: list[Seeded] = []
        self._clean: list[Attempt] = []
        self._status: int | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        plugins = session.config.pluginmanager
        self._collector: Collector = plugins.getplugin("gherkube-collector")  # type: ignore[assignment]
        self._run: Run = plugins.getplugin("gherkube-executor").run  # type: ignore[union-attr]
        plugins.register(self._runner, "gherkube-reruns")
        # A fault needs all of its scenarios, so the work is sharded here, not the collection.
        self._shard = self._collector.options.shard or (1, 1)
        self._collector.options = dataclasses.replace(self._collector.options, shard=None)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, ScenarioItem):
            self._collected.append(item)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        self._selected = [item for item in items if isinstance(item, ScenarioItem)]
        part = slice(self._shard[0] - 1, None, self._shard[1])
        self._own = [] if self._fault_names else self._selected[part]
        announced = {name for item in self._selected for name in item.reading.systems}
        try:
            faults = faults_named(self._fault_names, self._run.config)
            faults.sort(key=lambda seeded: seeded.system not in announced)  # to shard evenly
            meant = [seeded for seeded in faults if seeded.system in announced]
            self._collector.problems += mistakes_in(meant, self._collected, self._run.config)
            self._faults = faults[part]
        except GherkubeError as error:
            self._collector.problems.append(InputError(error.message, at=error.at))
        needed = [
            item
            for item in self._selected
            if item in self._own or any(seeded.may_be_for(item) for seeded in self._faults)
        ]
        config.hook.pytest_deselected(items=[item for item in items if item not in needed])
        items[:] = needed

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collector.problems:
            return None
        try:
            audit = self._begin_audit(session)
            self._run_clean(session)
            self._list_permissions(audit)
            self._rerun()
            self._status = self.proof.exit_status
        except GherkubeError as error:
            self.proof.problems.append(self._run.masker.text(str(error)))
            self._status = error.exit_status
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._status not in (None, ExitStatus.PASSED):
            session.exitstatus = self._status
        yield

    def _begin_audit(self, session: pytest.Session) -> AuditReader | None:
        run = self._run
        if not self._own:
            return None
        if "audit" not in run.cluster.capabilities:
            self.proof.notes.append("Permissions are not listed: this cluster has no audit log.")
            return None
        was_up = run.has_cluster
        audit = run.site.audit_from_now()
        for name in {name for item in self._own for name in item.reading.systems} if was_up else ():
            run.system(name).reinstall(None)  # start-up needs grants of its own
        return audit

    def _run_clean(self, session: pytest.Session) -> None:
        for item in session.items:
            assert isinstance(item, ScenarioItem)
            clean = self._runner.run(Attempt(item), is_clean=True)
            self._clean.append(clean)
            self.proof.scenarios[item.nodeid] = self._entry(clean)
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)

    def _entry(self, clean: Attempt) -> ScenarioProof:
        result, item = clean.result, clean.item
        place = f"{result.file}:{result.line}"
        entry = ScenarioProof(result.id, place, result.name, item.case.tag_values("id"))
        if result.status == "failed":
            entry.verdict = "inconclusive"
            entry.reason = f"It fails in the clean run, so it proves nothing.\n{clean.account()}"
        elif result.status != "passed":
            entry.verdict = "not tried"
            entry.reason = f"It proves nothing ({result.status}): {result.reason}"
        elif item in self._own:
            entry.verdict = "not tried"
            entry.reason = "The run ended first." if clean.installed else "It installs no system."
            if "static" in result.tags:
                entry.verdict, entry.reason = "static", ""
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
            if clean.installed and self._is_open(clean) and clean.item in self._own
        ]
        hunts = self._plan_hunts()
        terminal = self._clean and self._clean[0].item.config.get_terminal_writer()
        if terminal and terminal.width_of_current_line:
            terminal.line()
            terminal.flush()
        total = len(own) + sum(len(faults) + 1 for faults in hunts.values())
        with progress.counting(total) as begin:
            try:
                for clean in own:
                    entry = self.proof.scenarios[clean.item.nodeid]
                    begin(f"no operator: {entry.title}")
                    entry.verdict, entry.reason = try_without_systems(
                        self._runner, self._run, clean
                    )
            finally:
                self._release_systems()
            for system, faults in hunts.items():
                self._hunt(system, faults, begin)

    def _is_open(self, clean: Attempt) -> bool:
        return clean.result.status == "passed" and "static" not in clean.result.tags

    def _release_systems(self) -> None:
        for system in self._run.systems.values():
            if system.is_held:
                system.is_held = False
                with contextlib.suppress(GherkubeError):  # the next run restores it
                    system.restore()

    def _plan_hunts(self) -> dict[str, list[tuple[Seeded, FaultProof, list[Attempt]]]]:
        installed = {name for clean in self._clean for name in clean.installed}
        installed |= {name for item in self._selected for name in item.reading.systems}
        meant = [seeded for seeded in self._faults if seeded.system in installed]
        hunts: dict[str, list[tuple[Seeded, FaultProof, list[Attempt]]]] = {}
        for seeded in meant or (self._faults if self._fault_names else []):
            proof = FaultProof(seeded.system, seeded.name)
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

    def _hunt(
        self,
        system: str,
        faults: Sequence[tuple[Seeded, FaultProof, list[Attempt]]],
        begin: Callable[[str], None],
    ) -> None:
        hunt = Hunt(self._runner, self._run, system)
        try:
            for seeded, proof, scenarios in faults:
                begin(f"fault {seeded.title}")
                hunt.try_fault(seeded, proof, scenarios)
            begin(f'the scenarios that caught a fault of "{system}", without it')
            hunt.verify()
        finally:
            hunt.lift()
