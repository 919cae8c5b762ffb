"""Says what is new in a run since its baseline. Nothing here bears on the verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from gherkube.report.baseline import FAILING, is_new, last_result, paired, would_list
from gherkube.report.entries import (
    Baseline,
    Environment,
    FailingSince,
    LastResult,
    RunInfo,
    ScenarioResult,
)
from gherkube.report.outline import all_scenarios
from gherkube.report.record import Record
from gherkube.report.text import counted, date, duration

Kind = Literal[
    "newly failing",
    "failing with no earlier result",
    "still failing",
    "failing when last run",
    "newly flaky",
    "newly skipped",
    "much slower",
    "fixed",
    "added",
    "removed",
]

_LONG_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b")
_SLOWER_BY_FACTOR = 2
_SLOWER_BY_SECONDS = 3


@dataclass(frozen=True)
class Change:
    """What became of one scenario."""

    kind: Kind
    name: str
    where: str
    requirements: list[str]
    note: str = ""
    result: ScenarioResult | None = None
    """None if it was removed."""


class Difference(NamedTuple):
    """Something in which two runs differ, apart from their scenarios' results."""

    what: str
    before: str
    now: str


@dataclass(frozen=True)
class Comparison:
    """A run beside its baseline."""

    notes: list[str]
    earlier: str = ""
    """Names the baseline's run. Empty if nothing could be compared."""
    changes: dict[Kind, list[Change]] = field(default_factory=dict)
    """The most urgent first."""
    differences: list[Difference] = field(default_factory=list)
    not_run: int = 0
    """The selected scenarios that have no result now, and are not among the changes."""

    @property
    def headline(self) -> str:
        if not self.earlier:
            return "No comparison with an earlier run"
        counts = [f"{len(changes)} {kind}" for kind, changes in self.changes.items()]
        counts += [f"{self.not_run} not run, so not compared"] * bool(self.not_run)
        return f"Since {self.earlier}: {', '.join(counts) or 'no change in any scenario'}"


def comparison_of(record: Record) -> Comparison | None:
    """Compare a run with its baseline. None if it was given none."""
    if (baseline := record.baseline) is None:
        return None
    if baseline.info is None:
        return Comparison(baseline.notes)
    if not record.scenarios:
        return Comparison(["This run had no scenario, so nothing is compared."])
    pairs, gone = paired(all_scenarios(record), baseline.results)
    if not any(before for _, before in pairs):
        note = f'The baseline, a run of "{baseline.info.suite}", has no scenario in common with '
        return Comparison([f"{note}this one, so nothing is compared."])
    changes: dict[Kind, list[Change]] = {kind: [] for kind in get_args(Kind)}
    for result, before in pairs:
        is_added = is_new(baseline, result, before)
        now = last_result(record.info, result, before, is_added=is_added)
        for kind, note in _changes(result, now, before, is_added=is_added):
            where = f"{result.file}:{result.line}"
            changes[kind].append(
                Change(kind, result.name, where, result.requirements, note, result)
            )
    for each in (each for each in gone if would_list(record, each.file)):
        ids = [tag.removeprefix("id:") for tag in each.tags if tag.startswith("id:")]
        note = "it was failing" if each.since else ""
        changes["removed"].append(Change("removed", each.name, each.file, ids, note))
    listed = {each.result.id for found in changes.values() for each in found if each.result}
    return Comparison(
        baseline.notes,
        f"the run of {date(baseline.info.started)}",
        {kind: found for kind, found in changes.items() if found},
        _differences(baseline, baseline.info, record),
        sum(r.status == "not run" and r.id not in listed for r in record.scenarios.values()),
    )


def _changes(
    result: ScenarioResult, now: LastResult, before: LastResult | None, *, is_added: bool
) -> Iterator[tuple[Kind, str]]:
    status, was = result.status, before.status if before else "not run"
    since = before.since if before else None
    if is_added:
        yield "added", status
    if status in FAILING and not (status == was == "known defect"):
        remark = ["now on a known defect"] if status == "known defect" else []
        if before and since and was == "failed":
            remark += ["now at another step"] if now.failed_step != before.failed_step else []
            yield "still failing", "; ".join([_since(now.since or since), *remark])
        elif is_added or was != "not run":
            yield "newly failing", "; ".join(["new" if is_added else _before(was), *remark])
        else:
            yield "failing with no earlier result", "; ".join(remark)
    elif status in ("not run", "skipped") and since and was == "failed":
        yield "failing when last run", "; ".join(filter(None, [_since(since), result.reason]))
    elif status == "flaky" and was != "flaky":
        yield "newly flaky", "new" if is_added else _before(was)
    elif status == "skipped" and was in ("passed", "flaky"):
        yield "newly skipped", result.reason
    elif status == "passed" and since:
        yield "fixed", f"it had failed {_since(since)}"
    elif status == was == "passed" and before and _is_much_slower(before.seconds, now.seconds):
        yield "much slower", f"from {duration(before.seconds)} to {duration(now.seconds)}"


def _is_much_slower(before: float, now: float) -> bool:
    return now >= max(before * _SLOWER_BY_FACTOR, before + _SLOWER_BY_SECONDS)


def _before(status: str) -> str:
    return "no earlier result" if status == "not run" else f"before: {status}"


def _since(since: FailingSince) -> str:
    commit = f"commit {since.commit[:12]}, " if since.commit else ""
    when = date(since.started) + ("" if since.is_exact else " or earlier")
    return f"since {when} ({commit}{counted(since.runs, 'run')})"


def _differences(baseline: Baseline, info: RunInfo, record: Record) -> list[Difference]:
    before = _facts(info, baseline.environment, baseline.features_digest) | baseline.findings
    now = _facts(record.info, record.environment, record.scope.features_digest)
    now |= {title: section.finding for title, section in record.sections.items()}
    if info.variables is not None and record.info.variables is not None:
        for name in sorted({*info.variables, *record.info.variables}):
            before[f"Variable {name}"] = info.variables.get(name, "not set")
            now[f"Variable {name}"] = record.info.variables.get(name, "not set")
    # What only one run knows is no difference: the other may have ended before it could tell.
    return [
        Difference(what, *_shortened(before[what], value))
        for what, value in now.items()
        if value and before.get(what) not in (None, "", value)
    ]


def _shortened(before: str, now: str) -> tuple[str, str]:
    """Cut commits and digests as Git and Docker do, if they still differ then."""
    short_before, short_now = (_LONG_DIGEST.sub(r"\1", text) for text in (before, now))
    return (before, now) if short_before == short_now else (short_before, short_now)


def _facts(info: RunInfo, environment: Environment, features_digest: str) -> dict[str, str]:
    facts = {
        "Commit": (info.commit or "none") + (" with uncommitted changes" if info.dirty else ""),
        "Kubernetes version": environment.kubernetes,
        "Cluster": info.provider,
    }
    for cluster in environment.clusters:
        facts[f'Kubernetes version of cluster "{cluster.name}"'] = cluster.kubernetes
        facts[f'Cluster "{cluster.name}"'] = cluster.provider
    for system in environment.systems:
        title = f'of system "{system.name}"{system.at_release}'
        images = (f"{name} ({id_})" if id_ else name for name, id_ in sorted(system.images.items()))
        facts[f"Images {title}"] = ", ".join(images)
        facts[f"Manifests {title}"] = system.manifests_digest
    return facts | {
        "Feature files": features_digest,
        "Config": info.config or "none",
        "Config's text": info.config_digest,
        "Time-out": f"{info.timeout:g} s" if info.timeout else "",
        "gherkube": info.harness,
    }
