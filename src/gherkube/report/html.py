"""Renders report.html: one file, with no script and nothing to fetch."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from gherkube.report import outline, text, timeline
from gherkube.report.entries import Status
from gherkube.report.record import Record
from gherkube.report.verdict import verdict_of

if TYPE_CHECKING:
    import jinja2


def render_html(record: Record) -> Iterator[str]:
    features = outline.features_of(record)
    pieces = _template().generate(
        record=record,
        verdict=verdict_of(record),
        statuses=get_args(Status),
        counts=Counter(result.status for result in outline.all_scenarios(record)),
        details=outline.run_details(record),
        simulated_pods=outline.simulated_pods(record),
        features=features,
        requirements=[each for feature in features for each in feature.requirements],
        failures=outline.failed_attempts(record),
    )
    return map(text.printable, pieces)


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
    environment.filters |= {
        "counted": text.counted,
        "date": text.date,
        "duration": text.duration,
        "log": timeline.log_of,
        "timeline": timeline.timeline_of,
        "slug": text.slug,
        "tally": text.tally,
    }
    return environment.get_template("report.html")
