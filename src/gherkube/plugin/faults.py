"""Paces a scenario whose systems are behind a proxy, and fails it if a fault never fires."""

from collections.abc import Generator
from typing import Any

import pytest
from pytest_bdd import parser

from gherkube.plugin.items import ScenarioItem
from gherkube.scenario.state import ScenarioState

_STEPS_BEGUN = pytest.StashKey[int]()
_STATE = pytest.StashKey[ScenarioState]()


class FaultsPlugin:
    """Does nothing in a scenario without faults."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        item.stash[_STEPS_BEGUN] = 0

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, Any, Any]:
        """Keep the state, which is no argument of a test that asks for it only in a step."""
        value = yield
        if fixturedef.argname == "gherkube_state":
            request.node.stash[_STATE] = value
            request.addfinalizer(lambda: request.node.stash.__delitem__(_STATE))
        return value

    @pytest.hookimpl(tryfirst=True)
    def pytest_bdd_before_step(self, request: pytest.FixtureRequest, step: parser.Step) -> None:
        if isinstance(item := request.node, ScenarioItem):
            index = item.stash[_STEPS_BEGUN]
            item.stash[_STEPS_BEGUN] += 1
            role, written = item.linted.roles[index], item.case.steps[index]
            state: ScenarioState = request.getfixturevalue("gherkube_state")
            state.proxies.before_step(only_looks=only_looks(role, written.written_type))
        elif _STATE in item.stash:
            item.stash[_STATE].proxies.before_step(only_looks=step.type == "then")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        yield
        if state := item.stash.get(_STATE, None):
            state.proxies.finish(state.steps.current)


def only_looks(role: str, step_type: str) -> bool:
    """Whether a step is a check. A plain pytest-bdd step under Then is one too."""
    return role == "check" or (role, step_type) == ("step", "then")
