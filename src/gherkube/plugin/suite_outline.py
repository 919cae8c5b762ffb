"""Gives a run's scope what the reports show of the suite: descriptions, and unread scenarios."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pytest

from gherkube.documents.features import Case, read_feature
from gherkube.documents.variables import Variables
from gherkube.errors import shown_path
from gherkube.masking.feature_text import masked_case
from gherkube.masking.masker import Masker
from gherkube.plugin.items import ScenarioItem, node_name
from gherkube.report.entries import Description, ScenarioResult, Scope


def outline_suite(
    scope: Scope,
    config: pytest.Config,
    collected: Sequence[pytest.Item],
    features: set[Path],
    variables: Variables,
) -> None:
    """Add the descriptions, and the scenarios of `features` that pytest did not collect."""
    cases = [item.case for item in collected if isinstance(item, ScenarioItem)]
    real = {file: file.resolve() for file in {case.file for case in cases}}
    known = {(real[case.file], case.line) for case in cases}
    # FILE::NAME collects only a part of its file.
    whole = set() if any("::" in path for path in config.args) else {file for file, _ in known}
    root, masker = config.rootpath.resolve(), Masker()
    scope.lists_unread_files = True
    for file in sorted(features - whole):
        feature = read_feature(file)
        scope.lists_unread_files &= bool(feature.cases)
        for case in (case for case in feature.cases if (file, case.line) not in known):
            cases.append(case)
            scope.left_out.append(_stub(masked_case(case, masker, variables), root))
    scope.descriptions = _descriptions(cases)


def _stub(case: Case, root: Path) -> ScenarioResult:
    path = case.file.relative_to(root) if case.file.is_relative_to(root) else case.file
    identity = (f"{path.as_posix()}::{node_name(case.name)}", case.name, shown_path(case.file))
    rule = case.rule.name if case.rule else None
    return ScenarioResult(*identity, case.line, case.feature.name, rule, list(case.tags))


def _descriptions(cases: Iterable[Case]) -> list[Description]:
    found: dict[tuple[Path, str | None], str] = {}
    for case in cases:
        found[case.file, None] = case.feature.description
        if case.rule:
            found[case.file, case.rule.name] = case.rule.description
    return [
        Description(shown_path(file), rule, text) for (file, rule), text in found.items() if text
    ]
