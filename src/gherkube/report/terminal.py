"""Formats failures, the summary and the verdict for the terminal."""

import itertools
import re
import textwrap
from pathlib import Path

from gherkube.errors import shown_path
from gherkube.report.comparison import comparison_of
from gherkube.report.entries import Diagnostics, ObjectChange, ScenarioResult, on_cluster
from gherkube.report.record import Record
from gherkube.report.text import clock, counted, printable, tally
from gherkube.report.timeline import is_named_in
from gherkube.report.verdict import Level, verdict_of
from gherkube.report.warnings import warning_count, warnings_of

_MAX_CHANGES = 12
_MAX_LINES = 8
_MAX_HINTS = 5
_MAX_OF_A_CHANGE = 10
_ERROR_LINE = re.compile(r"\b(error|warn|warning|fatal|panic)\b|^[EWF]\d{4} ", re.IGNORECASE)
_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped", "not run": "-"}


def failure_text(result: ScenarioResult) -> str:
    """Describe a failure: the step, the message, and the changes to its objects."""
    failure = result.failure
    if failure is None:
        return ""
    if failure.step is None:  # a Python test, or a failure before the first step or after the last
        parts = [f"{result.file}:{result.line}: {failure.message}"]
    else:
        step = result.steps[failure.step]
        parts = ["\n".join(step.trace(result.file)), failure.message]
    if failure.changes:
        changes = _changes_text(failure.changes, failure.message)
        parts.append("What happened:\n" + textwrap.indent(changes, "  "))
    if result.evidence and failure.kind != "SystemCrashed":  # which quotes the log itself
        parts += _hints(result.evidence, {change.subject for change in failure.changes})
    lines = []
    for s, calls in result.steps_with_calls():
        lines += [f"{'':24}{'  ' * depth}{call.keyword} {call.text}" for depth, call in calls]
        mark = f"  {clock(s.started) if s.started else '':12}  {_MARKS[s.status]:6}"
        lines.append(f"{mark}  {'  ' * len(s.calls)}{s.keyword} {s.text}")
    if failure.step is not None:
        parts.append("\n".join(["Steps:", *lines]))
    if result.rerun:
        parts.append(f"Rerun: {result.rerun}")
    return printable("\n\n".join(parts))


def cleanup_text(result: ScenarioResult) -> str:
    if not result.cleanup_failure:
        return ""
    return printable(f"{result.file}:{result.line}: Clean-up failed.\n{result.cleanup_failure}")


def full_failure_text(result: ScenarioResult) -> str:
    """Describe both the scenario's failure and that of its clean-up."""
    return "\n\n".join(filter(None, [failure_text(result), cleanup_text(result)]))


def headline_of(result: ScenarioResult) -> str:
    """Return the failure's message on one line."""
    failure = result.failure
    text = failure.message if failure else f"Clean-up failed. {result.cleanup_failure}"
    line = " ".join(printable(text).split())
    return line if len(line) <= 300 else f"{line[:297]}..."


def _hints(diagnostics: Diagnostics, shown_objects: set[str]) -> list[str]:
    """List Warning events and logged errors. The report has the other events and lines."""
    entries, shown = diagnostics.sightings, tuple(shown_objects)
    warnings = [
        e.text + on_cluster(e.cluster)
        for e in entries
        if e.kind == "warning" and not e.text.startswith(shown)
    ]
    logged = [e for e in entries if e.kind == "log" and e.time and _ERROR_LINE.search(e.text)]
    errors = [f"[{entry.origin}] {entry.text[:300]}" for entry in logged]
    hints = {"Warning events:": warnings, "Errors in the log:": errors}
    return ["\n  ".join([title, *lines[-_MAX_HINTS:]]) for title, lines in hints.items() if lines]


def _changes_text(changes: list[ObjectChange], message: str) -> str:
    """Show the latest versions, and the last change of a field that the message names."""
    causes = [n for n, change in enumerate(changes) if is_named_in(message, change)]
    shown = sorted({*causes[-1:], *range(len(changes))[-_MAX_CHANGES:]})
    lines = []
    for previous, number in itertools.pairwise([-1, *shown]):
        if left_out := number - previous - 1:
            lines.append(f"({left_out} {'earlier' if previous < 0 else 'more'} versions)")
        change = changes[number]
        by = f" by {', '.join(change.managers)}" if change.managers else ""
        lines.append(f"{clock(change.time)}  {change.title}{by}")
        lines += [f"    {line}" for line in change.lines[:_MAX_LINES]]
        if len(change.lines) > _MAX_LINES:
            lines.append(f"    and {len(change.lines) - _MAX_LINES} more fields")
    return "\n".join(lines)


def summary_lines(record: Record) -> list[str]:
    """List skips, known defects and flakes, so that none is taken for a pass; then the counts."""
    lines = [
        printable(f"{result.status}: {result.file}:{result.line}: {result.name}: {result.reason}")
        for result in record.scenarios.values()
        if result.status in ("skipped", "known defect", "flaky")
    ]
    total = len(record.scenarios)
    counts = f"{counted(total, 'scenario')}: {tally(record.counts())}"
    if warnings := warnings_of(record):
        counts += f"; {warning_count(warnings)}"
    return [*lines, counts] if total else []


def comparison_lines(record: Record) -> list[str]:
    """Say what is new since the baseline, if the run has one."""
    if (comparison := comparison_of(record)) is None:
        return []
    lines = [*comparison.notes]
    for kind, changes in comparison.changes.items():
        for change in changes[:_MAX_OF_A_CHANGE]:
            lines.append(": ".join(filter(None, [kind, change.where, change.name, change.note])))
        if more := changes[_MAX_OF_A_CHANGE:]:
            lines.append(f"{kind}: {len(more)} more")
    lines += [f"{each.what}: {each.before} -> {each.now}" for each in comparison.differences]
    return [comparison.headline, *(printable(f"  {line}") for line in lines)]


def verdict_lines(record: Record, page: Path) -> list[str]:
    """State the verdict, with the reasons that the terminal has not shown yet."""
    verdict = verdict_of(record)
    problems = record.end.problems if record.end and not record.scope.is_merged else []
    reasons = [
        reason.text
        for reason in verdict.reasons
        if not (reason.is_count or reason.text in problems)
        and (verdict.has_passed or reason.level is not Level.NO_SIGN_OFF)
    ]
    return [
        f"Verdict: {verdict.headline}. See {shown_path(page)}",
        *(printable(f"  {reason}") for reason in reasons),
    ]
