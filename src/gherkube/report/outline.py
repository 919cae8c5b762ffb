"""Groups a record's results as the reports show them: by file and by failure."""

from dataclasses import dataclass, replace

from gherkube.report.entries import ScenarioResult, Status
from gherkube.report.record import Record
from gherkube.report.text import counted, date, duration, slug

WORST_FIRST: tuple[Status, ...] = (
    "failed",
    "known defect",
    "not run",
    "skipped",
    "flaky",
    "passed",
)


@dataclass(frozen=True)
class FailedAttempt:
    """One attempt at a scenario in which it or its clean-up failed."""

    scenario: ScenarioResult
    attempt: ScenarioResult
    number: int
    directory: str
    """Where its diagnostics go, relative to the report directory."""

    @property
    def label(self) -> str:
        total = len(self.scenario.attempts) + 1
        return f"attempt {self.number} of {total}" if total > 1 else ""


def all_scenarios(record: Record) -> list[ScenarioResult]:
    """List the scenarios in file order, with the deselected ones as not run."""
    scope = record.scope
    left_out = [replace(result, reason="left out by the filter") for result in scope.left_out]
    elsewhere = [replace(result, reason="left to another shard") for result in scope.elsewhere]
    return _in_file_order([*record.scenarios.values(), *left_out, *elsewhere])


def _in_file_order(results: list[ScenarioResult]) -> list[ScenarioResult]:
    return sorted(results, key=lambda result: (result.file, result.line))


def by_file(record: Record) -> dict[str, list[ScenarioResult]]:
    """Group the run's own scenarios by file. Viewers add up the files of several shards."""
    files: dict[str, list[ScenarioResult]] = {}
    for result in _in_file_order(list(record.scenarios.values())):
        files.setdefault(result.file, []).append(result)
    return files


def failed_attempts(record: Record) -> list[FailedAttempt]:
    """List the failed attempts: failures first, then known defects and flakes."""
    attempts = []
    failed = _in_file_order([r for r in record.scenarios.values() if r.has_failure or r.attempts])
    failed.sort(key=lambda result: WORST_FIRST.index(result.status))
    for index, result in enumerate(failed, start=1):
        stem = f"evidence/{index:03}-{slug(result.name)[:50].strip('-') or 'scenario'}"
        for number, attempt in enumerate([*result.attempts, result], start=1):
            if attempt.has_failure:
                directory = f"{stem}-attempt-{number}" if result.attempts else stem
                attempts.append(FailedAttempt(result, attempt, number, directory))
    return attempts


def simulated_pods(record: Record) -> list[str]:
    """List the simulated pods of systems and of scenarios."""
    pods = [pod for system in record.environment.systems for pod in system.simulated_pods]
    pods += [pod for result in record.scenarios.values() for pod in result.simulated_pods]
    return list(dict.fromkeys(pods))


def run_details(record: Record) -> dict[str, str]:
    """Describe the commit, cluster and selection of the run, by label."""
    info, scope, kubernetes = record.info, record.scope, record.environment.kubernetes
    state = "with uncommitted changes" if info.dirty else "clean"
    took = f", took {duration(record.end.finished - info.started)}" if record.end else ""
    version = f"Kubernetes {kubernetes}" if kubernetes else "version not known"
    details = {
        "Commit": f"{info.commit} ({state})" if info.commit else "not in a Git repository",
        "Cluster": f"{info.provider}, {version}",
        **{
            f"Cluster {each.name}": f"{each.provider}, Kubernetes {each.kubernetes or 'not known'}"
            for each in record.environment.clusters
        },
        "Filter": "; ".join(scope.filters) or "none",
        "Features": scope.features_digest or "not read",
        "Config": info.config or "none",
        "Started": f"{date(info.started)}{took}",
        "Harness": f"gherkube {info.harness}, run {info.id}",
    }
    if scope.shard_count:
        details["Shards"] = f"{', '.join(map(str, scope.shards))} of {scope.shard_count}"
    pods = simulated_pods(record)
    details["Simulated pods"] = counted(len(pods), "pod") if pods else "none seen"
    return details
