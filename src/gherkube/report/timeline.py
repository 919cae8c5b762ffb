"""Steps, object changes, events, denials and log lines of one failure, in the order of time."""

from __future__ import annotations

from dataclasses import dataclass, field

from gherkube.report.record import ScenarioResult, TimelineEntry


@dataclass(frozen=True)
class Moment:
    offset: float
    """Seconds since the scenario's first step."""
    kind: str
    title: str
    by: str = ""
    lines: list[str] = field(default_factory=list)


def moments_of(result: ScenarioResult) -> list[Moment]:
    steps = [step for step in result.steps if step.started]
    zero = steps[0].started if steps else result.started
    moments = [Moment(s.started - zero, "step", f"{s.keyword} {s.text}") for s in steps]
    if evidence := result.evidence:
        moments += [
            Moment(c.time - zero, "change", f"{c.subject} {c.what}", ", ".join(c.managers), c.lines)
            for c in evidence.changes
        ]
        moments += [
            Moment(s.time - zero, s.kind, s.text, s.source) for s in evidence.sightings if s.time
        ]
    moments += [
        Moment(s.started + s.seconds - zero, "failure", "The step failed")
        for s in steps
        if s.status == "failed"
    ]
    return sorted(moments, key=lambda moment: moment.offset)


def log_of(result: ScenarioResult) -> list[TimelineEntry]:
    return [s for s in result.evidence.sightings if s.kind == "log"] if result.evidence else []


def timeline_text(result: ScenarioResult) -> str:
    lines = []
    for moment in moments_of(result):
        by = f"  [{moment.by}]" if moment.by else ""
        lines.append(f"{moment.offset:+9.3f} s  {moment.kind:8} {moment.title}{by}")
        lines += [f"{'':24}{line}" for line in moment.lines]
    return "\n".join([*lines, *(result.evidence.gaps if result.evidence else [])])
