"""Turns what happened to one item into its entry in the record, and into pytest's report."""

import time
import traceback
from collections import Counter
from pathlib import Path

import pytest

from gherkube.diagnostics.collect import collect_diagnostics, step_changes
from gherkube.documents.features import Step
from gherkube.errors import GherkubeError, GherkubeWarning, Location, SetupError
from gherkube.masking.records import masked
from gherkube.masking.values import describe_variable
from gherkube.plugin.items import ScenarioItem, acknowledged, planned_result
from gherkube.plugin.known_defects import apply_defect, find_defect
from gherkube.plugin.rerun import forbid_reruns, rerun_command
from gherkube.plugin.tracebacks import traceback_text
from gherkube.report.entries import Failure, ScenarioResult, Status, StepResult
from gherkube.report.terminal import cleanup_text, failure_text
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.variables import BUILT_IN

_MAX_CHANGES = 200
_MAX_WARNINGS_OF_A_CODE = 10  # for each step, which may give one whenever it polls


class Outcome:
    """The result of one attempt at an item, built up as its steps and phases end."""

    def __init__(self, item: pytest.Item, run: Run, *, traceback: bool) -> None:
        self._item = item
        self._run = run
        self._traceback = traceback
        self._is_scenario = isinstance(item, ScenarioItem)
        self._step_index: int | None = None
        self._steps_begun = 0
        self.step_types: list[str] = []
        """given, when or then, for each step so far. A test of pytest-bdd's own has steps too."""
        self.written: Step | None = None
        """The feature's step whose warnings `state` has."""
        self.state: ScenarioState | None = None
        """The item's scenario, once it is open: for diagnostics and known defects."""
        self.result = planned_result(item)
        self.result.started = time.time()

    def begin_step(self) -> int:
        """Start timing the next step, and return its index."""
        self._step_index, self._steps_begun = self._steps_begun, self._steps_begun + 1
        self.result.steps[self._step_index].started = time.time()
        return self._step_index

    def end_step(self, status: Status) -> None:
        if self._step_index is not None:
            step = self.result.steps[self._step_index]
            step.status, step.seconds = status, time.time() - step.started
            if self.state:
                self._keep_seen(step, self.state)
            self._step_index = None

    def _keep_seen(self, step: StepResult, state: ScenarioState) -> None:
        masker = self._run.masker
        step.seen = state.steps.current.seen(masker, is_check=step.role in ("check", "trial"))
        # Only those in the text as it is shown: one in a Secret's value is masked with that.
        text = "\n".join([step.text, step.docstring or "", *map(" ".join, step.table or ())])
        used = state.variables._take_used(text)  # noqa: SLF001 - the class is public API
        for name, value in used.items():
            if name not in BUILT_IN:
                step.variables[name] = describe_variable(masker, name, value)
            elif not any(name in each.variables for each in self.result.steps):
                step.variables[name] = f'"{value}"'

    def keep_warnings(self) -> None:
        """Copy the current step's warnings into the result, before the next step drops them."""
        if self.state is None:
            return
        step, counts = self.state.steps.current, Counter[str]()
        for code, message in step.warnings:
            counts[code] += 1
            if counts[code] <= _MAX_WARNINGS_OF_A_CODE:
                warning = GherkubeWarning.at(step.at, code, message)
                if self.written and isinstance(self._item, ScenarioItem):
                    warning = self._item.case.warning(self.written, code, message)
                warning = acknowledged(self._item, warning)
                if warning not in self.result.warnings:
                    self.result.warnings.append(warning)

    def record_phase(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        """Record set-up, call or teardown, and rewrite pytest's report of it."""
        result, masker = self.result, self._run.masker
        self.keep_warnings()
        error = call.excinfo.value if call.excinfo else None
        installed = self.state.systems.names if self.state else []
        if not self._is_scenario:
            result.systems = installed
        if report.skipped:
            self.end_step("skipped")
            result.status, result.reason = "skipped", _skip_reason(report)
        elif report.failed and call.when == "teardown":
            result.status, result.cleanup_failure = "failed", _message(error, report)
            self._collect_diagnostics()
            forbid_reruns(self._item)  # a pass would not undo what stayed behind
        elif report.failed:
            result.status, result.failure = "failed", self._failure(error, report)
            self._collect_diagnostics()
            if isinstance(error, SetupError):
                forbid_reruns(self._item)
        elif call.when == "call":
            result.status = "passed"
        defect = find_defect(self._run.config, installed, result)
        remark = ""
        if defect and call.when == "call" and not report.skipped:
            forbid_reruns(self._item)
            remark = apply_defect(defect, result, masker, error, is_set_up=self._is_set_up())
            report.outcome = "failed"
        # A test that has nothing to do with gherkube keeps pytest's own report.
        is_ours = self._is_scenario or self.state or isinstance(error, SetupError)
        if report.failed and is_ours:
            report.longrepr = masker.text(self._report_text(call, report, remark))
        if result.status == "known defect" and call.when == "call":
            report.outcome, report.wasxfail = "skipped", result.reason
        report.sections = [(title, masker.text(text)) for title, text in report.sections]

    def masked(self) -> ScenarioResult:
        """Return a masked copy of the result so far."""
        return masked(self.result, self._run.masker)

    def _is_set_up(self) -> bool:
        """Whether the last step so far is a Given that comes before the behaviour."""
        types = self.step_types
        if isinstance(self._item, ScenarioItem):
            case = self._item.case
            if len(types) == len(case.steps):  # the last step is the behaviour, even under `*`
                return False
            # A When of the Background is set-up for the Givens that follow it.
            background = sum(step.line < case.scenario.line for step in case.steps)
            types = types[background:] or types[-1:]
        return set(types) == {"given"}

    def _collect_diagnostics(self) -> None:
        result = self.result
        result.rerun = rerun_command(self._item, self._run)
        if self.state and result.evidence is None:
            began = result.steps[0].started if result.steps else 0
            result.evidence = collect_diagnostics(self.state, began or result.started)

    def _failure(self, error: BaseException | None, report: pytest.TestReport) -> Failure:
        failure = Failure(type(error).__name__, _message(error, report), self._step_index)
        if isinstance(error, SetupError):
            failure.exit_status = int(error.exit_status)
        self.end_step("failed")
        if state := self.state:
            failure.changes = step_changes(state)[-_MAX_CHANGES:]
        return failure

    def _report_text(
        self, call: pytest.CallInfo[None], report: pytest.TestReport, remark: str
    ) -> str:
        """Describe a failed phase. `remark` says how it differs from a known defect."""
        result, python = self.masked(), self._python_text(call, report)
        if call.when == "teardown":
            return "\n\n".join(filter(None, [python, cleanup_text(result)]))
        if self._is_scenario:
            return "\n\n".join(filter(None, [python, failure_text(result)]))
        if python and result.failure:  # which has the message in it
            result.failure.message = f"{result.name}\n\n{python}\n{remark}".rstrip()
        return failure_text(result)

    def _python_text(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> str:
        """Return the traceback to show, if any."""
        if self._is_scenario:
            return report.longreprtext if self._traceback else ""
        if call.excinfo is None or call.excinfo.errisinstance(pytest.FixtureLookupError):
            return self._run.masker.source_code(report.longreprtext)
        masker = self._run.masker
        text = traceback_text(
            self._item, call.excinfo, with_internals=self._traceback, with_values=masker.reveals
        )
        return masker.source_code(text)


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
