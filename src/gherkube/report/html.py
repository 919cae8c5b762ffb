"""Renders report.html: one file, with no script and nothing to fetch."""

from __future__ import annotations

import functools
import hashlib
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote

from gherkube.report import outline, sections, text, timeline
from gherkube.report.comparison import Change, comparison_of
from gherkube.report.entries import ScenarioResult, Status
from gherkube.report.record import Record
from gherkube.report.requirements import Requirement, features_of, left_out_of, requirements_of
from gherkube.report.verdict import verdict_of

if TYPE_CHECKING:
    import jinja2

MAX_DIAGNOSTICS = 100
"""Of later failures the page has the cause, and leaves the rest to their files."""
_UNFOLDED_LINES = 8
_UNFOLDED_LENGTH = 700


def render_html(record: Record) -> Iterator[str]:
    requirements, comparison = requirements_of(record), comparison_of(record)
    homes: dict[str, Requirement] = {}
    for requirement in reversed(requirements):
        homes |= {result.id: requirement for result in requirement.scenarios}
    news: dict[str, Change] = {}
    for changes in reversed(comparison.changes.values()) if comparison else ():
        news |= {change.result.id: change for change in changes if change.result}
    failures: dict[str, list[outline.FailedAttempt]] = {}
    for failed in sorted(
        outline.failed_attempts(record),
        key=lambda f: (
            outline.WORST_FIRST.index(f.scenario.status),
            f.scenario.id in news and news[f.scenario.id].kind == "still failing",
        ),
    ):
        failures.setdefault(failed.scenario.id, []).append(failed)
    pieces = _template().generate(
        record=record,
        verdict=verdict_of(record),
        comparison=comparison,
        news=news,
        counts=Counter(result.status for result in outline.all_scenarios(record)),
        left_out=left_out_of(record),
        details=outline.run_details(record),
        simulated_pods=outline.simulated_pods(record),
        features=features_of(record),
        descriptions={(each.file, each.rule): each.text for each in record.scope.descriptions},
        requirements=requirements,
        homes=homes,
        failures=failures,
    )
    return map(text.printable, pieces)


def _anchor(of: ScenarioResult | str) -> str:
    """Name the place of a scenario or a requirement's id, in the same way in every run."""
    if isinstance(of, str):
        return f"id-{quote(of, safe='', errors='replace')}"
    return f"s-{hashlib.sha256(of.id.encode(errors='backslashreplace')).hexdigest()[:10]}"


def _folded(value: str) -> tuple[str, str]:
    """Split a long text into what is shown at once and the rest, at a line's end if it can."""
    head = "\n".join(value.split("\n", _UNFOLDED_LINES)[:_UNFOLDED_LINES])[:_UNFOLDED_LENGTH]
    rest = value[len(head) :]
    return (value, "") if len(rest) < _UNFOLDED_LENGTH // 3 else (head, rest.removeprefix("\n"))


@functools.cache
def _template() -> jinja2.Template:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gherkube.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"statuses": get_args(Status), "max_diagnostics": MAX_DIAGNOSTICS}
    environment.filters |= {
        "anchor": _anchor,
        "cards": sections.cards_of,
        "cause": timeline.likely_cause,
        "counted": text.counted,
        "date": text.date,
        "duration": text.duration,
        "folded": _folded,
        "log": timeline.log_of,
        "quoted": shlex.quote,
        "timeline": timeline.timeline_of,
        "rows": sections.rows_of,
        "slug": text.slug,
        "tally": text.tally,
        "tone": sections.tone_of,
    }
    environment.tests |= {"table": sections.fits_a_table}
    return environment.get_template("report.html")
