"""Replaces each call of a shared step by its body, so that all else sees ordinary steps."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_bdd.parsers import StepParser

from gherkube.documents.features import (
    COST_OF_A_LINE,
    MAX_EXPANDED_SIZE,
    PLACEHOLDER,
    Case,
    SharedPart,
    Step,
    StepType,
)
from gherkube.errors import InputError
from gherkube.lint.definitions import StepDefinitions
from gherkube.steps.attachments import YAML_READERS
from gherkube.steps.definition import Sentence
from gherkube.steps.filling import Arguments
from gherkube.steps.prefixes import Prefix, split_prefixes
from gherkube.steps.shared import SharedStep, unused_argument

MAX_STEPS = 1_000
"""That the calls of one scenario may come to."""
MAX_DEPTH = 10
_ACTORS = ("manager", "user", "ServiceAccount")


class PastLimit(InputError):
    """The calls come to too much, so the rest of the file is not expanded."""


@dataclass(frozen=True)
class _Call:
    """A call that is being expanded."""

    step: Step
    shared: SharedStep
    arguments: Arguments
    directories: Mapping[str, Path]
    """For each argument, the directory of the file in which its text is written."""


class Expansion:
    """Expands the cases of one file, which share a limit on their size."""

    def __init__(self, definitions: StepDefinitions) -> None:
        self.called: set[SharedStep] = set()
        self._definitions = definitions
        self._size = 0

    def expand(self, case: Case) -> tuple[Case, list[InputError]]:
        """Return the case with the bodies for its calls. A call that has an error stays."""
        self._case, self._tags, self._count = case, list(case.tags), 0
        steps, problems = [], []
        for step in case.steps:
            try:
                steps += self._expanded(step, step, ())
            except PastLimit as error:
                return case, [error]
            except InputError as error:
                steps.append(step)
                problems.append(error)
        tags = tuple(dict.fromkeys(self._tags))
        return dataclasses.replace(case, steps=tuple(steps), tags=tags), problems

    def _expanded(self, step: Step, unfilled: Step, outer: tuple[_Call, ...]) -> list[Step]:
        shared = self._parser(step)
        if not isinstance(shared, SharedStep):
            return [step]
        self.called.add(shared)
        self._tags += shared.case.tags
        try:
            call = self._call(step, unfilled, shared, outer)
        except InputError as error:
            raise self._case.error(step, error) from None
        body = []
        for written in shared.case.steps:
            self._count_step(call, written)
            body += self._expanded(self._filled(written, call), written, (*outer, call))
        if unused := call.arguments.unused:  # it may stand in a comment of YAML
            raise InputError(unused_argument(min(unused)), at=shared.at)
        try:
            return self._prefixed(body, split_prefixes(step.text)[0])
        except InputError as error:
            raise self._case.error(step, error) from None

    def _parser(self, step: Step) -> StepParser | None:
        """None unless exactly one definition matches, which linting reports."""
        found = self._definitions.of_step(step)
        return found[0].parser if len(found) == 1 else None

    def _call(
        self, step: Step, unfilled: Step, shared: SharedStep, outer: tuple[_Call, ...]
    ) -> _Call:
        chain = [call.shared for call in outer]
        if shared in chain:
            circle = " -> ".join(f"`{each.name}`" for each in chain[chain.index(shared) :])
            raise InputError(f"A shared step cannot call itself: {circle} -> `{shared.name}`.")
        if len(outer) >= MAX_DEPTH:
            raise InputError(f"Shared steps are nested deeper than the limit of {MAX_DEPTH}.")
        if step.docstring is not None or step.table:
            what = "table" if step.table else "doc string"
            raise InputError(f"A shared step takes no {what}, so it would be ignored.")
        arguments = Arguments(shared.parse_arguments(step.text))
        directories = dict.fromkeys(arguments.written, self._case.location_of(step).file.parent)
        for name, text in shared.parse_arguments(unfilled.text).items() if outer else ():
            directories[name] = _directory_of(text, outer[-1])
        return _Call(step, shared, arguments, directories)

    def _count_step(self, call: _Call, step: Step) -> None:
        """Count a step before it is filled in, since that alone could use up the memory."""
        whole = "\n".join([step.text, step.docstring or "", *map("".join, step.table or ())])
        values = (call.arguments.written.get(name, "") for name in PLACEHOLDER.findall(whole))
        self._size += len(whole) + sum(map(len, values)) + COST_OF_A_LINE
        self._count += 1
        if self._size > MAX_EXPANDED_SIZE:
            limit = f"file passes the limit of {MAX_EXPANDED_SIZE // 2**20} MiB"
        elif self._count > MAX_STEPS:
            limit = f"scenario passes the limit of {MAX_STEPS:,} steps"
        else:
            return
        message = f"With its shared steps written out, the {limit} here. Split it."
        raise PastLimit(message, at=self._case.location_of((*call.step.calls, call.step)[0]))

    def _filled(self, written: Step, call: _Call) -> Step:
        body, arguments = call.shared.case, call.arguments
        reasons = {**(call.step.shared.reasons if call.step.shared else {})}
        reasons |= body.reasons_at(written.line)
        spans = tuple((call.shared.spans(call.step.text) or {}).values())
        part = SharedPart(call.step, spans, body.location_of(written), written.type, reasons)
        type_ = _type_in_scenario(written, call)
        step = dataclasses.replace(written, type=type_, line=call.step.line, shared=part)
        try:
            step = dataclasses.replace(step, text=arguments.in_sentence(written.text))
            parser, reader = self._parser(step), None
            if parser and not isinstance(parser, SharedStep):
                _refuse_action_under_then(step, parser)
            if isinstance(parser, Sentence):
                step = _with_callers_path(step, written, parser, call)
                reader = parser.docstring_reader
            fill = arguments.in_script if reader == "source" else arguments.in_text
            fill = arguments.in_yaml if reader in YAML_READERS else fill
            docstring = written.docstring and fill(written.docstring)
        except InputError as error:
            raise self._case.error(step, error) from None
        table = written.table and tuple(tuple(map(arguments.in_text, r)) for r in written.table)
        return dataclasses.replace(step, docstring=docstring, table=table)

    def _prefixed(self, body: list[Step], prefixes: tuple[Prefix, ...]) -> list[Step]:
        """Give a call's prefixes to the steps that they are about."""
        for prefix in reversed(prefixes):
            if prefix.word == "for" and len(body) > 1:
                raise InputError(
                    "The steps of a shared step run one after another, so one window cannot cover "
                    "them. Put `for N seconds,` on the steps of its body."
                )
            takers = [self._takes(step, prefix) for step in body]
            if not any(takers) and prefix.word != "precondition":
                written = prefix.written.strip()
                raise InputError(f"No step of this shared step takes `{written}`. Remove it.")
            body = [
                dataclasses.replace(step, text=prefix.written + step.text)
                if takes and prefix not in split_prefixes(step.text)[0]
                else step
                for step, takes in zip(body, takers, strict=True)
            ]
        return body

    def _takes(self, step: Step, prefix: Prefix) -> bool:
        parser = self._parser(step)
        if isinstance(parser, Sentence):
            if prefix.word == "within":  # a window has its own length
                return all(own.word != "for" for own in split_prefixes(step.text)[0])
            return prefix.word not in _ACTORS or parser.role in ("action", "trial")
        if parser and prefix.word != "precondition":
            raise InputError(
                f"The plain pytest-bdd step at {self._case.location_of(step)} would ignore this "
                "prefix. Define it with `@action` or `@check`."
            )
        return parser is None


def _type_in_scenario(written: Step, call: _Call) -> StepType:
    """Under When, a body that has a When of its own keeps its set-up."""
    if call.step.type != "when":
        return call.step.type
    has_when = any(step.type == "when" for step in call.shared.case.steps)
    return written.type if has_when or written.type == "then" else "when"


def _refuse_action_under_then(step: Step, parser: StepParser) -> None:
    only_looks = isinstance(parser, Sentence) and parser.role in ("check", "memory")
    is_called_by_then = any(call.written_type == "then" for call in step.calls)
    if is_called_by_then and step.written_type != "then" and not only_looks:
        raise InputError(
            "This step acts, but its shared step is called under Then, where it would read as a "
            "check and pass by doing it. Put the call under Given or When."
        )


def _directory_of(unfilled: str, call: _Call) -> Path:
    """The directory that a path in a body is relative to: that of the file where it begins."""
    found = PLACEHOLDER.match(unfilled)
    own = call.shared.at.file.parent
    return call.directories.get(found[1], own) if found else own


def _with_callers_path(step: Step, written: Step, sentence: Sentence, call: _Call) -> Step:
    """Make a file that the call names relative to the body's file, from where it is read."""
    before, after = ((sentence.arguments(s.text) or {}).get("file") for s in (written, step))
    if not (before and after) or after.written.startswith(('"/', '"~', '"${')):
        return step
    origin = _directory_of(before.written[1:], call).resolve()
    if (way := os.path.relpath(origin, call.shared.at.file.parent)) == ".":
        return step
    head, _, tail = step.text.rpartition(after.written)
    return dataclasses.replace(step, text=f'{head}"{way}/{after.written[1:]}{tail}')
