"""A scenario as a pytest item, and the traits and record entry of any item."""

import dataclasses
import os
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import pytest_bdd
from pytest_bdd import gherkin_parser, parser
from pytest_bdd.feature import features

from gherkube.documents.features import Case, Step
from gherkube.errors import GherkubeWarning, shown_path
from gherkube.lint.cases import LintResult
from gherkube.plugin.traits import Traits, marker_traits, scenario_traits
from gherkube.report.entries import ScenarioResult, StepCall, StepResult


class ScenarioItem(pytest.Function):
    """One scenario, or one row of an outline, which pytest-bdd executes."""

    def __init__(
        self, *, case: Case, shown_steps: tuple[Step, ...], linted: LintResult, **arguments: Any
    ) -> None:
        super().__init__(callobj=_test_function(case), **arguments)
        self.case = case
        self.shown_steps = shown_steps
        """With the values of Secrets masked."""
        self.linted = linted
        rule = case.rule.name if case.rule else ""
        self.extra_keyword_matches.update([*case.tags, case.feature.name, rule])

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        """Render a traceback only on request: that takes longer than most scenarios run."""
        if self.config.getoption("gherkube_traceback") or self.config.getoption("fulltrace", False):
            if self.config.getoption("gherkube_show_secrets"):
                return super().repr_failure(excinfo)
            return excinfo.getrepr(style="short")  # arguments and locals would be unmasked
        return excinfo.exconly()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line - 1, self.name


def traits_of(item: pytest.Item) -> Traits:
    """Read an item's traits. They are not cached, since any hook may add a marker."""
    if isinstance(item, ScenarioItem):
        return scenario_traits(item.case, item.linted)
    return marker_traits(item)


def acknowledged(item: pytest.Item, warning: GherkubeWarning) -> GherkubeWarning:
    """Return a warning about an item, with the reason that a comment or marker gives for it."""
    if isinstance(item, ScenarioItem):
        return warning.acknowledged(item.case.reasons_at(warning.line))
    warning = dataclasses.replace(warning, acknowledge_by="marker")
    return warning.acknowledged(marker_traits(item).reasons)


def planned_result(item: pytest.Item) -> ScenarioResult:
    """Return the item's entry in the record, before it has run."""
    if not isinstance(item, ScenarioItem):
        traits = marker_traits(item)
        file, line = shown_path(item.path), traits.at.line or 1
        given = [acknowledged(item, warning) for warning in traits.warnings]
        return ScenarioResult(item.nodeid, item.name, file, line, tags=traits.tags, warnings=given)
    case = item.case
    steps = []
    for step, role in zip(item.shown_steps, item.linted.roles, strict=True):
        table = [list(row) for row in step.table] if step.table else None
        written = (step.keyword, step.type, step.text, step.line)
        steps.append(StepResult(*written, role, step.docstring, table, calls=_calls(case, step)))
    identity = (item.nodeid, case.name, shown_path(case.file), case.line)
    headings = (case.feature.name, case.rule.name if case.rule else None)
    result = ScenarioResult(*identity, *headings, list(case.tags), item.linted.systems, steps)
    result.warnings = [acknowledged(item, warning) for warning in item.linted.warnings]
    result.description = case.scenario.description
    return result


def node_name(name: str) -> str:
    """A scenario's name as pytest's: "::" separates an id's parts, and no NUL can be in one."""
    return name.replace("::", ":\u200b:").replace("\0", " ")


def _calls(case: Case, step: Step) -> list[StepCall]:
    places = [case.location_of(each) for each in (*step.calls, step)] if step.shared else []
    return [
        StepCall(call.keyword, call.text, shown_path(at.file), at.line or 1, str(inner))
        for call, at, inner in zip(step.calls, places, places[1:], strict=False)
    ]


def _test_function(case: Case) -> Callable[..., None]:
    """Wrap a parsed case for pytest-bdd, whose own reader drops and misreads scenarios."""
    file = os.path.abspath(case.file)  # noqa: PTH100 - the key of pytest-bdd's cache
    heading = case.feature
    paths, title = (file, shown_path(case.file)), (heading.keyword, heading.name)
    feature = parser.Feature(
        OrderedDict(), *paths, "en", *title, set(), None, heading.line, heading.description
    )
    template = parser.ScenarioTemplate(
        feature, case.scenario.keyword, case.name, case.line, False, case.scenario.description
    )
    for step in case.steps:
        written = (step.text, step.written_type, 0, step.line, step.keyword)
        template.add_step(parser.Step(*written, _table(step), step.docstring))
    feature.scenarios[case.name] = template
    features[file] = feature
    try:
        test = pytest_bdd.scenario(file, case.name, features_base_dir="/")(lambda scenario: None)
    finally:
        del features[file]
    template.tags = set(case.tags)  # for hooks; set earlier, each would have to be a marker
    return test


def _table(step: Step) -> gherkin_parser.DataTable | None:
    if step.table is None:
        return None
    at = gherkin_parser.Location(column=1, line=step.line + 1)
    rows = [
        gherkin_parser.Row("", at, [gherkin_parser.Cell(at, cell) for cell in row])
        for row in step.table
    ]
    return gherkin_parser.DataTable(at, rows)
