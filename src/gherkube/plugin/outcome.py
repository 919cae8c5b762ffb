"""Turns what happened to one item into its entry in the record, and into pytest's report."""

from __future__ import annotations

import time
import traceback
from pathlib import Path

import pytest

from gherkube.config.model import KnownDefect
from gherkube.diagnostics.attribution import with_authors
from gherkube.diagnostics.changes import changes_of
from gherkube.diagnostics.collect import gather
from gherkube.errors import GherkubeError, Location, SetupError
from gherkube.masking.records import masked
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.plugin.rerun import forbid_reruns, rerun_command
from gherkube.report.record import Failure, ScenarioResult, Status
from gherkube.report.terminal import cleanup_text, failure_text
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState

_MOST_CHANGES = 200


class Outcome:
    def __init__(self, item: pytest.Item, run: Run, *, traceback: bool) -> None:
        self._item = item
        self._run = run
        self._traceback = traceback
        self._running: int | None = None
        self._steps_begun = 0
        self.state: ScenarioState | None = None
        self.result = planned_result(item)
        self.result.started = time.time()

    def begin_step(self) -> int:
        self._running, self._steps_begun = self._steps_begun, self._steps_begun + 1
        self.result.steps[self._running].started = time.time()
        return self._running

    def end_step(self, status: Status) -> None:
        if self._running is not None:
            step = self.result.steps[self._running]
            step.status, step.seconds = status, time.time() - step.started
            step.seen = list(self.state.steps.current.notes) if self.state else []
            self._running = None

    def take(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        """Note one phase, and rewrite its report for a reader of features."""
        result = self.result
        error = call.excinfo.value if call.excinfo else None
        if report.skipped:
            self.end_step("skipped")
            result.status, result.reason = "skipped", _skip_reason(report)
        elif report.failed and call.when == "teardown":
            result.status, result.cleanup_failure = "failed", _message(error, report)
            self._take_evidence()
            self._show(report, cleanup_text(self.masked()))
            forbid_reruns(self._item)  # a pass would not undo what stayed behind
        elif report.failed:
            result.status, result.failure = "failed", self._failure(error, report)
            self._take_evidence()
            if isinstance(error, SetupError):
                forbid_reruns(self._item)
            self._show(report, failure_text(self.masked()))
        elif call.when == "call":
            result.status = "passed"
        if call.when == "call" and not report.skipped:
            self._judge_known_defect(report)
        report.sections = [(title, self._run.masker.text(text)) for title, text in report.sections]

    def masked(self) -> ScenarioResult:
        return masked(self.result, self._run.masker)

    def _take_evidence(self) -> None:
        result = self.result
        result.rerun = rerun_command(self._item, self._run)
        if self.state and result.evidence is None:
            began = result.steps[0].started if result.steps else 0
            result.evidence = gather(self.state, began or result.started)

    def _failure(self, error: BaseException | None, report: pytest.TestReport) -> Failure:
        failure = Failure(type(error).__name__, _message(error, report), self._running)
        if isinstance(error, SetupError):
            failure.exit_status = int(error.exit_status)
        self.end_step("failed")
        if state := self.state:
            changes = with_authors(state, changes_of(state, state.steps.current.queries))
            failure.changes = changes[-_MOST_CHANGES:]
        return failure

    def _show(self, report: pytest.TestReport, text: str) -> None:
        if self._traceback:
            text = f"{report.longreprtext}\n\n{text}"
        elif not isinstance(self._item, ScenarioItem):  # a Python test is read as Python
            if self.state is None:
                return
            text = report.longreprtext
        report.longrepr = self._run.masker.text(text)

    def _judge_known_defect(self, report: pytest.TestReport) -> None:
        """A known defect must fail, and with its text."""
        result, defect = self.result, self._known_defect()
        if defect is None:
            return
        forbid_reruns(self._item)
        if (
            result.failure
            and self._run.masker.finds(defect.says, result.failure.message)
            and result.failure.exit_status == 1
        ):
            result.status, result.reason = (
                "known defect",
                f"{defect.id}: {defect.reason or defect.says}",
            )
            report.outcome, report.wasxfail = "skipped", result.reason
            return
        if result.failure:
            result.failure.message += (
                f'\nThis is not the known defect {defect.id}, which says "{defect.says}".'
            )
        else:
            message = f"It passed, but {defect.id} is listed under `knownDefects`. "
            message += "If that is fixed, take it out."
            result.status, result.failure = "failed", Failure("KnownDefectPassed", message)
        report.outcome, report.longrepr = "failed", failure_text(self.masked())

    def _known_defect(self) -> KnownDefect | None:
        installed = self.state.systems.names if self.state else []
        defects = (d for name in installed for d in self._run.config.systems[name].known_defects)
        return next((d for d in defects if f"id:{d.id}" in self.result.tags), None)


def _message(error: BaseException | None, report: pytest.TestReport) -> str:
    if error is None:
        return report.longreprtext
    if isinstance(error, GherkubeError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    at = Location(Path(own[-1].filename), own[-1].lineno)
    return f"{type(error).__name__}: {error}\nRaised at {at}. Add --traceback to see more."


def _skip_reason(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return f"expected to fail: {getattr(report, 'wasxfail', '')}"
