"""The one process that owns a run: its cluster's lifetime, its record and its exit status."""

from __future__ import annotations

import dataclasses
import os
import secrets
import time
from collections.abc import Generator
from typing import Any

import pytest

from gherkube import progress
from gherkube.clusters import lifecycle
from gherkube.errors import ExitStatus, GherkubeError, InputError
from gherkube.plugin import reporting, run_metadata
from gherkube.plugin.console import show_progress
from gherkube.plugin.options import Options
from gherkube.plugin.worker_input import CollectedScenarios, WorkerInput
from gherkube.report.directory import PAGE_NAME, ReportDirectory
from gherkube.report.record import Failure, Record, RunEnd, ScenarioResult, result_from
from gherkube.report.terminal import headline_of, summary_lines, verdict_lines


class MainProcessPlugin:
    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._options = options
        self._plan: CollectedScenarios | None = None
        self._problems: list[str] = []
        self._stopped_with = 0
        self._was_interrupted = False
        suite, settings = options.config.directory, options.config.cluster
        chosen = options.provider or ("existing" if settings.provider == "existing" else None)
        kept = lifecycle.find_kept(suite, settings, chosen)
        if kept is None and options.keep:
            kept = lifecycle.make_kept(suite, settings)
        self._directory, self._alive = lifecycle.make_run_directory()
        config.add_cleanup(self._release)
        self.stage = WorkerInput(
            id=secrets.token_hex(4),
            directory=str(self._directory),
            cluster_directory=str(kept.directory if kept else self._directory),
            provider=kept.provider if kept else settings.provider,
            owner=None if kept else os.getpid(),
        )
        self._run = self.stage.run(options)
        self._reports = options.report and ReportDirectory(options.report)
        show_progress(config, self._run.files)
        info = run_metadata.run_info(self.stage.id, self.stage.provider, config.rootpath, options)
        try:
            self.record = Record(info, options.report)
            self.record.add(run_metadata.shard_scope(options))
        except OSError as error:
            raise InputError(
                f"--report cannot write to {options.report}: {error.strerror}."
            ) from None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["gherkube"] = dataclasses.asdict(self.stage)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._take_plan()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._was_interrupted = excinfo.type is KeyboardInterrupt  # pytest stops by a subclass

    def pytest_collection_finish(self) -> None:
        self._take_plan()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if data := getattr(report, "gherkube", None):
            result = result_from(data)
        elif report.when not in ("setup", "call", "teardown"):  # xdist's word of a dead worker
            result = self.record.scenarios[report.nodeid].as_planned()
            result.status, result.failure = "failed", Failure("WorkerDied", report.longreprtext)
        else:
            return
        self.record.add(_after(self.record.scenarios.get(result.id), result))
        known = {system.name for system in self.record.setting.systems}
        if result.status != "skipped" and (
            not self.record.setting.kubernetes or set(result.systems) - known
        ):
            self._note_setting()  # now, so that the record of a killed run has it too
        if result.failure and result.failure.exit_status != ExitStatus.FAILED:
            self._stopped_with = result.failure.exit_status
            reason = "the cluster or a system could not start"
            self._session.shouldfail = reason
            if workers := self._session.config.pluginmanager.get_plugin("dsession"):
                workers.shouldstop = reason

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        yield
        run = self._run
        reporting.adopt_masks(run.masker, run.cluster.files, run.id)
        self._note_setting()
        if run.has_cluster:
            try:
                if run.cluster.is_shared:
                    self._leave_existing_cluster(session)
                has_trouble = session.exitstatus or self.record.counts()["flaky"]
                if self._reports and has_trouble:
                    reporting.export_cluster_logs(run, self._reports)
            except GherkubeError as error:
                self._problems.append(str(error))
            run.close()
        session.exitstatus = self._exit_status(session)
        self.record.finish(RunEnd(time.time(), int(session.exitstatus), self._problems))
        try:
            if self._reports:
                reporting.publish(self.record, run.masker, self._reports)
        except GherkubeError as error:
            self._problems.append(str(error))
            self._reports, session.exitstatus = None, session.exitstatus or error.exit_status

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for warning in self._plan.warnings if self._plan else ():
            terminalreporter.line(warning, yellow=True)
        for problem in self._problems:
            terminalreporter.line(self._run.masker.text(problem), red=True)
        if not terminalreporter.config.getoption("collectonly"):
            if self._reports and self.record.end:
                for line in verdict_lines(self.record, self._reports.path / PAGE_NAME):
                    terminalreporter.line(line)
            for line in summary_lines(self.record):
                terminalreporter.line(line)

    def _leave_existing_cluster(self, session: pytest.Session) -> None:
        try:
            self._problems += self._run.leave_existing_cluster()
        except KeyboardInterrupt:  # once more, in a hurry
            self._was_interrupted, session.exitstatus = True, pytest.ExitCode.INTERRUPTED
            self._problems += self._run.leave_existing_cluster()

    def _take_plan(self) -> None:
        if self._plan is None and (plan := self.stage.load_plan()):
            self._plan = dataclasses.replace(plan, scenarios=[])  # the record has them
            self._problems += plan.problems
            self.record.add(plan.scope)
            for result in plan.scenarios:
                self.record.add(result)

    def _note_setting(self) -> None:
        if self._reports and self._run.has_cluster:
            self.record.add(run_metadata.setting_of(self._run, self.record.setting.kubernetes))

    def _exit_status(self, session: pytest.Session) -> int:
        status, counts = int(session.exitstatus), self.record.counts()
        if self._plan and self._plan.problems:
            return self._plan.exit_status
        if status == pytest.ExitCode.INTERRUPTED and self._was_interrupted:
            return ExitStatus.INTERRUPTED
        if self._stopped_with:
            return self._stopped_with
        if status == pytest.ExitCode.INTERRUPTED and counts["failed"]:  # -x under xdist
            return ExitStatus.FAILED
        if counts["flaky"] and session.config.getoption("fail_on_flaky", False):
            self._problems.append("A scenario was flaky, and --fail-on-flaky is set.")
            return ExitStatus.FAILED
        if status != ExitStatus.PASSED or session.config.getoption("collectonly"):
            return status
        if self._problems or counts["failed"] or counts["not run"]:
            return ExitStatus.FAILED
        if counts["skipped"] == counts.total():
            self._problems.append("Every scenario was skipped, so nothing was shown.")
            return ExitStatus.NOTHING_SELECTED
        return status

    def _release(self) -> None:
        lifecycle.remove(self._directory)
        os.close(self._alive)
        if self._options.keep and self.stage.run(self._options).has_cluster:
            progress.say("the cluster is kept for later runs; `gherkube down` removes it")


def _after(earlier: ScenarioResult | None, result: ScenarioResult) -> ScenarioResult:
    """A scenario's entry, given the one that it replaces."""
    if earlier is None or earlier.status != "failed":
        return result
    if result.status == "skipped":  # which undoes no failure
        return earlier
    result.attempts = [*earlier.attempts, dataclasses.replace(earlier, attempts=[])]
    if result.status == "passed":
        result.status = "flaky"
        first = headline_of(result.attempts[0])
        result.reason = f"passed at attempt {len(result.attempts) + 1}; the first said: {first}"
    return result
