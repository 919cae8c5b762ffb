"""Reads a case without running it: what is wrong with it, and what it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from gherkube.checks.paths import FieldPath
from gherkube.checks.selectors import Selector
from gherkube.config.durations import parse_duration
from gherkube.config.model import Config
from gherkube.documents.features import Case, Step
from gherkube.documents.manifests import find_files
from gherkube.errors import InputError, Location
from gherkube.lint.vocabulary import Vocabulary
from gherkube.scenario.run import unknown_system
from gherkube.scenario.variables import BUILT_IN
from gherkube.steps.definition import Sentence

_UNKNOWN_YET = "set-when-run"


@dataclass
class Reading:
    problems: list[InputError] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    """Per step: action, check, trial, memory, or `step` for a plain pytest-bdd one."""
    systems: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    exclusive: bool = False
    expects_crash: bool = False
    timeout: float | None = None


class _KnownNames(Mapping[str, Any]):
    """Stands in for a scenario's variables. Once a suite's own step has run, any name may exist."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values_by_name = {**values, **dict.fromkeys(BUILT_IN, _UNKNOWN_YET)}
        self.is_open = False

    def __getitem__(self, name: str) -> Any:
        return (
            self.values_by_name.get(name, _UNKNOWN_YET)
            if self.is_open
            else self.values_by_name[name]
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.values_by_name)

    def __len__(self) -> int:
        return len(self.values_by_name)


def read_case(case: Case, vocabulary: Vocabulary, config: Config) -> Reading:
    reading = Reading(requires=case.tag_values("requires"), exclusive="exclusive" in case.tags)
    try:
        for written in case.tag_values("timeout"):  # the innermost wins
            reading.timeout = parse_duration(written)
    except ValueError as error:
        at = Location(case.file, case.scenario.line)
        reading.problems.append(InputError(f"@timeout: {error}.", at=at))
    names = _KnownNames(config.variables)
    for step in case.steps:
        role = "step"
        try:
            sentence = vocabulary.sentence_for(step)
            role = sentence.role if sentence else role
            if sentence is None or not sentence.function.__module__.startswith("gherkube."):
                names.is_open = True
            if sentence:
                _read_step(reading, case, step, sentence, names, config)
        except InputError as error:
            reading.problems.append(
                InputError(error.message, at=error.at or Location(case.file, step.line))
            )
        reading.roles.append(role)
    return reading


def _read_step(
    reading: Reading, case: Case, step: Step, sentence: Sentence, names: _KnownNames, config: Config
) -> None:
    traits = sentence.traits
    reading.exclusive |= traits.get("exclusive", False)
    reading.expects_crash |= traits.get("expects_crash", False)
    reading.requires += [traits["requires"]] if "requires" in traits else []
    reading.systems += [name for name in traits.get("installs", ()) if name not in reading.systems]
    sentence.refuse_misuse(step.text, is_then=step.type == "then")
    docstring_at = Location(case.file, step.docstring_line)
    values = sentence.read(step.text, step.docstring, step.table, docstring_at, names)
    if name := values.get(traits.get("defines", "")):
        names.values_by_name[name] = _UNKNOWN_YET
    if names.is_open and not sentence.function.__module__.startswith("gherkube."):
        return
    known = {k: v for k, v in values.items() if _UNKNOWN_YET not in str(v)}
    if (system := known.get("system")) is not None:
        if system not in config.systems:
            raise unknown_system(system, config)
        reading.systems += [] if system in reading.systems else [system]
    if "path" in known:
        FieldPath(known["path"])
    if (
        selector := known.get("selector", getattr(known.get("target"), "selector", None))
    ) is not None:
        Selector(selector)
    # A script may write the file.
    if "file" in known and not any(other.text.endswith("script runs:") for other in case.steps):
        find_files(known["file"], case.file.parent)
