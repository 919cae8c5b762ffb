"""Finds the step definitions that a node can see, once for each feature file."""

import functools
import importlib
from collections.abc import Iterable, Iterator
from typing import Any

import pytest
from pytest_bdd import parser
from pytest_bdd.compat import get_fixture_names, getfixturedefs
from pytest_bdd.steps import StepFunctionContext, step_function_context_registry

from gherkube.plugin.items import ScenarioItem

_Fixture = pytest.FixtureDef[Any]


def definitions_seen_by(node: pytest.Collector) -> Iterator[StepFunctionContext]:
    """Yield the step definitions that are visible from a node."""
    return (definition for _, definition in _step_fixtures(node))


def remember_step_lookups(config: pytest.Config) -> None:
    """Keep pytest-bdd from searching all fixtures at each step: a fifth of our processor time.

    What a scenario's steps mean was settled by linting them, so it cannot change during the run.
    """
    module = importlib.import_module("pytest_bdd.scenario")  # the attribute is a function
    search = module.find_fixturedefs_for_step
    visible = functools.lru_cache(100)(lambda file: list(_step_fixtures(file)))

    @functools.lru_cache(1000)
    def matching(file: pytest.Collector, type_: str, text: str) -> list[_Fixture]:
        return [
            fixture
            for fixture, definition in visible(file)
            if definition.type in (None, type_) and definition.parser.is_matching(text)
        ]

    def find(step: parser.Step, fixturemanager: Any, node: pytest.Item) -> Iterable[_Fixture]:
        if isinstance(node, ScenarioItem):
            return matching(node.parent, step.type, step.name)
        return search(step, fixturemanager, node)  # type: ignore[no-any-return]

    patch = pytest.MonkeyPatch()
    patch.setattr(module, "find_fixturedefs_for_step", find)
    config.add_cleanup(patch.undo)


def _step_fixtures(node: pytest.Collector) -> Iterator[tuple[_Fixture, StepFunctionContext]]:
    manager = node.session._fixturemanager  # noqa: SLF001 - pytest has no public way
    for name in get_fixture_names(manager):
        for fixture in getfixturedefs(manager, name, node) or ():
            definition = step_function_context_registry.get(fixture.func)
            # pytest-bdd brings a step "trace", which opens the debugger.
            if definition and not definition.step_func.__module__.startswith("pytest_bdd."):
                yield fixture, definition
