"""Renders summary.md, for a CI job's page."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gherkube.report.comparison import Comparison, comparison_of
from gherkube.report.entries import Status
from gherkube.report.outline import all_scenarios, failed_attempts, run_details
from gherkube.report.record import Record
from gherkube.report.requirements import left_out_of, requirements_of
from gherkube.report.terminal import full_failure_text
from gherkube.report.text import counted, printable, tally
from gherkube.report.verdict import Level, verdict_of

# GitHub drops a summary of more than 1 MiB.
_MAX_FAILURES = 20
_MAX_CHARACTERS = 6000
_MAX_ROWS = 500
_SIGNS = {
    Level.FAILED: "❌",
    Level.INCOMPLETE: "⛔",
    Level.PARTIAL: "⚠️",
    Level.NO_SIGN_OFF: "☑️",
    Level.ACCEPTED: "✅",
}


def render_markdown(record: Record) -> str:
    return "\n\n".join(filter(None, _blocks(record))) + "\n"


def _blocks(record: Record) -> Iterator[str]:
    verdict, results = verdict_of(record), all_scenarios(record)
    counts: Counter[Status] = Counter(result.status for result in results)
    beside = f" ({verdict.warning_count})" if verdict.warnings else ""
    yield f"## {_SIGNS[verdict.level]} {verdict.headline}{beside}"
    yield verdict.meaning
    if results:
        yield f"**{counted(len(results), 'scenario')}: {tally(counts)}**"
    if comparison := comparison_of(record):
        yield from _comparison_blocks(comparison)
        yield "### This run"
    lines = [reason.text for reason in verdict.reasons]
    lines += [f"{s.title}: {s.finding}" for s in record.sections.values() if s.holds]
    if left_out := left_out_of(record):
        lines.append(f"Left out: {'; '.join(left_out)}.")
    yield "\n".join(f"- {_escape(line)}" for line in lines[:_MAX_ROWS])
    warnings = [[w.where, w.message, w.remark] for w in verdict.warnings]
    yield _table(["Where", "Warning", "Note"], warnings)
    systems = [
        [f"System {s.name}{s.at_release}", s.description or s.name]
        for s in record.environment.systems
    ]
    yield _table(["Tested", ""], [*systems, *run_details(record).items()])

    if not_passed := [r for r in record.scenarios.values() if r.status != "passed"]:
        yield "### Scenarios that did not pass at the first attempt"
        rows = []
        for result in not_passed:
            note = "clean-up failed" if result.cleanup_failure else result.reason
            ids, where = ", ".join(result.requirements), f"{result.file}:{result.line}"
            rows.append([result.status, result.name, ids, where, note])
        yield _table(["Result", "Scenario", "Id", "Where", "Note"], rows)

    failures = failed_attempts(record)
    for failed in failures[:_MAX_FAILURES]:
        label = ", ".join(filter(None, [failed.scenario.status, failed.label]))
        yield f"#### {_escape(failed.scenario.name)} ({label})"
        yield _fenced(full_failure_text(failed.attempt))
        yield f"Diagnostics: `{failed.directory}/`"
    if len(failures) > _MAX_FAILURES:
        yield f"report.html has {len(failures) - _MAX_FAILURES} more."

    for section in record.sections.values():
        yield f"### {_escape(section.title)}"
        yield _escape(section.finding)
        yield _table(section.columns, [section.rows[index] for index in section.bad_rows])

    requirements = [
        [each.id, "; ".join(each.titles), "; ".join(each.features), tally(each.counts)]
        for each in requirements_of(record)
    ]
    if requirements:
        yield "### Requirements"
        yield _table(["Id", "Requirement", "Feature", "Scenarios"], requirements)


def _comparison_blocks(comparison: Comparison) -> Iterator[str]:
    yield f"### {_escape(comparison.headline)}"
    yield from map(_escape, comparison.notes)
    rows = [
        [kind, change.name, ", ".join(change.requirements), change.where, change.note]
        for kind, changes in comparison.changes.items()
        for change in changes
    ]
    yield _table(["Change", "Scenario", "Id", "Where", "Note"], rows)
    yield _table(["Differs", "Before", "Now"], comparison.differences)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = [f"| {' | '.join(map(_escape, row))} |" for row in [columns, *rows[:_MAX_ROWS]]]
    lines.insert(1, "|---" * len(columns) + "|")
    if len(rows) > _MAX_ROWS:
        lines += ["", f"report.html has {len(rows) - _MAX_ROWS} more."]
    return "\n".join(lines)


def _escape(text: str) -> str:
    """Escape text as one line without markup."""
    line = " ".join(printable(text).split())[:1000]
    line = re.sub(r"[\\`*_\[\]|~#$]|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", line)
    return html.escape(line, quote=False)


def _fenced(text: str) -> str:
    text = printable(text)
    if len(text) > _MAX_CHARACTERS:
        text = text[:_MAX_CHARACTERS] + "\n(cut here)"
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
