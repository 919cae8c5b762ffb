"""Feature files as lists of cases: one per scenario or row of examples, Background included."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gherkin.dialect import Dialect
from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from gherkube.documents.text import read_text
from gherkube.errors import InputError, Location, suggest

MAX_FEATURE_BYTES = 8 * 2**20
MAX_LINES = 100_000
MAX_CASES = 10_000
MAX_WRITTEN_OUT = 64 * 2**20
"""Characters, once each Background and row of examples is written out."""
_COST_OF_A_LINE = 100

Node = Mapping[str, Any]
StepType = Literal["given", "when", "then"]
_TYPES: dict[str, StepType] = {"Context": "given", "Action": "when", "Outcome": "then"}
_ODD_SPACE = re.compile(r"[^\S ]|[\u200b\u2060\ufeff]")
_LANGUAGE = re.compile(r"^\s*#\s*language\s*:\s*([\w-]+)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"(?<!\?P)(?<!\(\?)<(\w(?:[\w .-]*\w)?)>")


@dataclass(frozen=True, slots=True)
class Step:
    keyword: str
    type: StepType
    text: str
    line: int
    docstring: str | None = None
    docstring_line: int = 0
    """Of its first line of text."""
    table: tuple[tuple[str, ...], ...] | None = None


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
    file: Path
    feature: Heading
    rule: Heading | None
    scenario: Heading
    name: str
    """Unique in the file."""
    line: int
    """Of the scenario, or of the row of examples."""
    lines: frozenset[int]
    """Each line that picks this case."""
    tags: tuple[str, ...]
    """Inherited ones too, without the @."""
    steps: tuple[Step, ...]
    example: tuple[str, ...] = ()
    """The cells of its row of examples."""

    def tag_values(self, name: str) -> list[str]:
        return [tag.removeprefix(f"{name}:") for tag in self.tags if tag.startswith(f"{name}:")]


@dataclass
class FeatureFile:
    file: Path
    language: str = "en"
    cases: list[Case] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)
    """The lines of descriptions, which is where a misspelt keyword ends up."""


def read_feature(file: Path) -> FeatureFile:
    """Never raises for bad input: see `problems`."""
    result = FeatureFile(file)
    try:
        text = read_text(file, MAX_FEATURE_BYTES)
        if text.count("\n") > MAX_LINES:
            raise _past_limit(f"{MAX_LINES:,} lines", Location(file, MAX_LINES + 1))
        lines = text.split("\n")
        if (feature := Parser().parse(text).get("feature")) is None:
            raise InputError("The file holds no `Feature:`.", at=Location(file, 1))
        _Reader(result, lines).read(feature)
    except InputError as error:
        result.cases.clear()
        result.problems.append(error)
    except (CompositeParserException, ParserException) as error:
        first = error.errors[0] if isinstance(error, CompositeParserException) else error
        result.problems.append(_syntax_error(first, file, lines))
    return result


def _past_limit(limit: str, at: Location) -> InputError:
    return InputError(f"The file passes the limit of {limit} here. Split it.", at=at)


class _Reader:
    def __init__(self, result: FeatureFile, lines: list[str]) -> None:
        self._result = result
        self._lines = lines
        self._first_lines: dict[str, int] = {}
        self._names: Counter[str] = Counter()
        self._written_out = 0

    def read(self, feature: Node) -> None:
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
        lines = frozenset(
            [
                self._feature.line,
                *([rule.line] if rule else []),
                *range(start, max(end, last.line) + 1),
            ]
        )
        tags = (*self._feature.tags, *(rule.tags if rule else ()), *heading.tags)
        name = heading.name or f"line {heading.line}"
        case = Case(
            self._result.file,
            self._feature,
            rule,
            heading,
            name,
            heading.line,
            lines,
            tags,
            tuple(steps),
        )
        if node["examples"]:
            for examples in node["examples"]:
                self._read_examples(case, examples, steps[len(background) :])
        elif self._is_outline(heading.keyword):
            self._problem(heading.line, "This outline has no `Examples:`, so it would never run.")
        else:
            self._count(case, case.line, {})
            self._add(case)

    def _read_examples(self, outline: Case, examples: Node, own_steps: list[Step]) -> None:
        heading = self._heading(examples)
        if not examples["tableBody"]:
            self._problem(heading.line, "These examples have no rows, so they would never run.")
            return
        columns = _cells(examples["tableHeader"])
        if len(set(columns)) < len(columns):
            self._problem(_line(examples["tableHeader"]), "Two columns have the same name.")
        for step in own_steps:
            for line, name in _placeholders(step):
                if name not in columns:
                    advice = suggest(name, columns) or f" They have {', '.join(columns)}."
                    self._problem(line, f"The examples have no column <{name}>.{advice}")
        for row in examples["tableBody"]:
            values = dict(zip(columns, _cells(row), strict=True))
            self._count(outline, _line(row), values)
            name = _filled(outline.name, values)
            self._add(
                dataclasses.replace(
                    outline,
                    name=name if name != outline.name else f"{name}[{'-'.join(values.values())}]",
                    line=_line(row),
                    lines=outline.lines | {_line(row), heading.line},
                    tags=(*outline.tags, *heading.tags),
                    example=tuple(values.values()),
                    steps=tuple(_filled_step(step, values) for step in outline.steps),
                )
            )

    def _count(self, case: Case, line: int, values: Mapping[str, str]) -> None:
        """Before a row is filled in, since that alone could use up the memory."""
        at, texts = Location(case.file, line), [case.name]
        for step in case.steps:
            texts += [step.text, step.docstring or "", *map("".join, step.table or ())]
        whole = "\n".join(texts)
        self._written_out += len(whole) + _COST_OF_A_LINE * (len(texts) + len(case.lines))
        self._written_out += sum(whole.count(f"<{c}>") * len(v) for c, v in values.items())
        if len(self._result.cases) >= MAX_CASES:
            raise _past_limit(f"{MAX_CASES:,} scenarios and rows of examples", at)
        if self._written_out > MAX_WRITTEN_OUT:
            limit = f"{MAX_WRITTEN_OUT // 2**20} MiB, with Background and examples written out,"
            raise _past_limit(limit, at)

    def _add(self, case: Case) -> None:
        self._names[case.name] += 1
        count = self._names[case.name]
        name = case.name if count == 1 else f"{case.name} ({count})"
        self._result.cases.append(
            dataclasses.replace(case, name=name, tags=tuple(dict.fromkeys(case.tags)))
        )

    def _heading(self, node: Node) -> Heading:
        prose = [text.strip() for text in node["description"].split("\n")]
        line = _line(node)
        for text in filter(None, prose):
            line = next(
                n
                for n in range(line + 1, len(self._lines) + 1)
                if self._lines[n - 1].strip() == text
            )
            if odd := _odd_space(text, self._result.language):
                self._problem(line, odd)
            else:
                self._result.prose.append((line, text))
        tags = tuple(tag["name"].removeprefix("@") for tag in node.get("tags", []))
        return Heading(node["keyword"], node["name"], _line(node), "\n".join(prose), tags)

    def _is_outline(self, keyword: str) -> bool:
        dialect = Dialect.for_name(self._result.language)
        return dialect is not None and keyword in dialect.scenario_outline_keywords

    def _problem(self, line: int, message: str) -> None:
        self._result.problems.append(InputError(message, at=Location(self._result.file, line)))


def _steps(node: Node, before: list[Step]) -> list[Step]:
    steps = list(before)
    # A scenario that opens with And goes on with its set-up, whatever the Background ended with.
    type_: StepType = "given"
    for step in node["steps"]:
        type_ = _TYPES.get(step["keywordType"], type_)
        docstring, table = step.get("docString"), step.get("dataTable")
        steps.append(
            Step(
                step["keyword"].strip(),
                type_,
                step["text"],
                _line(step),
                docstring["content"] if docstring else None,
                _line(docstring) + 1 if docstring else 0,
                tuple(map(_cells, table["rows"])) if table else None,
            )
        )
    return steps


def _placeholders(step: Step) -> Iterator[tuple[int, str]]:
    texts = [(step.line, step.text)]
    texts += enumerate((step.docstring or "").split("\n"), step.docstring_line)
    texts += [
        (line, cell) for line, row in enumerate(step.table or (), step.line + 1) for cell in row
    ]
    whole = "\n".join(text for _, text in texts)
    for line, text in texts:
        # Markup has a closing tag; a placeholder has none.
        yield from (
            (line, name) for name in _PLACEHOLDER.findall(text) if f"</{name}>" not in whole
        )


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


def _odd_space(line: str, language: str) -> str | None:
    """Names an unseen character that keeps a keyword from being read as one."""
    if not (found := _ODD_SPACE.search(line)) or not (dialect := Dialect.for_name(language)):
        return None
    keywords = tuple(
        word if word.endswith(" ") else f"{word}:"
        for words in dialect.spec.values()
        if isinstance(words, list)
        for word in words
        if word != "* "
    )
    fixed = " ".join(_ODD_SPACE.sub(" ", line).split()).replace(" :", ":")
    if line.startswith(keywords) or not fixed.startswith(keywords):
        return None
    name = unicodedata.name(found[0], "tab").lower()
    return f"A {name} (U+{ord(found[0]):04X}) hides this line's keyword. Use a plain space or none."


def _syntax_error(error: ParserException, file: Path, lines: list[str]) -> InputError:
    """Does not echo the line, which may hold a Secret's value."""
    number = min(error.location["line"], len(lines))
    line, said = lines[number - 1].strip(), str(error).partition("): ")[2]
    word = line.split(" ")[0].rstrip(":")
    language = _LANGUAGE.search("\n".join(lines[:10]))
    keywords = [
        "Feature",
        "Background",
        "Rule",
        "Scenario",
        "Examples",
        "Given",
        "When",
        "Then",
        "And",
    ]
    if "unexpected end of file" in said and "#DocStringSeparator, #Other" in said:
        number = max(
            n for n, text in enumerate(lines, 1) if text.strip().startswith(('"""', "```"))
        )
        message = 'This doc string is never closed. End it with """.'
    elif "unexpected end of file" in said:
        message = "The file ends where a scenario should follow."
    elif not said.startswith("expected:"):
        message = f"{said[0].upper()}{said[1:]}."
    elif odd := _odd_space(line, language[1] if language else "en"):
        message = odd
    elif word in keywords:
        message = f"`{word}` cannot stand here. Check the lines above it, and any colon after it."
    elif advice := suggest(word, keywords) if word.isalpha() and len(word) > 2 else "":
        message = f'"{word}" is not a keyword.{advice}'
    elif re.match(r"(- |---|[\w./-]+:( |$)|[{\[])", line):
        message = 'This looks like YAML. Under a step, put it between two lines of """.'
    elif re.match("[\u201c\u201d\u2018\u2019]", line):
        message = 'These quotes are curly. A doc string needs three straight ones: """.'
    else:
        message = "This line is not Gherkin. Begin it with a keyword, or with # for a comment."
    return InputError(message, at=Location(file, number))


def _line(node: Node) -> int:
    return int(node["location"]["line"])


def _cells(row: Node) -> tuple[str, ...]:
    return tuple(cell["value"] for cell in row["cells"])
