"""Paces a scenario whose systems are behind a proxy, and fails it if a fault never fires."""

from collections.abc import Generator

import pytest

from gherkube.plugin.items import ScenarioItem
from gherkube.scenario.state import ScenarioState

_STEPS_BEGUN = pytest.StashKey[int]()


class FaultsPlugin:
    """Does nothing in a scenario without faults."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        item.stash[_STEPS_BEGUN] = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_bdd_before_step(self, request: pytest.FixtureRequest) -> None:
        if isinstance(item := request.node, ScenarioItem):
            index = item.stash[_STEPS_BEGUN]
            item.stash[_STEPS_BEGUN] += 1
            role, step = item.linted.roles[index], item.case.steps[index]
            state: ScenarioState = request.getfixturevalue("gherkube_state")
            state.proxies.before_step(only_looks=only_looks(role, step.written_type))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        yield
        if state := getattr(item, "funcargs", {}).get("gherkube_state"):
            state.proxies.finish()


def only_looks(role: str, step_type: str) -> bool:
    """Whether a step is a check. A plain pytest-bdd step under Then is one too."""
    return role == "check" or (role, step_type) == ("step", "then")
