"""Reads a feature file into cases: one per scenario or row of examples, Background included."""

import dataclasses
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gherkin.dialect import Dialect
from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from gherkube.documents import gherkin_errors
from gherkube.documents.acknowledgements import Acknowledgement, read_acknowledgements
from gherkube.documents.text import read_text
from gherkube.errors import GherkubeWarning, InputError, Location, suggest

MAX_FEATURE_BYTES = 8 * 2**20
MAX_LINES = 100_000
MAX_CASES = 10_000
MAX_EXPANDED_SIZE = 64 * 2**20
"""Characters, once each Background and row of examples is written out."""
COST_OF_A_LINE = 100

Node = Mapping[str, Any]
StepType = Literal["given", "when", "then"]
_TYPES: dict[str, StepType] = {"Context": "given", "Action": "when", "Outcome": "then"}
PLACEHOLDER = re.compile(r"(?<!\?P)(?<!\(\?)<(\w(?:[\w .-]*\w)?)>")


@dataclass(frozen=True, slots=True)
class Step:
    """One step as written, with its doc string or table."""

    keyword: str
    type: StepType
    text: str
    line: int
    docstring: str | None = None
    docstring_line: int = 0
    """The line on which the doc string's text begins."""
    table: tuple[tuple[str, ...], ...] | None = None
    shared: "SharedPart | None" = None
    """Set if it comes from a shared step. Then `line` is that of the feature's call, and `type`
    is what the step is to the scenario: all that a Given calls is set-up."""

    @property
    def written_type(self) -> StepType:
        """The keyword that it stands under in its own file, which decides how it runs."""
        return self.shared.type if self.shared else self.type

    @property
    def calls(self) -> tuple["Step", ...]:
        """The calls of shared steps that led to it, the feature's first."""
        return (*self.shared.call.calls, self.shared.call) if self.shared else ()


@dataclass(frozen=True, slots=True)
class SharedPart:
    """Where and how a step is written in the body of a shared step."""

    call: Step
    arguments: tuple[tuple[int, int], ...]
    """Where each argument begins and ends in the text of the call."""
    at: Location
    type: StepType
    reasons: Mapping[str, str] = field(hash=False)
    """For the warnings that are acknowledged there, or at a call in another shared step."""


@dataclass(frozen=True, slots=True)
class Heading:
    """A Feature, Rule, Background or Scenario line, with what belongs to it."""

    keyword: str
    name: str
    line: int
    description: str
    tags: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Case:
    """One runnable scenario: a Scenario, or one row of an outline's Examples.

    Its steps begin with those of its Backgrounds.
    """

    file: Path
    feature: Heading
    rule: Heading | None
    scenario: Heading
    name: str
    """Unique in the file."""
    line: int
    """The line of the scenario, or of its row of examples."""
    lines: frozenset[int]
    """Each line that selects it as FILE:LINE."""
    tags: tuple[str, ...]
    """Its own and inherited tags, without the @."""
    steps: tuple[Step, ...]
    example: tuple[str, ...] = ()
    """The cells of its row of examples."""
    unused_columns: tuple[str, ...] = ()
    acknowledgements: tuple[Acknowledgement, ...] = ()
    """All those of its file."""

    def reasons_at(self, line: int | None) -> dict[str, str]:
        """The reason for each code of warning that is acknowledged at one of its lines."""
        headings = self.lines - {step.line for step in self.steps}
        return {a.code: a.reason for a in self.acknowledgements if a.above in {line, *headings}}

    def location_of(self, step: Step) -> Location:
        """Where one of its steps is written."""
        return step.shared.at if step.shared else Location(self.file, step.line)

    def error(self, step: Step, error: InputError) -> InputError:
        """Give an error about a step its line, and those of the calls that led to it."""
        calls = "".join(f"\n  Called at {self.location_of(c)}." for c in reversed(step.calls))
        return InputError(error.message + calls, at=error.at or self.location_of(step))

    def warning(self, step: Step, code: str, message: str) -> GherkubeWarning:
        """Make a warning about a step, at its line in the feature."""
        at = Location(self.file, step.line)
        if not step.shared:
            return GherkubeWarning.at(at, code, message)
        warning = GherkubeWarning.at(at, code, f"{message} The step is at {step.shared.at}.")
        return warning.acknowledged(step.shared.reasons)

    def tag_values(self, name: str) -> list[str]:
        """The VALUE of each tag `@name:VALUE`, outermost first."""
        return [tag.removeprefix(f"{name}:") for tag in self.tags if tag.startswith(f"{name}:")]


@dataclass
class FeatureFile:
    """The cases of a feature file, and the errors in it."""

    file: Path
    language: str = "en"
    cases: list[Case] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    description_lines: list[tuple[int, str]] = field(default_factory=list)
    """The number and text of each. A step with a misspelt keyword ends up here."""


def read_feature(file: Path) -> FeatureFile:
    """Read a feature file. Bad input is returned in `problems`, never raised."""
    result = FeatureFile(file)
    try:
        text = read_text(file, MAX_FEATURE_BYTES)
        if text.count("\n") > MAX_LINES:
            raise _past_limit(f"{MAX_LINES:,} lines", Location(file, MAX_LINES + 1))
        lines = text.split("\n")
        document = Parser().parse(text)
        if (feature := document.get("feature")) is None:
            raise InputError("The file contains no `Feature:`.", at=Location(file, 1))
        _Reader(result, lines).read(feature, document["comments"])
    except InputError as error:
        result.cases.clear()
        result.problems.append(error)
    except (CompositeParserException, ParserException) as error:
        first = error.errors[0] if isinstance(error, CompositeParserException) else error
        result.problems.append(gherkin_errors.explain(first, file, lines))
    return result


def _past_limit(limit: str, at: Location) -> InputError:
    return InputError(f"The file passes the limit of {limit} here. Split it.", at=at)


class _Reader:
    """Fills a `FeatureFile` from the Gherkin parser's syntax tree."""

    def __init__(self, result: FeatureFile, lines: list[str]) -> None:
        self._result = result
        self._lines = lines
        self._first_lines: dict[str, int] = {}
        self._names: Counter[str] = Counter()
        self._expanded_size = 0

    def read(self, feature: Node, comments: Sequence[Node]) -> None:
        self._acknowledgements = tuple(read_acknowledgements(map(_line, comments), self._lines))
        for each in self._acknowledgements:
            if not each.reason:
                self._problem(each.line, f"Give a reason: `# acknowledge {each.code}: REASON`.")
        self._result.language = feature["language"]
        self._feature = self._heading(feature)
        self._read_children(feature, None, [])

    def _read_children(self, parent: Node, rule: Heading | None, background: list[Step]) -> None:
        if not any("background" not in child for child in parent["children"]):
            self._problem(_line(parent), f"This {parent['keyword']} has no scenario.")
        for child in parent["children"]:
            if node := child.get("background"):
                self._heading(node)
                background = _steps(node, background)
            elif node := child.get("rule"):
                self._read_children(node, self._heading(node), background)
            else:
                self._read_scenario(child["scenario"], rule, background)

    def _read_scenario(self, node: Node, rule: Heading | None, background: list[Step]) -> None:
        heading = self._heading(node)
        if (first := self._first_lines.setdefault(heading.name, heading.line)) != heading.line:
            self._problem(
                heading.line, f"The scenario on line {first} has this name too. Rename one."
            )
        if not node["steps"]:
            self._problem(heading.line, "This scenario has no steps, so it would prove nothing.")
            return
        steps = _steps(node, background)
        last = steps[-1]
        end = max(
            last.line + len(last.table or ()),
            last.docstring_line + (last.docstring or "").count("\n") + 1,
        )
        start = min([heading.line, *map(_line, node["tags"])])
        parents = [self._feature.line, *([rule.line] if rule else [])]
        lines = frozenset([*parents, *range(start, max(end, last.line) + 1)])
        tags = (*self._feature.tags, *(rule.tags if rule else ()), *heading.tags)
        file, line = self._result.file, heading.line
        name = heading.name or f"line {line}"
        case = Case(file, self._feature, rule, heading, name, line, lines, tags, tuple(steps))
        if node["examples"]:
            for examples in node["examples"]:
                self._read_examples(case, examples, steps[len(background) :])
        elif self._is_outline(heading.keyword):
            self._problem(heading.line, "This outline has no `Examples:`, so it would never run.")
        else:
            self._check_limits(case, case.line, {})
            self._add(case)

    def _read_examples(self, outline: Case, examples: Node, own_steps: list[Step]) -> None:
        heading = self._heading(examples)
        if not examples["tableBody"]:
            self._problem(heading.line, "These examples have no rows, so they would never run.")
            return
        if not (columns := _cells(examples["tableHeader"])):
            self._problem(_line(examples["tableHeader"]), "These examples have no columns.")
            return
        if len(set(columns)) < len(columns):
            self._problem(_line(examples["tableHeader"]), "Two columns have the same name.")
        for step in own_steps:
            for line, name in placeholders(step):
                if name not in columns:
                    advice = suggest(name, columns) or f" They have {', '.join(columns)}."
                    self._problem(line, f"The examples have no column <{name}>.{advice}")
        whole = "\n".join(_texts_of(outline))
        unused = tuple(column for column in columns if f"<{column}>" not in whole)
        for row in examples["tableBody"]:
            values = dict(zip(columns, _cells(row), strict=True))
            self._check_limits(outline, _line(row), values)
            name = _filled(outline.name, values)
            self._add(
                dataclasses.replace(
                    outline,
                    name=name if name != outline.name else f"{name}[{'-'.join(values.values())}]",
                    line=_line(row),
                    lines=outline.lines | {_line(row), heading.line},
                    tags=(*outline.tags, *heading.tags),
                    example=tuple(values.values()),
                    unused_columns=unused,
                    steps=tuple(_filled_step(step, values) for step in outline.steps),
                )
            )

    def _check_limits(self, case: Case, line: int, values: Mapping[str, str]) -> None:
        """Count a case before its row is filled in, since that alone could use up the memory."""
        at, texts = Location(case.file, line), _texts_of(case)
        whole = "\n".join(texts)
        self._expanded_size += len(whole) + COST_OF_A_LINE * (len(texts) + len(case.lines))
        self._expanded_size += sum(whole.count(f"<{c}>") * len(v) for c, v in values.items())
        if len(self._result.cases) >= MAX_CASES:
            raise _past_limit(f"{MAX_CASES:,} scenarios and rows of examples", at)
        if self._expanded_size > MAX_EXPANDED_SIZE:
            limit = f"{MAX_EXPANDED_SIZE // 2**20} MiB, with Background and examples written out,"
            raise _past_limit(limit, at)

    def _add(self, case: Case) -> None:
        self._names[case.name] += 1
        count = self._names[case.name]
        name = case.name if count == 1 else f"{case.name} ({count})"
        tags = tuple(dict.fromkeys(case.tags))
        self._result.cases.append(
            dataclasses.replace(case, name=name, tags=tags, acknowledgements=self._acknowledgements)
        )

    def _heading(self, node: Node) -> Heading:
        description = [text.strip() for text in node["description"].split("\n")]
        line = _line(node)
        for text in filter(None, description):
            below = range(line + 1, len(self._lines) + 1)
            line = next(number for number in below if self._lines[number - 1].strip() == text)
            if hidden := gherkin_errors.hidden_keyword(text, self._result.language):
                self._problem(line, hidden)
            else:
                self._result.description_lines.append((line, text))
        tags = tuple(tag["name"].removeprefix("@") for tag in node.get("tags", []))
        return Heading(node["keyword"], node["name"], _line(node), "\n".join(description), tags)

    def _is_outline(self, keyword: str) -> bool:
        dialect = Dialect.for_name(self._result.language)
        return dialect is not None and keyword in dialect.scenario_outline_keywords

    def _problem(self, line: int, message: str) -> None:
        self._result.problems.append(InputError(message, at=Location(self._result.file, line)))


def _texts_of(case: Case) -> list[str]:
    texts = [case.name]
    for step in case.steps:
        texts += [step.text, step.docstring or "", *map("".join, step.table or ())]
    return texts


def _steps(node: Node, before: list[Step]) -> list[Step]:
    steps = list(before)
    # A scenario that opens with And goes on with its set-up, whatever the Background ended with.
    type_: StepType = "given"
    for step in node["steps"]:
        type_ = _TYPES.get(step["keywordType"], type_)
        docstring, table = step.get("docString"), step.get("dataTable")
        written = (
            sys.intern(step["keyword"].strip()),
            type_,
            sys.intern(step["text"]),
            _line(step),
        )
        content, content_line = (
            (docstring["content"], _line(docstring) + 1) if docstring else (None, 0)
        )
        rows = tuple(map(_cells, table["rows"])) if table else None
        steps.append(Step(*written, content, content_line, rows))
    return steps


def placeholders(step: Step) -> Iterator[tuple[int, str]]:
    """Yield the line and name of each `<name>` in a step."""
    texts = [(step.line, step.text)]
    texts += enumerate((step.docstring or "").split("\n"), step.docstring_line)
    rows = enumerate(step.table or (), step.line + 1)
    texts += [(line, cell) for line, row in rows for cell in row]
    whole = "\n".join(text for _, text in texts)
    for line, text in texts:
        # Markup has a closing tag; a placeholder has none.
        names = PLACEHOLDER.findall(text)
        yield from ((line, name) for name in names if f"</{name}>" not in whole)


def _filled(text: str, values: Mapping[str, str]) -> str:
    pattern = "|".join(re.escape(f"<{column}>") for column in values)
    return re.sub(pattern, lambda found: values[found[0][1:-1]], text)


def _filled_step(step: Step, values: Mapping[str, str]) -> Step:
    return dataclasses.replace(
        step,
        text=_filled(step.text, values).strip(),
        docstring=step.docstring and _filled(step.docstring, values),
        table=step.table and tuple(tuple(_filled(c, values) for c in row) for row in step.table),
    )


def _line(node: Node) -> int:
    return int(node["location"]["line"])


def _cells(row: Node) -> tuple[str, ...]:
    return tuple(cell["value"] for cell in row["cells"])
