"""`gherkube lint`, `steps` and `schema`: the tools that need no cluster."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
from dataclasses import dataclass, field

import pytest

from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.cli.settings import config_of
from gherkube.config.loading import json_schema
from gherkube.errors import ExitStatus, InputError
from gherkube.lint import reference
from gherkube.lint.systems import stray_ids, system_problems
from gherkube.plugin.collection import Collector, definitions_seen_by
from gherkube.plugin.items import ScenarioItem


@dataclass(eq=False)
class _Findings:
    collector: Collector | None = None
    items: list[pytest.Item] = field(default_factory=list)
    entries: list[reference.Entry] = field(default_factory=list)
    has_failed: bool = False
    _nodes: list[pytest.Collector] = field(default_factory=list)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.has_failed |= report.failed

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._nodes.append(collector)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.collector = session.config.pluginmanager.get_plugin("gherkube-collector")
        directories = [node for node in self._nodes if not isinstance(node, pytest.File)]
        seen = {id(d): d for node in directories for d in definitions_seen_by(node)}
        self.entries = [reference.Entry.of(definition) for definition in seen.values()]


def lint(given: argparse.Namespace) -> int:
    findings = _collect(given)
    if findings is None or findings.collector is None:
        return ExitStatus.BAD_INPUT
    collector, config = findings.collector, findings.collector.options.config
    errors = [
        *collector.problems,
        *(p for name in config.systems for p in system_problems(name, config)),
    ]
    warnings = list(collector.warnings)
    cases = [item.case for item in findings.items if isinstance(item, ScenarioItem)]
    if not given.rest and not errors:
        warnings += stray_ids(config, {id_ for case in cases for id_ in case.tag_values("id")})
    if not cases and not errors:
        print("No scenario was found.")
        return ExitStatus.NOTHING_SELECTED
    counts = [_show(errors, "error"), _show(warnings, "warning")]
    print(f"{len(cases)} scenario{'' if len(cases) == 1 else 's'}: {', '.join(counts)}")
    return ExitStatus.BAD_INPUT if errors else ExitStatus.PASSED


def steps(given: argparse.Namespace) -> int:
    directory = config_of(given).directory
    has_features = (directory / "features").is_dir()
    given.rest = (
        [str(directory / "features")] if has_features else [str(directory), "--ignore-glob=*"]
    )
    if (findings := _collect(given)) is None:
        return ExitStatus.BAD_INPUT
    words = " ".join(given.words).casefold().split()
    entries = [entry for entry in findings.entries if all(entry.mentions(word) for word in words)]
    if not entries:
        print(f'No sentence mentions "{" ".join(given.words)}".')
        return ExitStatus.NOTHING_SELECTED
    print(reference.as_markdown(entries) if given.markdown else reference.as_text(entries))
    return ExitStatus.PASSED


def schema(_: argparse.Namespace) -> int:
    print(json.dumps(json_schema(), indent=2))
    return ExitStatus.PASSED


def _collect(given: argparse.Namespace) -> _Findings | None:
    """None, with pytest's own words printed, if the suite's Python or config cannot be loaded."""
    findings, output = _Findings(), io.StringIO()
    with contextlib.redirect_stdout(output):
        run_pytest([*pytest_arguments(given), "--collect-only", "-qqq"], [findings])
    if findings.collector is None or findings.has_failed:
        print(output.getvalue(), end="")
        return None
    return findings


def _show(problems: list[InputError], level: str) -> str:
    lines = dict.fromkeys(
        f"{p.at}: {level}: {p.message}" if p.at else f"{level}: {p}" for p in problems
    )
    for line in lines:
        print(line)
    return f"{len(lines)} {level}{'' if len(lines) == 1 else 's'}"
