"""Failures and the summary, as text."""

from __future__ import annotations

import textwrap
import time
from typing import get_args

from gherkube.report.record import Record, ScenarioResult, Status
from gherkube.scenario.timeline import ObjectChange

_MOST_CHANGES = 12
_MOST_LINES = 8
_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped", "not run": "-"}


def failure_text(result: ScenarioResult) -> str:
    """Where, which step, expected against actual, and what the objects went through."""
    failure = result.failure
    if failure is None:
        return ""
    if failure.step is None:
        return f"{result.file}:{result.line}: {failure.message}"
    step = result.steps[failure.step]
    parts = [f"{result.file}:{step.line}: {step.keyword} {step.text}", failure.message]
    if failure.changes:
        parts.append("What happened:\n" + textwrap.indent(timeline_text(failure.changes), "  "))
    lines = [
        f"  {clock(s.started) if s.started else '':12}  {_MARKS[s.status]:6}  {s.keyword} {s.text}"
        for s in result.steps
    ]
    parts.append("\n".join(["Steps:", *lines]))
    return "\n\n".join(parts)


def timeline_text(changes: list[ObjectChange]) -> str:
    left_out = len(changes) - _MOST_CHANGES
    lines = [f"({left_out} earlier versions)"] if left_out > 0 else []
    for change in changes[-_MOST_CHANGES:]:
        by = f" by {', '.join(change.managers)}" if change.managers else ""
        lines.append(f"{clock(change.time)}  {change.subject} {change.what}{by}")
        lines += [f"    {line}" for line in change.lines[:_MOST_LINES]]
        if len(change.lines) > _MOST_LINES:
            lines.append(f"    and {len(change.lines) - _MOST_LINES} more fields")
    return "\n".join(lines)


def summary_lines(record: Record) -> list[str]:
    """Names all that did not pass without failing, so that it is never taken for a pass."""
    lines = [
        f"{result.status}: {result.file}:{result.line}: {result.name}: {result.reason}"
        for result in record.scenarios.values()
        if result.status in ("skipped", "known defect")
    ]
    counts = record.counts()
    told = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
    total = len(record.scenarios)
    return [*lines, f"{total} scenario{'' if total == 1 else 's'}: {told}"] if total else []


def clock(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment)) + f".{int(moment % 1 * 1000):03}"
