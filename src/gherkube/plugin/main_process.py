"""The one process that owns a run: its cluster's lifetime, its record and its exit status."""

import contextlib
import dataclasses
import os
import secrets
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any, cast

import pytest

from gherkube import progress
from gherkube.clusters import lifecycle
from gherkube.config.model import DEFAULT_CLUSTER
from gherkube.errors import ExitStatus, GherkubeError, InputError
from gherkube.files import full_disk, is_out_of_space
from gherkube.masking.pattern_files import load_patterns
from gherkube.masking.records import masked
from gherkube.plugin import report_export, run_metadata
from gherkube.plugin.console import show_progress
from gherkube.plugin.options import Options
from gherkube.plugin.worker_input import CollectedScenarios, WorkerInput
from gherkube.report.baseline import read_baseline
from gherkube.report.directory import PAGE_NAME, ReportDirectory
from gherkube.report.entries import Failure, RunEnd, ScenarioResult
from gherkube.report.record import Record, result_from
from gherkube.report.terminal import comparison_lines, headline_of, summary_lines, verdict_lines
from gherkube.report.warnings import strict_problem, warning_lines, warnings_of
from gherkube.run.run import Run

RUN_ID = pytest.StashKey[str]()
"""Continues an earlier run, whose systems are then used without being built or compared again."""


class MainProcessPlugin:
    """The hooks of pytest's main process, with or without workers."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._options = options
        self._collected: CollectedScenarios | None = None
        self._problems: list[str] = []
        self._setup_exit_status = 0
        self._was_interrupted = False
        suite, settings = options.config.directory, options.config.cluster
        # A kept cluster replaces the config's provider, unless that is a shared one.
        is_required = options.provider or lifecycle.provider_class(settings.provider).is_shared
        kept = lifecycle.find_kept(suite, settings, settings.provider if is_required else None)
        if kept is None and options.keep and DEFAULT_CLUSTER in lifecycle.keepable(options.config):
            kept = lifecycle.make_kept(suite, settings)
        self._clusters = {name: _place_cluster(name, options) for name in options.config.clusters}
        self._directory, self._owner_lock = lifecycle.make_run_directory()
        config.add_cleanup(self._remove_run_directory)
        self.worker_input = WorkerInput(
            id=config.stash.get(RUN_ID, None) or secrets.token_hex(4),
            directory=str(self._directory),
            cluster_directory=str(kept.directory if kept else self._directory),
            provider=kept.provider if kept else settings.provider,
            owner=None if kept else os.getpid(),
            clusters=self._clusters,
        )
        self.run = self.worker_input.make_run(options)
        self._reports = options.report and ReportDirectory(options.report)
        show_progress(config, self.run.files)
        info = run_metadata.run_info(
            self.worker_input.id, self.worker_input.provider, config.rootpath, options
        )
        baseline = options.baseline and read_baseline(options.baseline, info)
        try:
            self.record = Record(info, options.report)
            if baseline:  # now, so that the record of a killed run passes it on too
                self.record.add(baseline)
            self.record.add(run_metadata.shard_scope(options))
        except OSError as error:
            message = f"--report cannot write to {options.report}: {error.strerror}."
            raise InputError(message) from None

    def clusters_for_workers(self, most: int) -> list[Run]:
        """Return the run on its cluster and, where that can be copied, on up to `most` in all."""
        run = self.run
        while len(run.copies) + 1 < most and self._options.may_copy_cluster and run.owner:
            run.add_copy(lifecycle.name_cluster_directory())
        return [run, *run.copies]

    def add_problem(self, problem: str) -> None:
        """Fail the run for something that is no scenario's."""
        if problem not in self._problems:
            self._problems.append(problem)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["gherkube"] = dataclasses.asdict(self.worker_input)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._load_collected()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._was_interrupted = excinfo.type is KeyboardInterrupt  # pytest stops by a subclass

    def pytest_collection_finish(self) -> None:
        self._load_collected()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if data := getattr(report, "gherkube", None):
            result = result_from(data)
        elif report.when not in ("setup", "call", "teardown"):  # xdist reports a dead worker
            result = self.record.scenarios[report.nodeid].as_planned()
            result.status, result.failure = "failed", Failure("WorkerDied", report.longreprtext)
        else:
            return
        self.record.add(_with_attempts(self.record.scenarios.get(result.id), result))
        systems = self.run.config.systems  # with releases, any scenario may add one
        known = {s.name for s in self.record.environment.systems if not systems[s.name].releases}
        if result.status != "skipped" and (
            not self.record.environment.kubernetes or set(result.systems) - known
        ):
            self._record_environment()  # now, so that the record of a killed run has it too
        if result.failure and result.failure.exit_status != ExitStatus.FAILED:
            self._end_early(result.failure.exit_status, "the cluster or a system could not start")
        if result.status in ("failed", "known defect"):
            self._notice_breakdown()
        self._notice_unwritable_report()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        yield
        run = self.run
        for each in (*run.on_each_cluster, *run.copies):
            load_patterns(run.masker, each.cluster.files, run.id)
        self._record_environment()
        self._notice_breakdown()
        for warning in run_metadata.source_warnings(run):
            self.record.add(warning)
        started = run.on_started_clusters
        for each in started:
            try:
                if each.cluster.is_shared:
                    self._clean_up_shared_cluster(each, session)
            except GherkubeError as error:
                self.add_problem(str(error))
        if self._reports and started and (session.exitstatus or self.record.counts()["flaky"]):
            try:
                report_export.export_cluster_logs(run, self._reports)
            except GherkubeError as error:
                self.add_problem(str(error))
            except OSError as error:
                if not is_out_of_space(error):
                    raise
                self.add_problem(full_disk(run.files.directory))
        run.close()
        self._notice_unwritable_report()
        session.exitstatus = self._exit_status(session)
        self.record.add(RunEnd(time.time(), int(session.exitstatus), self._problems))
        try:
            if self._reports:
                report_export.publish(self.record, run.masker, self._reports)
        except GherkubeError as error:
            if not self.record.write_error:
                self._problems.append(str(error))
            self._reports, session.exitstatus = None, session.exitstatus or error.exit_status

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in warning_lines(masked(warnings_of(self.record), self.run.masker)):
            terminalreporter.line(line, yellow=True)
        for problem in self._problems:
            terminalreporter.line(self.run.masker.text(problem), red=True)
        if not terminalreporter.config.getoption("collectonly"):
            for line in comparison_lines(self.record):
                terminalreporter.line(self.run.masker.text(line))
            if self._reports and self.record.end:
                for line in verdict_lines(self.record, self._reports.path / PAGE_NAME):
                    terminalreporter.line(line)
            for line in summary_lines(self.record):
                terminalreporter.line(line)

    def _notice_breakdown(self) -> None:
        for run in self.run.on_started_clusters:
            if problem := run.cluster.breakdown():
                which = f'Cluster "{run.cluster_name}": ' if run.config.clusters else ""
                self.add_problem(which + problem)
                self._end_early(ExitStatus.COULD_NOT_START, "the cluster has broken down")

    def _notice_unwritable_report(self) -> None:
        if error := self.record.write_error:
            self.add_problem(f"--report cannot write to {self._options.report}: {error.strerror}.")
            status = self._setup_exit_status or ExitStatus.BAD_INPUT
            self._end_early(status, "the report cannot be written")

    def _end_early(self, status: int, reason: str) -> None:
        self._setup_exit_status = status
        self._session.shouldfail = reason
        if workers := self._session.config.pluginmanager.get_plugin("dsession"):
            workers.shouldstop = reason

    def _clean_up_shared_cluster(self, run: Run, session: pytest.Session) -> None:
        try:
            self._problems += run.clean_up_shared_cluster()
        except KeyboardInterrupt:  # again, now without waiting
            self._was_interrupted, session.exitstatus = True, pytest.ExitCode.INTERRUPTED
            self._problems += run.clean_up_shared_cluster()

    def _load_collected(self) -> None:
        if self._collected is None and (collected := self.worker_input.load_collected()):
            self._collected = dataclasses.replace(collected, scenarios=[])  # the record has them
            self._problems += collected.problems
            self.record.add(collected.scope)
            for result in collected.scenarios:
                self.record.add(result)
            for warning in collected.warnings:
                self.record.add(warning)

    def _record_environment(self) -> None:
        if self._options.reports and self.run.on_started_clusters:
            version = self.record.environment.kubernetes
            environment = run_metadata.environment_of(self.run, version)
            if environment != self.record.environment:
                self.record.add(environment)

    def _exit_status(self, session: pytest.Session) -> int:
        status, counts = int(session.exitstatus), self.record.counts()
        if self._collected and self._collected.problems:
            return self._collected.exit_status
        if status == pytest.ExitCode.INTERRUPTED and self._was_interrupted:
            return ExitStatus.INTERRUPTED
        if self._setup_exit_status:
            return self._setup_exit_status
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
        if self._options.fail_on_warning and (problem := strict_problem(warnings_of(self.record))):
            self._problems.append(problem)
            return ExitStatus.FAILED
        return status

    def _remove_run_directory(self) -> None:
        with contextlib.ExitStack() as each_even_after_an_error:
            for directory, _, owner in self._clusters.values():
                if owner is not None:
                    each_even_after_an_error.callback(lifecycle.remove, Path(directory))
            for copy in self.run.copies:
                each_even_after_an_error.callback(lifecycle.remove, copy.cluster.directory)
            lifecycle.remove(self._directory)
        os.close(self._owner_lock)
        if self._options.keep and self._was_interrupted:
            for run in self.run.on_each_cluster:
                lifecycle.remove_unstarted(run.cluster)
        runs = self.worker_input.make_run(self._options).on_each_cluster
        if self._options.keep and any(run.has_cluster for run in runs):
            progress.say("the cluster is kept for later runs; `gherkube down` removes it")


def main_process_of(config: pytest.Config) -> MainProcessPlugin:
    return cast(MainProcessPlugin, config.pluginmanager.get_plugin("gherkube-main-process"))


def _place_cluster(name: str, options: Options) -> tuple[str, str, int | None]:
    """Choose the directory, provider and owner of one of the config's `clusters`."""
    suite, settings = options.config.directory, options.config.clusters[name]
    kept = lifecycle.find_kept(suite, settings, settings.provider, name)
    if kept is None and options.keep and name in lifecycle.keepable(options.config):
        kept = lifecycle.make_kept(suite, settings, name)
    if kept:
        return str(kept.directory), kept.provider, None
    return str(lifecycle.name_cluster_directory()), settings.provider, os.getpid()


def _with_attempts(earlier: ScenarioResult | None, result: ScenarioResult) -> ScenarioResult:
    """Return a scenario's entry, with the failed attempts of the one that it replaces."""
    if earlier is None or earlier.status != "failed":
        return result
    if result.status == "skipped":  # which undoes no failure
        return earlier
    result.attempts = [*earlier.attempts, dataclasses.replace(earlier, attempts=[])]
    given = {(warning.code, warning.where) for warning in result.warnings}
    result.warnings += [w for w in earlier.warnings if (w.code, w.where) not in given]
    if result.status == "passed":
        result.status = "flaky"
        first = headline_of(result.attempts[0])
        result.reason = f"passed at attempt {len(result.attempts) + 1}; the first said: {first}"
    return result
