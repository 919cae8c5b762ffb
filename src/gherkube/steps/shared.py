"""Reads `steps/*.steps`, where each Scenario defines a sentence by other steps."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_bdd.parsers import StepParser
from pytest_bdd.steps import StepFunctionContext

from gherkube.documents.features import PLACEHOLDER, Case, placeholders
from gherkube.errors import InputError, Location, suggest
from gherkube.steps.grammar import QUOTED
from gherkube.steps.prefixes import split_prefixes

WORD = r"[\w.:/+${}-]+"
"""An argument that can stand outside quotes without changing the sentence."""
_TITLE_PART = re.compile(
    rf'"{PLACEHOLDER.pattern}"|{PLACEHOLDER.pattern}|(?P<space>\s+)|(?P<other>.)'
)


def shared_step_files(*directories: Path) -> list[Path]:
    """List the files of shared steps that belong to a suite in any of these directories."""
    tops = dict.fromkeys((directory / "steps").resolve() for directory in directories)
    files = (file for top in tops for file in sorted(top.glob("[!.]*")))
    return [file for file in files if file.suffix.lower() == ".steps"]


class SharedStep(StepParser):
    """A sentence whose wording is a scenario's title, and whose body is its steps."""

    def __init__(self, case: Case) -> None:
        super().__init__(case.scenario.name)
        self.case = case
        self.at = Location(case.file, case.scenario.line)
        self.parameters: list[str] = PLACEHOLDER.findall(self.name)
        self._regex = re.compile("".join(map(_pattern_of, _TITLE_PART.finditer(self.name))))
        self.definition = StepFunctionContext(None, lambda: None, self)
        """For matching only: a call is replaced by the body before pytest-bdd sees it."""

    def spans(self, text: str) -> dict[str, tuple[int, int]] | None:
        """Where each argument of a call is written, or None if it is another sentence."""
        found = self._regex.fullmatch(text, len(text) - len(split_prefixes(text)[1]))
        if not found:
            return None
        spans = {}
        for group, name in enumerate(self.parameters, 1):
            quote = int(found[group].startswith('"'))
            spans[name] = (found.start(group) + quote, found.end(group) - quote)
        return spans

    def is_matching(self, name: str) -> bool:
        return self.spans(name) is not None

    def parse_arguments(self, name: str) -> dict[str, Any]:
        return {key: name[start:end] for key, (start, end) in (self.spans(name) or {}).items()}

    def problems(self) -> Iterator[InputError]:
        """Yield what is wrong with the definition, whatever calls it."""
        case = self.case
        messages = list(self._title_problems())
        if case.example:
            messages.append("A shared step takes no `Examples:`. Its calls give the arguments.")
        if case.steps[0].line < case.scenario.line:
            messages.append("A shared step takes no Background. Make that a shared step too.")
        messages += [
            f"@{tag} would be ignored on a shared step. Put it on the scenario."
            for tag in case.tags
            if tag not in ("exclusive", "quiet") and not tag.startswith("requires:")
        ]
        used = [pair for step in case.steps for pair in placeholders(step)]
        if not case.example:
            unused = set(self.parameters) - {name for _, name in used}
            messages += map(unused_argument, sorted(unused))
        yield from (InputError(message, at=self.at) for message in messages)
        for line, name in used:
            if name not in self.parameters:
                advice = suggest(name, self.parameters) or f' Add "<{name}>" to it.'
                message = f"The title has no argument <{name}>.{advice}"
                yield InputError(message, at=Location(case.file, line))

    def _title_problems(self) -> Iterator[str]:
        if not re.search(r"\w", PLACEHOLDER.sub("", self.name)):
            yield "The title is the wording of the sentence, so it needs a word of its own."
        if split_prefixes(self.name)[0]:
            yield "The title begins with a prefix. Put that on a call, or on a step of the body."
        if len(set(self.parameters)) < len(self.parameters):
            yield "Two arguments have the same name."
        quoted = (text[1:-1] for text in re.findall(QUOTED, self.name))
        if any(PLACEHOLDER.search(text) and not PLACEHOLDER.fullmatch(text) for text in quoted):
            yield 'In a title, an argument stands alone between its quotes: "<name>".'
        elif re.search(rf">(?:{WORD})?<", self.name):
            yield "A call could not tell two of these arguments apart. Put a space between them."


def unused_argument(name: str) -> str:
    return f"No step uses <{name}>, so a call would pass whatever it gives. Use it or remove it."


def _pattern_of(part: re.Match[str]) -> str:
    if part["other"] or part["space"]:
        return r"\s+" if part["space"] else re.escape(part[0])
    return f"({QUOTED})" if part[1] else f"({WORD})"
