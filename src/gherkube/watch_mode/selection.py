"""The pytest plugin of one run under `--watch`: runs what is due, failures first."""

import dataclasses
import glob
import os
import re
import sys
import sysconfig
from collections.abc import Generator
from pathlib import Path

import pytest
from filelock import FileLock

import gherkube
from gherkube.documents.features import Case
from gherkube.plugin.activation import parts_of
from gherkube.plugin.items import ScenarioItem, traits_of
from gherkube.plugin.main_process import RUN_ID
from gherkube.report.record import Record
from gherkube.run.run import Run
from gherkube.systems.install.state import Installation
from gherkube.watch_mode.inputs import Inputs
from gherkube.watch_mode.last_results import Entry, LastResults

_QUOTED = re.compile(r'"([^"\n]+)"')


class SelectionPlugin:
    """Brings the last results up to date with what is collected, and with each result."""

    def __init__(self, results: LastResults) -> None:
        self._results = results
        self._collected: dict[str, Entry] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        self._config = config
        config.stash[RUN_ID] = self._results.run_id

    def pytest_sessionstart(self) -> None:
        run = parts_of(self._config).run
        while self._results.restarts:
            _forget_code(run, self._results.restarts.pop())

    @pytest.hookimpl(wrapper=True, trylast=True)  # after other filters, but within the plugin's own
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        known, unread = self._results.entries, self._results.unread or set()
        entries = self._collected = {item.nodeid: _entry_of(item) for item in items}
        for id_, entry in entries.items():
            if old := known.get(id_):
                entry.has_failed, entry.systems = old.has_failed, entry.systems | old.systems
                entry.is_due = old.is_due or old.text != entry.text
        # A save that changes no scenario, but a comment, say, asks for the whole file.
        with_due = {entry.file for entry in entries.values() if entry.is_due}
        for entry in entries.values():
            entry.is_due |= entry.file in unread and entry.file not in with_due
        self._config.hook.pytest_deselected(
            items=[i for i in items if not entries[i.nodeid].is_due]
        )
        items[:] = [item for item in items if entries[item.nodeid].is_due]
        items.sort(key=lambda item: not entries[item.nodeid].has_failed)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        results = self._results
        results.modules |= _imported_files()
        results.modules |= {e.file for e in self._collected.values() if e.file.suffix == ".py"}
        if session.testsfailed or parts_of(self._config).collection.problems:
            return  # nothing runs, so all stays due
        settled = results.settled_files
        kept = {id_: entry for id_, entry in results.entries.items() if entry.file in settled}
        results.entries, results.unread = kept | self._collected, set()

    @pytest.hookimpl(trylast=True)  # after the record has the result
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._show(report)
        record: Record | None = parts_of(self._config).record
        if report.when == "teardown" and record and report.nodeid in self._collected:
            entry, result = self._collected[report.nodeid], record.scenarios[report.nodeid]
            entry.systems |= set(result.systems)
            could_not_start = result.failure and result.failure.exit_status != 1
            if result.status != "not run":
                entry.is_due = bool(could_not_start)
                entry.has_failed = result.status == "failed"

    def _show(self, report: pytest.TestReport) -> None:
        """Print a failure at once: the scenarios after it may each take their whole time-out."""
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.line("")
            terminal.write_sep("_", report.head_line, red=True, bold=True)
            terminal.line(report.longreprtext)
            terminal.flush()


def _imported_files() -> set[Path]:
    """The files of the modules that are loaded, and are no part of Python or of a package."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    others = (sysconfig.get_path("stdlib"), str(Path(gherkube.__file__).parent) + os.sep)
    own = (f for f in files if isinstance(f, str) and not f.startswith(others))
    return {Path(file) for file in own if "site-packages" not in file}


def _entry_of(item: pytest.Item) -> Entry:
    traits, inputs, text = traits_of(item), Inputs(), ""
    if isinstance(item, ScenarioItem):
        steps = [dataclasses.replace(s, line=0, docstring_line=0) for s in item.case.steps]
        text = repr([item.case.tags, steps, [a.code for a in item.case.acknowledgements]])
        inputs = files_named_by(item.case)
    return Entry(item.path, f"{traits.at}: {item.name}", text, set(traits.systems), inputs)


def files_named_by(case: Case) -> Inputs:
    """A path is relative to the file of its step, which may be that of a shared step."""
    inputs = Inputs()
    for step in case.steps:
        base = case.location_of(step).file.parent
        for name in _QUOTED.findall(step.text):
            if _names_files(name, base):
                inputs.add_pattern(name, base)
    return inputs


def _names_files(name: str, base: Path) -> bool:
    """Whether a step's argument is a relative path. "/" or "*" would be a URL's path, or a verb."""
    if not re.match(r"[\w.]", name) or not name.strip("./"):
        return False
    is_glob = "/" in name or name.endswith((".yaml", ".yml", ".json"))
    found = is_glob and next(glob.iglob(name, root_dir=base), None)  # noqa: PTH207
    return bool(found) or os.path.exists(base / name)  # noqa: PTH110


def _forget_code(run: Run, system: str) -> None:
    """Have a system installed again, which restarts it."""
    if system in run.config.systems:
        there = run.on(run.config.systems[system].cluster)
        if there.has_cluster:
            files = there.cluster.files.system(system)
            with FileLock(files.lock):
                if state := Installation.load(files.state):
                    state.fingerprint = ""
                    state.save(files.state)
