"""The result record: one JSON object a line, written as the run goes. All text in it is masked."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from gherkube.scenario.timeline import ObjectChange

FORMAT = 1
RECORD_NAME = "results.jsonl"

Status = Literal["passed", "failed", "skipped", "known defect", "flaky", "not run"]
T = TypeVar("T")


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


@dataclass
class RunInfo:
    id: str
    started: float
    provider: str
    format: int = FORMAT


@dataclass
class RunEnd:
    finished: float
    exit_status: int
    problems: list[str] = field(default_factory=list)
    """What went wrong outside any scenario."""


class Record:
    """A later line on a scenario replaces an earlier one, so planned ones start as `not run`."""

    def __init__(self, info: RunInfo, folder: Path | None = None) -> None:
        self.info = info
        self.scenarios: dict[str, ScenarioResult] = {}
        self.end: RunEnd | None = None
        self._file = folder / RECORD_NAME if folder else None
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text("")
        self._write("run", info)

    def add(self, result: ScenarioResult) -> None:
        self.scenarios[result.id] = result
        self._write("scenario", result)

    def finish(self, end: RunEnd) -> None:
        self.end = end
        self._write("end", end)

    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.scenarios.values())

    def _write(self, type_: str, entry: Any) -> None:
        if self._file:
            with self._file.open("a") as out:
                out.write(json.dumps({"type": type_, **dataclasses.asdict(entry)}) + "\n")


def result_from(data: dict[str, Any]) -> ScenarioResult:
    """The reverse of `dataclasses.asdict`."""
    failure = data.get("failure")
    if failure:
        failure = Failure(**{**failure, "changes": [ObjectChange(**c) for c in failure["changes"]]})
    steps = [StepResult(**step) for step in data["steps"]]
    return ScenarioResult(**{**data, "steps": steps, "failure": failure})
