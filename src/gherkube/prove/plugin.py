"""The pytest plugin that takes over the run loop: it selects the work, and divides it."""

import dataclasses
from collections.abc import Generator, Sequence

import pytest

from gherkube.errors import GherkubeError, InputError
from gherkube.plugin.activation import parts_of
from gherkube.plugin.attempts import AttemptRunner
from gherkube.plugin.items import ScenarioItem, acknowledged, traits_of
from gherkube.plugin.main_process import main_process_of
from gherkube.plugin.parallel.shares import divide, work_on
from gherkube.prove.proof import Proof
from gherkube.prove.sections import sections_of
from gherkube.prove.selection import ConfiguredFault, scenarios_for, select_faults, validate_faults
from gherkube.prove.share import ProofShare, Task
from gherkube.prove.thens import always_vacuous

_FAULT_WEIGHT = 3
"""A fault takes about as long as three scenarios, for its restart and time-outs."""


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
        self._faults: list[ConfiguredFault] = []
        self._matched: set[str] = set()
        self._status: int | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        parts = parts_of(session.config)
        assert parts.record is not None  # `prove` runs without xdist workers
        self._run, self._record, self._collection = parts.run, parts.record, parts.collection
        self._shard = parts.options.shard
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
            self._matched = {name for fault in relevant for name in (fault.name, fault.title)}
            problems += validate_faults(relevant, self._collected, self._run.config)
        except GherkubeError as error:
            problems.append(InputError(error.message, at=error.at))
        faults.sort(key=lambda fault: fault.system not in declared)  # to shard evenly
        number, count = self._shard or (1, 1)
        self._faults = faults[number - 1 :: count]
        kept = scenarios_for(faults, self._selected) if self._fault_names else self._selected
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly or self._collection.problems:
            return None
        own = list(filter(set(session.items).__contains__, self._selected))
        main = main_process_of(session.config)
        runs = main.clusters_for_workers(min(self._run.config.parallel_clusters, len(own)))
        pairs = zip(self._tasks(own, len(runs)), runs, strict=False)
        shares = [(run, ProofShare(task, session, self._runner, run)) for task, run in pairs]
        try:
            work_on(session, shares, self.proof.add)
        except GherkubeError as error:
            self.proof.end_by(error, self._run.masker.text)
        finally:
            self._put_in_order()
        if not self.proof.problems:
            self._name_vacuous_thens()
        self._status = self.proof.exit_status
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._status is not None:
            session.exitstatus = self._status
        suffix = f" (shard {self._shard[0]}/{self._shard[1]})" if self._shard else ""
        for section in sections_of(self.proof):
            self._record.add(dataclasses.replace(section, title=section.title + suffix))
        yield

    def _tasks(self, own: list[ScenarioItem], count: int) -> list[Task]:
        """Divide this shard's work. A fault goes with one of the scenarios that it needs."""
        asked = self._fault_names, self._matched
        if count == 1:
            return [Task(self._selected, own, self._faults, *asked)]
        weights = {item: 1 + traits_of(item).runs_alone for item in own}
        goes_with = []
        for index, fault in enumerate(self._faults):
            among = scenarios_for([fault], own) or own
            goes_with.append(item := among[index * len(among) // len(self._faults)])
            weights[item] += _FAULT_WEIGHT
        pairs = list(zip(self._faults, goes_with, strict=True))
        return [
            Task(self._selected, part, [f for f, item in pairs if item in part], *asked)
            for part in divide(weights, count)
        ]

    def _put_in_order(self) -> None:
        """That of the files and the config, whichever cluster finished first."""
        proof, titles = self.proof, [fault.title for fault in self._faults]
        ids = (item.nodeid for item in self._selected if item.nodeid in proof.scenarios)
        proof.scenarios = {id_: proof.scenarios[id_] for id_ in ids}
        proof.faults.sort(key=lambda fault: titles.index(fault.title))
        proof.permissions.sort(key=lambda use: list(self._run.config.systems).index(use.system))

    def _name_vacuous_thens(self) -> None:
        caught = {fault.caught_at for fault in self.proof.faults if fault.caught_at}
        steps = self.proof.vacuous_steps
        found = {item: steps[item.nodeid] for item in self._selected if item.nodeid in steps}
        for item, index, reason in always_vacuous(found, caught):
            result = self._record.scenarios[item.nodeid]
            step = result.steps[index]  # masked
            message = f"`{step.keyword} {step.text}` {reason}"
            warning = item.case.warning(item.case.steps[index], "vacuous-then", message)
            warning = acknowledged(item, warning)
            self._record.add(dataclasses.replace(result, warnings=[*result.warnings, warning]))
            if not warning.reason:
                self.proof.thens.append(warning)
