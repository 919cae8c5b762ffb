"""Collects bare .feature files, lints them, and selects what to run."""

import dataclasses
import difflib
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from gherkube.documents.features import Case, read_feature
from gherkube.errors import ExitStatus, GherkubeWarning, InputError, Location
from gherkube.lint.cases import lint_case
from gherkube.lint.definitions import StepDefinitions
from gherkube.lint.keywords import misspelt_keywords
from gherkube.lint.shared_steps import SharedSteps
from gherkube.lint.systems import system_problems, system_warnings, unknown_ids
from gherkube.masking.feature_text import masked_case
from gherkube.masking.masker import Masker
from gherkube.masking.records import masked
from gherkube.plugin.feature_files import (
    covers_suite,
    given_paths,
    left_out_files,
    left_out_warnings,
)
from gherkube.plugin.items import ScenarioItem, node_name, planned_result, traits_of
from gherkube.plugin.options import Options
from gherkube.plugin.run_metadata import scope_of
from gherkube.plugin.step_lookup import definitions_seen_by
from gherkube.plugin.worker_input import CollectedScenarios, WorkerInput
from gherkube.report.entries import Scope
from gherkube.steps.shared import shared_step_files


class CollectionPlugin:
    """Collects and selects the items, and gathers the errors that stop a run before it starts."""

    def __init__(
        self, config: pytest.Config, options: Options, worker_input: WorkerInput, masker: Masker
    ) -> None:
        self.options = options
        self.masker = masker
        self.problems: list[InputError] = []
        """Any that is added before the items have been selected stops the run."""
        self.warnings: list[GherkubeWarning] = []
        """Those about the whole suite. An item's own are in its `planned_result`."""
        self.shared = SharedSteps(shared_step_files(config.rootpath, options.config.directory))
        self._worker_input = worker_input
        self._definitions: dict[Path, StepDefinitions] = {}
        self._lines: dict[Path, set[int]] = {}
        self._offered: set[Path] = set()
        self._read_paths(config)
        self._given = set(given_paths(config))

    def definitions_of(self, node: pytest.Collector) -> StepDefinitions:
        """Return the sentences that a node's directory can use."""
        if node.path.parent not in self._definitions:
            seen = list(definitions_seen_by(node))
            self._definitions[node.path.parent] = StepDefinitions(seen, self.shared.steps)
        return self._definitions[node.path.parent]

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # Given `features features/build`, pytest drops the second path and then ignores `build`.
        return False if collection_path in self._given else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path.suffix.lower() != ".feature" or file_path.name.startswith("."):
            return None
        self._offered.add(file_path.resolve())
        # pytest gives all files outside its root the same empty id.
        nodeid = None if file_path.is_relative_to(parent.config.rootpath) else file_path.as_posix()
        return FeatureNode.from_parent(parent, path=file_path, nodeid=nodeid, plugin=self)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        self._lint_shared_steps(session)
        stray_lines = self._stray_lines(items)
        collected = list(items)
        _keep(config, items, [item for item in items if self._is_selected(item)])
        yield
        # In the order of the files, which no other plugin has shuffled.
        selected = list(filter(set(items).__contains__, collected))
        if shard := self.options.shard:
            own = set(selected[shard[0] - 1 :: shard[1]])
            _keep(config, items, [item for item in items if item in own])
        left_out = left_out_files(config, self._offered)
        scope = scope_of(config, self.options, collected, selected, items, left_out)
        if hasattr(config, "workerinput"):  # so that the others do not queue behind each of these
            items.sort(key=lambda item: traits_of(item).runs_alone)
        for traits in map(traits_of, collected):
            self.problems += traits.problems
        self.warnings += left_out_warnings(left_out)
        self._warn_of_suite(config, collected)
        self._publish(items, scope, stray_lines)

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """Repeat a Python test; a feature file's node repeats its own scenarios."""
        if (count := self.options.repeat) > 1:
            metafunc.fixturenames.append("_repetition")
            ids = [f"{number} of {count}" for number in range(1, count + 1)]
            metafunc.parametrize("_repetition", range(count), ids=ids)

    def _read_paths(self, config: pytest.Config) -> None:
        """Take `:LINE` off the paths, and supply the default one."""
        if config.getoption("gherkube") and config.args_source != pytest.Config.ArgsSource.ARGS:
            here = config.invocation_params.dir
            # Above the suite's root, a features/ belongs to something else.
            directories = [here] * here.is_relative_to(config.rootpath)
            directories.append(self.options.config.directory)
            default = next((f / "features" for f in directories if (f / "features").is_dir()), None)
            if default is None:
                raise InputError(
                    "There is no directory features/ here. Name the files to run, or start a suite "
                    "with `gherkube init`."
                )
            config.args[:] = [str(default)]
        whole = []
        for index, argument in enumerate(config.args):
            found = re.fullmatch(r"(.*\.feature)((?::\d+)+)", argument)
            path = (config.invocation_params.dir / (found[1] if found else argument)).resolve()
            if found:
                config.args[index] = found[1]
                self._lines.setdefault(path, set()).update(map(int, found[2].split(":")[1:]))
            else:
                whole.append(path)
        self._lines = {
            f: n for f, n in self._lines.items() if not any(map(f.is_relative_to, whole))
        }
        config.args[:] = dict.fromkeys(config.args)

    def _lint_shared_steps(self, session: pytest.Session) -> None:
        """A body may use the sentences of any directory, so only a whole suite lints them all."""
        if not self.shared.files:
            return
        by_directory = list(self._definitions.values()) or [self.definitions_of(session)]
        is_whole = bool(self._offered) and covers_suite(session.config)
        problems = self.shared.problems(by_directory, self.options.config, is_whole=is_whole)
        self.problems += [InputError(self.masker.text(p.message), at=p.at) for p in problems]

    def _is_selected(self, item: pytest.Item) -> bool:
        lines = self._lines.get(item.path.resolve()) if self._lines else None
        if lines and isinstance(item, ScenarioItem) and not lines & item.case.lines:
            return False
        traits = traits_of(item)
        return self.options.matches_tags([*traits.tags, *traits.marker_names])

    def _warn_of_suite(self, config: pytest.Config, collected: list[pytest.Item]) -> None:
        settings = self.options.config
        if covers_suite(config) and not self.problems:
            names_by_id: dict[str, list[str]] = {}
            for result in map(planned_result, collected):
                for id_ in result.requirements:
                    names_by_id.setdefault(id_, []).append(result.name)
            self.warnings += unknown_ids(settings, names_by_id)
            self.warnings += _misspelt_tags(self.options.named_tags, collected, config.rootpath)
        self.warnings = [warning.acknowledged(settings.acknowledge) for warning in self.warnings]

    def _publish(
        self, items: list[pytest.Item], scope: Scope, stray_lines: list[InputError]
    ) -> None:
        """Tell the main process what will run. After any problem, nothing will."""
        traits = [traits_of(item) for item in items]
        for name in dict.fromkeys(name for each in traits for name in each.systems):
            if name in self.options.config.systems:
                self.problems += system_problems(name, self.options.config)
                self.warnings += system_warnings(name, self.options.config)
        for name, release in dict.fromkeys(pair for each in traits for pair in each.releases):
            self.problems += system_problems(name, self.options.config, release)
        collected = CollectedScenarios(scope=scope, warnings=self.warnings)
        if problems := self.problems or stray_lines:
            items.clear()
            ordered = sorted(
                problems, key=lambda p: (str(p.at.file), p.at.line or 0) if p.at else ("", 0)
            )
            collected.problems = list(dict.fromkeys(map(str, ordered)))
            status = ExitStatus.BAD_INPUT if self.problems else ExitStatus.NOTHING_SELECTED
            collected.exit_status = int(status)
        collected.scenarios = [planned_result(item) for item in items]
        if self.masker.has_values:
            collected = masked(collected, self.masker)
        self._worker_input.save_collected(collected)

    def _stray_lines(self, items: list[pytest.Item]) -> list[InputError]:
        cases = [item.case for item in items if isinstance(item, ScenarioItem)]
        problems = []
        for file, lines in self._lines.items():
            own = [case for case in cases if case.file.resolve() == file]
            starts = ", ".join(map(str, sorted({case.scenario.line for case in own})))
            message = f"No scenario is on this line; they begin on {starts}."
            stray = [line for line in lines if not any(line in case.lines for case in own)]
            problems += [InputError(message, at=Location(file, line)) for line in stray]
        return problems


class FeatureNode(pytest.File):
    """A feature file, which is linted as it is collected."""

    def __init__(self, *, plugin: CollectionPlugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._plugin = plugin

    def collect(self) -> Iterator[ScenarioItem]:
        plugin = self._plugin
        feature, definitions = read_feature(self.path), plugin.definitions_of(self)
        plugin.problems += [*misspelt_keywords(feature, definitions), *feature.problems]
        for case, problems in plugin.shared.expand(feature.cases, definitions):
            linted = lint_case(case, definitions, plugin.options.config)
            linted.problems += problems
            shown = masked_case(case, plugin.masker, plugin.options.config.variables)
            for problem in linted.problems:
                problem.message = plugin.masker.text(problem.message)
            linted.warnings = masked(linted.warnings, plugin.masker)
            plugin.problems += linted.problems
            for each in _repeated(shown, plugin.options.repeat):
                name = node_name(each.name)
                named = dataclasses.replace(case, name=each.name)
                yield ScenarioItem.from_parent(
                    self, name=name, case=named, shown_steps=each.steps, linted=linted
                )


def _misspelt_tags(
    named: Sequence[str], items: list[pytest.Item], root: Path
) -> Iterator[GherkubeWarning]:
    """A tag that nothing has is usual, as in `not @wip`; one that is nearly another is not."""
    known = {tag for t in map(traits_of, items) for tag in (*t.tags, *t.marker_names)}
    for tag in (tag for tag in named if tag not in known):
        for near in difflib.get_close_matches(tag, known, 1, 0.8):
            message = f"--tags names @{tag}, which nothing has. Did you mean @{near}?"
            yield GherkubeWarning.at(Location(root), "unused-tag", message, "config")


def _repeated(case: Case, count: int) -> list[Case]:
    names = (f"{case.name} [{number} of {count}]" for number in range(1, count + 1))
    return [dataclasses.replace(case, name=name) for name in names] if count > 1 else [case]


def _keep(config: pytest.Config, items: list[pytest.Item], kept: list[pytest.Item]) -> None:
    if dropped := list(set(items) - set(kept)):
        config.hook.pytest_deselected(items=dropped)
        items[:] = kept
