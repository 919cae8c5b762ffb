"""Finds the definition of a step, or explains why there is none."""

import difflib
import inspect
import re
from collections.abc import Sequence
from pathlib import Path

from pytest_bdd.steps import StepFunctionContext

from gherkube.documents.features import Step
from gherkube.errors import InputError, Location
from gherkube.steps.definition import Sentence
from gherkube.steps.grammar import QUOTED
from gherkube.steps.prefixes import split_prefixes
from gherkube.steps.shared import SharedStep

_STRAIGHT = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u00a0", '"""\'\' ')


class StepDefinitions:
    """The step definitions that a feature file can use."""

    def __init__(
        self, definitions: Sequence[StepFunctionContext], shared: Sequence[SharedStep] = ()
    ) -> None:
        self.definitions = [*definitions, *(each.definition for each in shared)]
        self._matches: dict[str, list[StepFunctionContext]] = {}

    def matching(self, text: str) -> list[StepFunctionContext]:
        """The definitions that match the text, under any keyword."""
        if text not in self._matches:
            self._matches[text] = [d for d in self.definitions if d.parser.is_matching(text)]
        return self._matches[text]

    def of_step(self, step: Step) -> list[StepFunctionContext]:
        """The definitions that match the step, under its keyword."""
        return [d for d in self.matching(step.text) if d.type in (None, step.written_type)]

    def sentence_for(self, step: Step) -> Sentence | None:
        """The step's sentence, or None for a plain pytest-bdd step or a shared one.

        Raises InputError unless exactly one definition matches.
        """
        found = self.of_step(step)
        if len(found) > 1:
            listed = "".join(f"\n  {d.parser.name}  ({location_of(d)})" for d in found)
            raise InputError(f"Several definitions match this step. Reword one:{listed}")
        if not found:
            raise InputError(self._why_unknown(step))
        return found[0].parser if isinstance(found[0].parser, Sentence) else None

    def _why_unknown(self, step: Step) -> str:
        if others := self.matching(step.text):
            return f"This sentence is defined for {str(others[0].type).capitalize()} only."
        straight = step.text.translate(_STRAIGHT)
        if straight != step.text and self.matching(straight):
            return 'This step has curly quotes. Write straight ones: ".'
        if self.matching(f"{step.text}:"):
            return "This sentence ends with a colon."
        if re.match(r"on\s+cluster\b", split_prefixes(step.text)[1]):
            return 'The prefix is written `on cluster "name",` with quotes and a comma.'
        written = _shape(split_prefixes(step.text)[1])

        forms = {_shape(form): (form, d) for d in self.definitions for form in _forms(d)}
        template, nearest = forms[difflib.get_close_matches(written, forms, 1, 0)[0]]
        example = f"\n  as in: {_example(nearest)}" if _example(nearest) else ""
        return (
            f"No sentence matches this step. The nearest is:\n  {template}{example}\n"
            "`gherkube steps` lists them all."
        )


def location_of(definition: StepFunctionContext) -> Location:
    """The file and line of the definition's function or title."""
    parser = definition.parser
    if isinstance(parser, SharedStep):
        return parser.at
    function = parser.function if isinstance(parser, Sentence) else definition.step_func
    code = inspect.unwrap(function).__code__
    return Location(Path(code.co_filename), code.co_firstlineno)


def _forms(definition: StepFunctionContext) -> list[str]:
    parser = definition.parser
    return parser.template.forms() if isinstance(parser, Sentence) else [parser.name]


def _example(definition: StepFunctionContext) -> str:
    parser = definition.parser
    example = parser.traits.get("example", "") if isinstance(parser, Sentence) else ""
    return example.partition("\n")[0]


def _shape(text: str) -> str:
    """A step without what varies from use to use."""
    text = re.sub(QUOTED, '""', text.translate(_STRAIGHT))
    named = r'\b(?:SUBJECT|OBJECT)\b|^(?!system |file )[\w.]+ ""'
    labelled = r'(?:the only|every|some) \S+ labelled ""'
    text = re.sub(f"{named}|{labelled}", "@", text)
    return re.sub(r"\b(?:VALUE|N|\d+|true|false)\b", '""', text).lower()
