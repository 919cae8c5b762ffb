"""report.html: one file, with no script and nothing to fetch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from gherkube.report import outline, text, timeline
from gherkube.report.record import Record, Status
from gherkube.report.verdict import verdict_of


def html_pieces(record: Record) -> Iterator[str]:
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
        "moments": timeline.moments_of,
        "slug": text.slug,
        "tally": text.tally,
    }
    features = outline.features_of(record)
    pieces = environment.get_template("report.html").generate(
        record=record,
        verdict=verdict_of(record),
        statuses=get_args(Status),
        counts=Counter(result.status for result in outline.all_scenarios(record)),
        basis=outline.basis_of(record),
        simulated_pods=outline.simulated_pods(record),
        features=features,
        requirements=[each for feature in features for each in feature.requirements],
        incidents=outline.incidents_of(record),
    )
    return map(text.printable, pieces)
