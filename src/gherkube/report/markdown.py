"""A summary for a CI job's page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gherkube.report.outline import all_scenarios, basis_of, features_of, incidents_of
from gherkube.report.record import Record, Status
from gherkube.report.terminal import trouble_text
from gherkube.report.text import counted, printable, tally
from gherkube.report.verdict import Level, verdict_of

# GitHub drops a summary of more than 1 MiB.
_MOST_FAILURES = 20
_MOST_CHARACTERS = 6000
_MOST_ROWS = 500
_SIGNS = {
    Level.FAILED: "❌",
    Level.INCOMPLETE: "⛔",
    Level.PARTIAL: "⚠️",
    Level.NO_SIGN_OFF: "☑️",
    Level.ACCEPTED: "✅",
}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def render_markdown(record: Record) -> str:
    return "\n\n".join(filter(None, _blocks(record))) + "\n"


def _blocks(record: Record) -> Iterator[str]:
    verdict, results = verdict_of(record), all_scenarios(record)
    counts: Counter[Status] = Counter(result.status for result in results)
    yield f"## {_SIGNS[verdict.level]} {verdict.headline}"
    yield verdict.meaning
    if results:
        yield f"**{counted(len(results), 'scenario')}: {tally(counts)}**"
    yield "\n".join(f"- {_text(reason.text)}" for reason in verdict.reasons[:_MOST_ROWS])
    systems = [[f"System {s.name}", s.description or s.name] for s in record.setting.systems]
    yield _table(["Tested", ""], [*systems, *basis_of(record).items()])

    if unproven := [r for r in record.scenarios.values() if r.status != "passed"]:
        yield "### Scenarios that did not simply pass"
        rows = [
            [r.status, r.name, f"{r.file}:{r.line}", _note(r.reason, bool(r.cleanup_failure))]
            for r in unproven
        ]
        yield _table(["Result", "Scenario", "Where", "Note"], rows)

    incidents = incidents_of(record)
    for incident in incidents[:_MOST_FAILURES]:
        label = ", ".join(filter(None, [incident.scenario.status, incident.label]))
        yield f"#### {_text(incident.scenario.name)} ({label})"
        yield _fenced(trouble_text(incident.attempt))
        yield f"Evidence: `{incident.directory}/`"
    if len(incidents) > _MOST_FAILURES:
        yield f"report.html has {len(incidents) - _MOST_FAILURES} more."

    for section in record.sections.values():
        yield f"### {_text(section.title)}"
        yield _text(section.finding)
        yield _table(section.columns, [section.rows[index] for index in section.bad_rows])

    requirements = [
        [feature.name, ", ".join(each.ids), each.title, tally(each.counts)]
        for feature in features_of(record)
        for each in feature.requirements
    ]
    if requirements:
        yield "### Requirements"
        yield _table(["Feature", "Id", "Requirement", "Scenarios"], requirements)


def _note(reason: str, has_failed_cleanup: bool) -> str:
    return "clean-up failed" if has_failed_cleanup else reason


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = [f"| {' | '.join(map(_text, row))} |" for row in [columns, *rows[:_MOST_ROWS]]]
    lines.insert(1, "|---" * len(columns) + "|")
    if len(rows) > _MOST_ROWS:
        lines += ["", f"report.html has {len(rows) - _MOST_ROWS} more."]
    return "\n".join(lines)


def _text(text: str) -> str:
    """One line in which nothing is markup."""
    line = " ".join(printable(text).split())[:1000]
    line = re.sub(r"[\\`*_\[\]|~#$]|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", line)
    return re.sub("[&<>]", lambda found: _ENTITIES[found[0]], line)


def _fenced(text: str) -> str:
    text = printable(text)
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS] + "\n(cut here)"
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
