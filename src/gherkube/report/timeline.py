"""Steps, object changes, events, denials and log lines of one failure, in time order."""

from dataclasses import dataclass, field

from gherkube.report.entries import ObjectChange, ScenarioResult, TimelineEntry

_FIRED = "fired"


@dataclass(frozen=True)
class TimelineRow:
    """One row of a failure's timeline."""

    offset: float
    """Seconds since the scenario's first step."""
    kind: str
    title: str
    by: str = ""
    lines: list[str] = field(default_factory=list)


def timeline_of(result: ScenarioResult) -> list[TimelineRow]:
    """Merge the steps and the diagnostics. Log lines without a timestamp are left out."""
    steps, zero = [step for step in result.steps if step.started], _start_of(result)
    rows = [TimelineRow(s.started - zero, "step", f"{s.keyword} {s.text}") for s in steps]
    # A finding of `chaos` has its fault among the failure's changes.
    sources = (source.changes for source in (result.failure, result.evidence) if source)
    changes = {(c.time, c.title): c for source in sources for c in source}
    rows += [_row_of(change, zero) for change in changes.values()]
    if diagnostics := result.evidence:
        timed = [entry for entry in diagnostics.sightings if entry.time]
        rows += [TimelineRow(e.time - zero, e.kind, e.text, e.origin) for e in timed]
    failed_at = [step.started + step.seconds for step in steps if step.status == "failed"]
    rows += [TimelineRow(time - zero, "failure", "The step failed") for time in failed_at]
    return sorted(rows, key=lambda row: row.offset)


def likely_cause(result: ScenarioResult) -> list[TimelineRow]:
    """Return a fault with the changes around it, or the last change that the message names."""
    if (failure := result.failure) is None:
        return []
    changes = failure.changes
    if not any(change.what == _FIRED for change in changes):
        changes = [change for change in changes if is_named_in(failure.message, change)][-1:]
    return [_row_of(change, _start_of(result)) for change in changes]


def is_named_in(message: str, change: ObjectChange) -> bool:
    paths = (line[2:].partition(": ")[0] for line in change.lines)
    return any(f"{change.subject}: {path}: " in message for path in paths)


def _start_of(result: ScenarioResult) -> float:
    return next((step.started for step in result.steps if step.started), result.started)


def _row_of(change: ObjectChange, zero: float) -> TimelineRow:
    by, kind = ", ".join(change.managers), "fault" if change.what == _FIRED else "change"
    return TimelineRow(change.time - zero, kind, change.title, by, change.lines)


def log_of(result: ScenarioResult) -> list[TimelineEntry]:
    """Return the systems' log lines from a failure's diagnostics."""
    return [s for s in result.evidence.sightings if s.kind == "log"] if result.evidence else []


def timeline_text(result: ScenarioResult) -> str:
    lines = []
    for row in timeline_of(result):
        by = f"  [{row.by}]" if row.by else ""
        lines.append(f"{row.offset:+9.3f} s  {row.kind:8} {row.title}{by}")
        lines += [f"{'':24}{line}" for line in row.lines]
    return "\n".join([*lines, *(result.evidence.gaps if result.evidence else [])])
