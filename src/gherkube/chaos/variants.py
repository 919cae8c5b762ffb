"""A scenario with a plan's fault in it: as an item to run, and as text to paste."""

import dataclasses
import textwrap
from collections.abc import Iterator, Sequence

from gherkube.chaos.plans import Plan
from gherkube.documents.features import Step
from gherkube.lint.cases import lint_case
from gherkube.plugin.collection import CollectionPlugin
from gherkube.plugin.items import ScenarioItem
from gherkube.steps.definition import Sentence

_OWN_TAGS = ("id:", "exclusive")


class Variant:
    """What runs for a plan is exactly what its finding gives as a regression test."""

    def __init__(
        self, original: ScenarioItem, plan: Plan, installed_by: int, collection: CollectionPlugin
    ) -> None:
        assert original.parent is not None
        definitions = collection.definitions_of(original.parent)
        case = original.case
        added = [(installed_by + 1, f'system "{plan.system}" is behind a proxy'), *plan.added]
        self.origins: list[int | None] = []
        """For each step, its index in the original; None for one that the plan adds."""
        steps: list[Step] = []
        shown: list[Step] = []
        for index in range(len(case.steps) + 1):
            beside = case.steps[min(index, len(case.steps) - 1)]
            for text in (text for before, text in added if before == index):
                is_set_up = steps[-1].type == "given" and index < len(case.steps)
                step = Step("", "given" if is_set_up else "when", text, beside.line)
                steps, shown, self.origins = [*steps, step], [*shown, step], [*self.origins, None]
            if index == len(case.steps) or index in plan.dropped:
                continue
            parsers = (each.parser for each in definitions.matching(beside.text))
            if not any(
                isinstance(p, Sentence) and p.traits.get("assumes_no_fault") for p in parsers
            ):
                steps.append(beside)
                shown.append(original.shown_steps[index])
                self.origins.append(index)
        self.name = f"{case.name} [{plan.pattern} {plan.id_in(original.nodeid)}]"
        case = dataclasses.replace(case, name=self.name, steps=_with_keywords(steps))
        linted = lint_case(case, definitions, collection.options.config)
        linted.warnings = []
        self.item = ScenarioItem.from_parent(
            original.parent,
            name=original.name + self.name.removeprefix(original.case.name),
            case=case,
            shown_steps=_with_keywords(shown),
            linted=linted,
        )

    def as_text(self, thens: Sequence[str]) -> str:
        """Write it as Gherkin, with its Background's steps and more checks at the end."""
        case = self.item.case
        more = [Step("", "then", text, 0) for text in thens]
        tags = " ".join(f"@{tag}" for tag in case.tags if not tag.startswith(_OWN_TAGS))
        steps = _with_keywords([*self.item.shown_steps, *more])
        body = textwrap.indent("\n".join(line for step in steps for line in _lines(step)), "  ")
        return "\n".join(filter(None, [tags, f"Scenario: {self.name}", body]))


def _with_keywords(steps: Sequence[Step]) -> tuple[Step, ...]:
    types = [None, *(step.type for step in steps)]
    return tuple(
        dataclasses.replace(step, keyword="And" if step.type == before else step.type.capitalize())
        for step, before in zip(steps, types, strict=False)
    )


def _lines(step: Step) -> Iterator[str]:
    yield f"{step.keyword} {step.text}"
    if step.docstring is not None:
        lines = ['"""', *step.docstring.replace('"""', r"\"\"\"").split("\n"), '"""']
        yield from (f"  {line}" for line in lines)
    for row in step.table or ():
        cells = (c.replace("\\", "\\\\").replace("|", r"\|").replace("\n", r"\n") for c in row)
        yield f"  | {' | '.join(cells)} |"
