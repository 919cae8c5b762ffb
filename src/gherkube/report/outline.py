"""A record as its readers see it: feature by feature, requirement by requirement."""

from __future__ import annotations

import dataclasses
from collections import Counter
from dataclasses import dataclass, field

from gherkube.report.record import Record, ScenarioResult, Status
from gherkube.report.text import counted, date, duration, slug

WORST_FIRST: tuple[Status, ...] = (
    "failed",
    "known defect",
    "not run",
    "skipped",
    "flaky",
    "passed",
)


@dataclass
class Requirement:
    ids: list[str]
    title: str
    scenarios: list[ScenarioResult] = field(default_factory=list)

    @property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.scenarios)

    @property
    def status(self) -> Status:
        return next(status for status in WORST_FIRST if self.counts[status])


@dataclass
class Feature:
    name: str
    file: str
    requirements: list[Requirement]


@dataclass(frozen=True)
class Incident:
    """One attempt at a scenario that went wrong."""

    scenario: ScenarioResult
    attempt: ScenarioResult
    number: int
    directory: str
    """Of its evidence, within the report's directory."""

    @property
    def label(self) -> str:
        total = len(self.scenario.attempts) + 1
        return f"attempt {self.number} of {total}" if total > 1 else ""


def all_scenarios(record: Record) -> list[ScenarioResult]:
    """In the order of their files; also those that the run left out, as not run."""
    unpicked = [
        dataclasses.replace(result, reason=reason)
        for results, reason in [
            (record.scope.left_out, "left out by the filter"),
            (record.scope.elsewhere, "left to another shard"),
        ]
        for result in results
    ]
    return in_order([*record.scenarios.values(), *unpicked])


def in_order(results: list[ScenarioResult]) -> list[ScenarioResult]:
    return sorted(results, key=lambda result: (result.file, result.line))


def by_file(record: Record) -> dict[str, list[ScenarioResult]]:
    """Only the run's own scenarios, since viewers add up the files of several shards."""
    files: dict[str, list[ScenarioResult]] = {}
    for result in in_order(list(record.scenarios.values())):
        files.setdefault(result.file, []).append(result)
    return files


def features_of(record: Record) -> list[Feature]:
    """A requirement is a Rule; outside of Rules an `@id:`, or else the scenario itself."""
    features: dict[str, Feature] = {}
    found: dict[tuple[object, ...], Requirement] = {}
    for result in all_scenarios(record):
        feature = features.setdefault(
            result.file, Feature(result.feature or result.file, result.file, [])
        )
        ids = result.requirements
        key = (result.file, result.rule, *(ids or ([] if result.rule else [str(result.line)])))
        if key not in found:
            found[key] = Requirement(ids, result.rule or result.name)
            feature.requirements.append(found[key])
        found[key].scenarios.append(result)
    return list(features.values())


def incidents_of(record: Record) -> list[Incident]:
    """Failures first, then known defects and flakes."""
    incidents = []
    troubled = [r for r in in_order(list(record.scenarios.values())) if r.has_failure or r.attempts]
    troubled.sort(key=lambda result: WORST_FIRST.index(result.status))
    for index, result in enumerate(troubled, start=1):
        stem = f"evidence/{index:03}-{slug(result.name)[:50].strip('-') or 'scenario'}"
        for number, attempt in enumerate([*result.attempts, result], start=1):
            if attempt.has_failure:
                directory = f"{stem}-attempt-{number}" if result.attempts else stem
                incidents.append(Incident(result, attempt, number, directory))
    return incidents


def simulated_pods(record: Record) -> list[str]:
    """Of systems and of scenarios."""
    owners = [*(s.simulated_pods for s in record.setting.systems)]
    owners += [result.simulated_pods for result in record.scenarios.values()]
    return list(dict.fromkeys(pod for pods in owners for pod in pods))


def basis_of(record: Record) -> dict[str, str]:
    """What the verdict rests on, systems aside."""
    info, scope, setting = record.info, record.scope, record.setting
    state = "with uncommitted changes" if info.dirty else "clean"
    took = f", took {duration(record.end.finished - info.started)}" if record.end else ""
    version = f"Kubernetes {setting.kubernetes}" if setting.kubernetes else "version not known"
    basis = {
        "Commit": f"{info.commit} ({state})" if info.commit else "not in a Git repository",
        "Cluster": f"{info.provider}, {version}",
        "Filter": "; ".join(scope.filters) or "none",
        "Features": scope.features_digest or "not read",
        "Config": info.config or "none",
        "Started": f"{date(info.started)}{took}",
        "Harness": f"gherkube {info.harness}, run {info.id}",
    }
    if scope.shard_count:
        basis["Shards"] = f"{', '.join(map(str, scope.shards))} of {scope.shard_count}"
    pods = simulated_pods(record)
    basis["Simulated pods"] = counted(len(pods), "pod") if pods else "none seen"
    return basis
