"""The shared steps of a suite: expands their calls, and lints those that nothing calls."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gherkube.config.model import Config
from gherkube.documents.features import PLACEHOLDER, Case, Step, read_feature
from gherkube.errors import InputError
from gherkube.lint.cases import lint_case
from gherkube.lint.definitions import StepDefinitions, location_of
from gherkube.lint.expansion import Expansion, PastLimit
from gherkube.lint.keywords import misspelt_keywords
from gherkube.lint.schemas import UNKNOWN_YET
from gherkube.steps.grammar import QUOTED
from gherkube.steps.shared import SharedStep


class SharedSteps:
    """What the files in steps/ define."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = [read_feature(file) for file in files]
        # The rows of an outline, which is an error, would each define its title again.
        cases = {(c.file, c.scenario.line): c for file in self.files for c in file.cases}
        self.steps = [SharedStep(case) for case in cases.values()]
        self._called: set[SharedStep] = set()

    def expand(
        self, cases: Iterable[Case], definitions: StepDefinitions
    ) -> Iterator[tuple[Case, list[InputError]]]:
        """Yield each case of one file with its calls written out, and the errors of those."""
        expansion = Expansion(definitions)
        for case in cases:
            expanded, problems = expansion.expand(case) if self.steps else (case, [])
            yield expanded, problems
            if any(isinstance(problem, PastLimit) for problem in problems):
                break
        self._called |= expansion.called

    def problems(
        self, by_directory: Sequence[StepDefinitions], config: Config, *, is_whole: bool
    ) -> list[InputError]:
        """List the errors in the files. `is_whole` says that all features have been expanded."""
        seen = {id(d): d for each in by_directory for d in each.definitions}
        definitions = StepDefinitions(list(seen.values()))
        problems = []
        for file in self.files:
            problems += [*misspelt_keywords(file, definitions), *file.problems]
        for shared in self.steps:
            own = [*shared.problems(), *_clashes(shared, definitions)]
            if is_whole and not own and shared not in self._called:
                # It is right if some directory could call it.
                own = min((_body_problems(shared, each, config) for each in by_directory), key=len)
            problems += own
        return problems


def _clashes(shared: SharedStep, definitions: StepDefinitions) -> Iterator[InputError]:
    calls = [PLACEHOLDER.sub(argument, shared.name) for argument in ("x", "1")]
    others = {id(d): d for call in calls for d in definitions.matching(call)}
    for other in others.values():
        if other.parser is not shared:
            yield InputError(
                "Another definition matches the calls of this shared step. Reword one:\n"
                f"  {other.parser.name}  ({location_of(other)})",
                at=shared.at,
            )


def _body_problems(
    shared: SharedStep, definitions: StepDefinitions, config: Config
) -> list[InputError]:
    """Lint a call with arguments that could be anything."""
    call = Step("Given", "given", PLACEHOLDER.sub(UNKNOWN_YET, shared.name), shared.case.line)
    case, problems = Expansion(definitions).expand(dataclasses.replace(shared.case, steps=(call,)))
    # Outside quotes, an argument decides which sentence a step is.
    steps = tuple(s for s in case.steps if UNKNOWN_YET not in re.sub(QUOTED, "", s.text))
    case = dataclasses.replace(case, steps=steps)
    problems += lint_case(case, definitions, config, is_part=True).problems
    imagined = f"\n  Called at {shared.at}."
    return [InputError(p.message.removesuffix(imagined), at=p.at) for p in problems]
