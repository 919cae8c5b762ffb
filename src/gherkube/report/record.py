"""Reads and writes results.jsonl: one JSON object a line, appended as the run goes.

All text is masked before it gets here.
"""

import dataclasses
import functools
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from gherkube.errors import GherkubeWarning, InputError, Location
from gherkube.report import entries
from gherkube.report.entries import Entry, RunEnd, RunInfo, ScenarioResult, Section, Status

__all__ = ["RECORD_NAME", "Record", "Section", "from_dict", "load", "result_from"]

RECORD_NAME = "results.jsonl"

T = TypeVar("T")

_TYPES: dict[str, type[Entry]] = {
    "run": RunInfo,
    "scope": entries.Scope,
    "setting": entries.Environment,
    "scenario": ScenarioResult,
    "warning": GherkubeWarning,
    "section": Section,
    "baseline": entries.Baseline,
    "end": RunEnd,
}
_NAMES = {type_: name for name, type_ in _TYPES.items()}


class Record:
    """The results of one run. Given a directory, it writes each entry there as it is added.

    A later entry for a scenario replaces an earlier one, so planned ones start as `not run`.
    """

    def __init__(self, info: RunInfo, directory: Path | None = None) -> None:
        self.info = info
        self.scope = entries.Scope()
        self.environment = entries.Environment()
        self.scenarios: dict[str, ScenarioResult] = {}
        self.warnings: list[GherkubeWarning] = []
        """Those that no scenario's result contains."""
        self.sections: dict[str, Section] = {}
        self.baseline: entries.Baseline | None = None
        self.end: RunEnd | None = None
        """None for a run that was killed."""
        self.write_error: OSError | None = None
        """Why the file lacks the later entries, if it does."""
        self._file = directory / RECORD_NAME if directory else None
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(_line(info))

    def add(self, entry: Entry) -> None:
        match entry:
            case ScenarioResult():
                self.scenarios[entry.id] = entry
            case entries.Scope():
                self.scope = entry
            case entries.Environment():
                self.environment = entry
            case GherkubeWarning():
                self.warnings.append(entry)
            case Section():
                self.sections[entry.title] = entry
            case entries.Baseline():
                self.baseline = entry
            case RunEnd():
                self.end = entry
            case RunInfo():
                raise ValueError("a second run begins")
        if self._file and not self.write_error:
            try:
                with self._file.open("a") as out:
                    out.write(_line(entry))
            except OSError as error:
                self.write_error = error

    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.scenarios.values())

    def entries(self) -> Iterator[Entry]:
        """Yield every entry except `info`."""
        yield self.scope
        yield self.environment
        yield from self.scenarios.values()
        yield from self.warnings
        yield from self.sections.values()
        if self.baseline:
            yield self.baseline
        if self.end:
            yield self.end

    def lines(self) -> Iterator[str]:
        """Yield the file's lines, except those that later ones replaced."""
        return map(_line, [self.info, *self.entries()])


def load(directory: Path, name: str = RECORD_NAME) -> Record:
    """Read a run's record. A truncated one, even within a line, has no `end`."""
    file = directory / name
    try:
        lines = file.read_bytes().rstrip().split(b"\n")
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
                record.add(from_dict(type_, data))
        except (ValueError, TypeError, KeyError) as error:
            if number == len(lines) and isinstance(error, json.JSONDecodeError | UnicodeError):
                record.end = None
                break
            raise InputError(
                "This line of the result record is damaged. Run that part of the suite again.",
                at=Location(file, number),
            ) from None
    return record


def from_dict(type_: type[T], data: dict[str, Any]) -> T:
    """Validate JSON data as a dataclass: the reverse of `dataclasses.asdict`."""
    return cast(T, _adapter(cast(Any, type_)).validate_python(data))


def result_from(data: dict[str, Any]) -> ScenarioResult:
    """Validate JSON data as a scenario's result, using little memory."""
    result = from_dict(ScenarioResult, data)
    # Pydantic gives each object a dict of its own, several times the size of a copy's.
    steps = [dataclasses.replace(step, text=sys.intern(step.text)) for step in result.steps]
    return dataclasses.replace(result, steps=steps)


@functools.cache
def _adapter(type_: Any) -> TypeAdapter[Any]:
    return TypeAdapter(type_)


def _info_from(line: bytes, at: Location) -> RunInfo:
    try:
        data = json.loads(line)
        if data["format"] != entries.FORMAT:
            raise InputError(
                f"The record has format {data['format']}, and this gherkube reads format "
                f"{entries.FORMAT}. Use the release that wrote it.",
                at=at,
            )
        return from_dict(RunInfo, data)
    except (ValueError, TypeError, KeyError):
        raise InputError("This is not a result record of gherkube.", at=at) from None


def _line(entry: Entry) -> str:
    return json.dumps({"type": _NAMES[type(entry)], **dataclasses.asdict(entry)}) + "\n"
