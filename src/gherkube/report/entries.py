"""The entries of a result record. Field names are the stored JSON keys, and must not change."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from gherkube.errors import GherkubeWarning

FORMAT = 1

Status = Literal["passed", "failed", "skipped", "known defect", "flaky", "not run"]


def on_cluster(name: str) -> str:
    """Words to append that name a cluster, if there is a name."""
    return f' on cluster "{name}"' if name else ""


@dataclass(frozen=True)
class ObjectChange:
    """One new version of an object, or an event about it."""

    time: float
    """When the watch received it, in seconds since the epoch."""
    subject: str
    what: str
    """created, changed, deleted, or had an event."""
    managers: list[str]
    lines: list[str]
    """A line for each field that changed."""
    cluster: str = ""
    """Empty if the config has only one."""

    @property
    def title(self) -> str:
        return f"{self.subject} {self.what}{on_cluster(self.cluster)}"


@dataclass(frozen=True)
class StepCall:
    """A step that calls a shared step."""

    keyword: str
    text: str
    file: str
    line: int
    inner_at: str
    """The file and line of the step in its body that it led to."""


@dataclass
class StepResult:
    """A step as written, and its result."""

    keyword: str
    type: str
    text: str
    line: int
    role: str
    docstring: str | None = None
    table: list[list[str]] | None = None
    status: Status = "not run"
    started: float = 0
    seconds: float = 0
    seen: list[str] = field(default_factory=list)
    """Values that the step observed, and its notes."""
    variables: dict[str, str] = field(default_factory=dict)
    """The values of those that it names or sets. A built-in one comes once in a scenario."""
    calls: list[StepCall] = field(default_factory=list)
    """For a part of a shared step, the calls that led to it. `line` is that of the first."""

    def trace(self, file: str) -> list[str]:
        """A line for each call and one for the step, with where it is written."""
        at = self.calls[-1].inner_at if self.calls else f"{file}:{self.line}"
        lines = [f"{call.file}:{call.line}: {call.keyword} {call.text}" for call in self.calls]
        lines.append(f"{at}: {self.keyword} {self.text}")
        return ["  " * depth + line for depth, line in enumerate(lines)]


@dataclass
class Failure:
    """Why a scenario failed."""

    kind: str
    """The error's class, such as CheckFailed, Inconclusive or SetupError."""
    message: str
    step: int | None = None
    """The index of the failed step."""
    exit_status: int = 1
    changes: list[ObjectChange] = field(default_factory=list)
    """Changes to the objects that the failed step read."""


@dataclass
class TimelineEntry:
    """An event, a denied request or a line of a system's log."""

    kind: Literal["event", "warning", "denial", "log"]
    time: float
    """0 for a log line without a timestamp."""
    source: str
    text: str
    cluster: str = ""
    """Empty if the config has only one."""

    @property
    def origin(self) -> str:
        """Its source and cluster."""
        return f"{self.source}{on_cluster(self.cluster)}".strip()


@dataclass
class Diagnostics:
    """The diagnostics of a failure, collected before clean-up."""

    namespace: str = ""
    changes: list[ObjectChange] = field(default_factory=list)
    """Changes to all objects that the scenario named."""
    sightings: list[TimelineEntry] = field(default_factory=list)
    objects: dict[str, str] = field(default_factory=dict)
    """YAML, by the object's title."""
    gaps: list[str] = field(default_factory=list)
    """What is left out, and why."""


@dataclass
class ScenarioResult:
    """A scenario or plain pytest test, and its result."""

    id: str
    """pytest's node id."""
    name: str
    file: str
    line: int
    feature: str = ""
    rule: str | None = None
    tags: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    steps: list[StepResult] = field(default_factory=list)
    status: Status = "not run"
    reason: str = ""
    """Why it was skipped, or what the known defect is."""
    failure: Failure | None = None
    cleanup_failure: str | None = None
    started: float = 0
    seconds: float = 0
    evidence: Diagnostics | None = None
    rerun: str = ""
    """The command that runs a failed scenario again."""
    attempts: list[ScenarioResult] = field(default_factory=list)
    """Earlier attempts, which all failed."""
    simulated_pods: list[str] = field(default_factory=list)
    warnings: list[GherkubeWarning] = field(default_factory=list)
    """Those of linting, and then those that its steps gave."""
    description: str = ""

    @property
    def requirements(self) -> list[str]:
        return [tag.removeprefix("id:") for tag in self.tags if tag.startswith("id:")]

    def steps_with_calls(self) -> Iterator[tuple[StepResult, list[tuple[int, StepCall]]]]:
        """Yield each step, with the depth and call of each shared step that begins with it."""
        before: list[tuple[str, int]] = []
        for step in self.steps:
            places = [(call.file, call.line) for call in step.calls]
            calls = enumerate(step.calls)
            yield step, [(n, call) for n, call in calls if places[: n + 1] != before[: n + 1]]
            before = places

    @property
    def has_failure(self) -> bool:
        return bool(self.failure or self.cleanup_failure)

    def as_planned(self) -> ScenarioResult:
        """Return a copy without the results of running it."""
        steps = [
            dataclasses.replace(step, status="not run", started=0, seconds=0, seen=[], variables={})
            for step in self.steps
        ]
        heading = (self.id, self.name, self.file, self.line, self.feature, self.rule)
        planned = ScenarioResult(*heading, self.tags, self.systems, steps, warnings=self.warnings)
        planned.description = self.description
        return planned


@dataclass
class RunInfo:
    """The first entry: which run this is, and of which commit."""

    id: str
    started: float
    provider: str
    format: int = FORMAT
    harness: str = ""
    """gherkube's version."""
    suite: str = ""
    config: str | None = None
    commit: str | None = None
    dirty: bool = False
    config_digest: str = ""
    timeout: float | None = None
    variables: dict[str, str] | None = None
    """A short digest of each variable's value, which may be a secret."""


@dataclass(frozen=True)
class Description:
    """The text under a Feature or Rule line."""

    file: str
    rule: str | None
    text: str


@dataclass
class Scope:
    """How much of the suite the run selected."""

    features_digest: str = ""
    filters: list[str] = field(default_factory=list)
    shards: list[int] = field(default_factory=list)
    """The shards that this record contains."""
    shard_count: int = 0
    elsewhere: list[ScenarioResult] = field(default_factory=list)
    """Scenarios of other shards, without steps."""
    left_out: list[ScenarioResult] = field(default_factory=list)
    """Scenarios that a filter deselected, without steps."""
    is_merged: bool = False
    disagreements: list[str] = field(default_factory=list)
    """Differences between the merged shards."""
    hidden_files: list[str] = field(default_factory=list)
    """Feature files of the suite that even a run without a filter leaves out."""
    lists_unread_files: bool = False
    """Whether `left_out` also has the scenarios of the feature files that the run did not name."""
    descriptions: list[Description] = field(default_factory=list)


@dataclass
class SystemInfo:
    """A system under test, as it was installed."""

    name: str
    description: str = ""
    manifests_digest: str = ""
    images: dict[str, str | None] = field(default_factory=dict)
    simulated_pods: list[str] = field(default_factory=list)
    preinstalled: bool = False
    started: bool = True
    release: str | None = None
    """The name under `releases`; None for the present release."""
    unserved: list[str] = field(default_factory=list)
    """What became of each webhook and APIService, if all its pods were simulated."""
    cluster: str = ""
    """Empty if the config has only one."""

    @property
    def at_release(self) -> str:
        """What follows the system's name in a report."""
        release = "" if self.release is None else f" at release {self.release}"
        return release + on_cluster(self.cluster)


@dataclass(frozen=True)
class ClusterInfo:
    """One of the config's `clusters` that was up during the run."""

    name: str
    provider: str
    kubernetes: str = ""
    has_real_pods: bool = False


@dataclass
class Environment:
    """What the scenarios ran against."""

    kubernetes: str = ""
    """The API server's version; empty if none was reached."""
    has_real_pods: bool = False
    systems: list[SystemInfo] = field(default_factory=list)
    clusters: list[ClusterInfo] = field(default_factory=list)
    """Those beside the default one, which the other fields describe."""


@dataclass
class Section:
    """An extra part of report.html and summary.md: a finding, and a table of plain text.

    The finding also stands beside the verdict. If a cell has several lines, or there are more than
    four columns, each row becomes a card, headed by its first cell and its "Verdict".
    """

    title: str
    finding: str
    holds: bool = True
    """If false, the verdict is Failed, and quotes the finding."""
    explanation: str = ""
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    bad_rows: list[int] = field(default_factory=list)
    """The indexes of the rows to mark."""
    doubtful_rows: list[int] = field(default_factory=list)
    """The indexes of rows such as what was not tried. With any, the finding is not green."""


@dataclass(frozen=True)
class FailingSince:
    """The first of the runs in a row in which a scenario failed."""

    started: float
    commit: str | None
    runs: int = 1
    is_exact: bool = True
    """False if nothing is known of the scenario before that run."""


@dataclass(frozen=True)
class LastResult:
    """The latest that is known of a scenario, from the baseline or from a run before it."""

    id: str
    name: str
    file: str
    feature: str
    tags: list[str]
    status: Status
    seconds: float = 0
    """What its steps took, without the Givens."""
    failed_step: str = ""
    """A digest of the step's text."""
    since: FailingSince | None = None


@dataclass
class Baseline:
    """What a run is compared with. It is stored in the run's record, which then needs no other."""

    notes: list[str] = field(default_factory=list)
    """Why nothing is compared, or what the earlier run lacks."""
    info: RunInfo | None = None
    """None if there is nothing to compare with."""
    environment: Environment = field(default_factory=Environment)
    features_digest: str = ""
    results: list[LastResult] = field(default_factory=list)
    lists_scenarios: bool = False
    """Whether a scenario that `results` lacks did not exist yet."""
    lists_tests: bool = False
    """The same for Python tests."""
    findings: dict[str, str] = field(default_factory=dict)
    """Of the sections, by title."""


@dataclass
class RunEnd:
    """The last entry: when and how the run ended."""

    finished: float
    exit_status: int
    problems: list[str] = field(default_factory=list)
    """What went wrong outside any scenario."""


Entry = (
    RunInfo | Scope | Environment | ScenarioResult | GherkubeWarning | Section | Baseline | RunEnd
)
