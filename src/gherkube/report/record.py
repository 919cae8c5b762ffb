"""The result record: one JSON object a line, written as the run goes. All text in it is masked."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from pydantic import TypeAdapter

from gherkube.errors import InputError, Location

FORMAT = 1
RECORD_NAME = "results.jsonl"

Status = Literal["passed", "failed", "skipped", "known defect", "flaky", "not run"]
T = TypeVar("T")


@dataclass(frozen=True)
class ObjectChange:
    time: float
    """When it reached the journal, in seconds since the epoch."""
    subject: str
    what: str
    """created, changed, deleted, or had an event."""
    managers: list[str]
    lines: list[str]
    """A line for each field that moved, masked."""


@dataclass
class StepResult:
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


@dataclass
class Failure:
    kind: str
    """The error's class, such as CheckFailed, Inconclusive or SetupError."""
    message: str
    step: int | None = None
    """Its index in `steps`."""
    exit_status: int = 1
    changes: list[ObjectChange] = field(default_factory=list)
    """Of the objects that the failing step looked at."""


@dataclass
class TimelineEntry:
    """An event, a denied request or a line of a system's log."""

    kind: Literal["event", "warning", "denial", "log"]
    time: float
    """0 for a log line that does not tell."""
    source: str
    text: str


@dataclass
class Evidence:
    """The scene of a failure, taken before clean-up."""

    namespace: str = ""
    changes: list[ObjectChange] = field(default_factory=list)
    """Of all objects that the scenario named."""
    sightings: list[TimelineEntry] = field(default_factory=list)
    objects: dict[str, str] = field(default_factory=dict)
    """YAML, by the object's title."""
    gaps: list[str] = field(default_factory=list)
    """What is left out, and why."""


@dataclass
class ScenarioResult:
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
    evidence: Evidence | None = None
    rerun: str = ""
    """The command that runs a failed scenario again."""
    attempts: list[ScenarioResult] = field(default_factory=list)
    """Earlier attempts, which all failed."""
    simulated_pods: list[str] = field(default_factory=list)

    @property
    def requirements(self) -> list[str]:
        return [tag.removeprefix("id:") for tag in self.tags if tag.startswith("id:")]

    @property
    def has_failure(self) -> bool:
        return bool(self.failure or self.cleanup_failure)

    def as_planned(self) -> ScenarioResult:
        """A copy without what a run of it has added."""
        steps = [
            dataclasses.replace(step, status="not run", started=0, seconds=0, seen=[])
            for step in self.steps
        ]
        heading = (self.id, self.name, self.file, self.line, self.feature, self.rule)
        return ScenarioResult(*heading, self.tags, self.systems, steps)


@dataclass
class RunInfo:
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


@dataclass
class Scope:
    """How much of the suite the run set out to show."""

    features_digest: str = ""
    filters: list[str] = field(default_factory=list)
    shards: list[int] = field(default_factory=list)
    """Those that this record holds."""
    shard_count: int = 0
    elsewhere: list[ScenarioResult] = field(default_factory=list)
    """Left to other shards; without steps."""
    left_out: list[ScenarioResult] = field(default_factory=list)
    """Read, but not picked by a filter; without steps."""
    is_merged: bool = False
    disagreements: list[str] = field(default_factory=list)
    """Between the shards that were merged."""


@dataclass
class SystemFacts:
    name: str
    description: str = ""
    manifests_digest: str = ""
    images: dict[str, str | None] = field(default_factory=dict)
    simulated_pods: list[str] = field(default_factory=list)
    preinstalled: bool = False
    started: bool = True


@dataclass
class Environment:
    """What the scenarios ran against."""

    kubernetes: str = ""
    """As the API server gave it; empty if none was reached."""
    has_real_pods: bool = False
    systems: list[SystemFacts] = field(default_factory=list)


@dataclass
class Section:
    """An extra part of report.html and summary.md: a finding, and a table of plain text."""

    title: str
    finding: str
    holds: bool = True
    """If not, the verdict is no acceptance, and quotes the finding."""
    explanation: str = ""
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    bad_rows: list[int] = field(default_factory=list)
    """The indexes of the rows to mark."""


@dataclass
class RunEnd:
    finished: float
    exit_status: int
    problems: list[str] = field(default_factory=list)
    """What went wrong outside any scenario."""


Entry = RunInfo | Scope | Environment | ScenarioResult | Section | RunEnd
_TYPES: dict[str, type[Entry]] = {
    "run": RunInfo,
    "scope": Scope,
    "setting": Environment,
    "scenario": ScenarioResult,
    "section": Section,
    "end": RunEnd,
}
_NAMES = {type_: name for name, type_ in _TYPES.items()}


class Record:
    """A later line on a scenario replaces an earlier one, so planned ones start as `not run`."""

    def __init__(self, info: RunInfo, directory: Path | None = None) -> None:
        self.info = info
        self.scope = Scope()
        self.setting = Environment()
        self.scenarios: dict[str, ScenarioResult] = {}
        self.sections: dict[str, Section] = {}
        self.end: RunEnd | None = None
        """None for a run that was killed."""
        self._file = directory / RECORD_NAME if directory else None
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(_line(info))

    def add(self, entry: Entry) -> None:
        match entry:
            case ScenarioResult():
                self.scenarios[entry.id] = entry
            case Scope():
                self.scope = entry
            case Environment():
                self.setting = entry
            case Section():
                self.sections[entry.title] = entry
            case RunEnd():
                self.end = entry
            case RunInfo():
                raise ValueError("a second run begins")
        if self._file:
            with self._file.open("a") as out:
                out.write(_line(entry))

    def finish(self, end: RunEnd) -> None:
        self.add(end)

    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.scenarios.values())

    def entries(self) -> Iterator[Entry]:
        """All but `info`."""
        yield self.scope
        yield self.setting
        yield from self.scenarios.values()
        yield from self.sections.values()
        if self.end:
            yield self.end

    def lines(self) -> Iterator[str]:
        """The file's content, without lines that later ones replaced."""
        return map(_line, [self.info, *self.entries()])

    def text(self) -> str:
        return "".join(self.lines())


def load(directory: Path) -> Record:
    """Read a run's record. One that breaks off, even within a line, has no `end`."""
    file = directory / RECORD_NAME
    try:
        lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n")
    except OSError as error:
        raise InputError(
            f"{error.strerror}. Name a directory that `gherkube run --report` wrote.",
            at=Location(file),
        ) from None
    record = Record(_info_from(lines[0], Location(file, 1)))
    for number, line in enumerate(lines[1:], start=2):
        try:
            data = json.loads(line)
            if type_ := _TYPES.get(data["type"]):  # a later release may add others
                record.add(parsed(type_, data))
        except (ValueError, TypeError, KeyError) as error:
            if number == len(lines) and isinstance(error, json.JSONDecodeError | UnicodeError):
                record.end = None
                break
            raise InputError(
                "This line of the result record is damaged. Run that part of the suite again.",
                at=Location(file, number),
            ) from None
    return record


def parsed(type_: type[T], data: dict[str, Any]) -> T:
    """The reverse of `dataclasses.asdict`."""
    return cast(T, _adapter(cast(Any, type_)).validate_python(data))


def result_from(data: dict[str, Any]) -> ScenarioResult:
    result = parsed(ScenarioResult, data)
    # Pydantic gives each object a dict of its own, several times the size of a copy's.
    return dataclasses.replace(result, steps=[dataclasses.replace(step) for step in result.steps])


@functools.cache
def _adapter(type_: Any) -> TypeAdapter[Any]:
    return TypeAdapter(type_)


def _info_from(line: bytes, at: Location) -> RunInfo:
    try:
        data = json.loads(line)
        if data["format"] != FORMAT:
            raise InputError(
                f"The record has format {data['format']}, and this gherkube reads format {FORMAT}. "
                "Use the release that wrote it.",
                at=at,
            )
        return parsed(RunInfo, data)
    except (ValueError, TypeError, KeyError):
        raise InputError("This is not a result record of gherkube.", at=at) from None


def _line(entry: Entry) -> str:
    return json.dumps({"type": _NAMES[type(entry)], **dataclasses.asdict(entry)}) + "\n"
