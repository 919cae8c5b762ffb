"""Runs a collected scenario once more, under other time-outs, and tells how it ended."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import pytest
from _pytest.runner import runtestprotocol

from gherkube.errors import CheckFailed
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.report.record import ScenarioResult, result_from
from gherkube.scenario.state import ScenarioState

UNLIMITED = float("inf")
_MULTIPLE = 3
_SPARE_SECONDS = 0.4
_MOST_LINES = 6


def shrunk(clean: ScenarioResult, scale: float = 1) -> list[float]:
    """A time-out for each step, from what it took in the clean run."""
    return [scale * (_MULTIPLE * step.seconds + _SPARE_SECONDS) for step in clean.steps]


@dataclass
class Attempt:
    item: ScenarioItem
    limits: Sequence[float] = ()
    """The longest wait of each step; none by default."""
    before_step: Callable[[ScenarioState, int], None] = lambda scenario, index: None
    before_clean_up: Callable[[ScenarioState], None] = lambda scenario: None

    result: ScenarioResult = field(init=False)
    error: BaseException | None = None
    installed: list[str] = field(default_factory=list)
    crashed: set[str] = field(default_factory=set)
    """The systems that the scenario saw crash."""
    ended: float = 0
    """When its last step did."""

    @property
    def passed(self) -> bool:
        return self.result.failure is None and all(s.status == "passed" for s in self.result.steps)

    @property
    def failed_step(self) -> int | None:
        return self.result.failure.step if self.result.failure else None

    @property
    def failed_a_check(self) -> bool:
        """A suite's own check may fail by `assert`, and be a plain pytest-bdd step under Then."""
        if self.failed_step is None:
            return False
        step = self.result.steps[self.failed_step]
        judges = step.role in ("check", "trial") or (step.role, step.type) == ("step", "then")
        return judges and isinstance(
            self.error, CheckFailed | AssertionError | pytest.fail.Exception
        )

    @property
    def was_cut_short(self) -> bool:
        """Whether the failing step used up a shrunk time-out."""
        index = self.failed_step
        if index is None or not self.limits:
            return False
        return self.result.steps[index].seconds >= self.limits[index]

    def slowness(self, clean: ScenarioResult) -> float:
        """How many times longer the steps that passed took than in the clean run; at least 1."""
        pairs = zip(self.result.steps, clean.steps, strict=True)
        times = [(now.seconds, then.seconds) for now, then in pairs if now.status == "passed"]
        return max(1, sum(t[0] for t in times) / (sum(t[1] for t in times) + _SPARE_SECONDS))

    def account(self) -> str:
        """The step that failed, and the start of what it said."""
        result = self.result
        if result.failure is None:
            return result.cleanup_failure or f"{result.status}: {result.reason}"
        lines = result.failure.message.splitlines()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 2 : -1] = ["…"]
        if self.failed_step is not None:
            step = result.steps[self.failed_step]
            lines.insert(0, f"{result.file}:{step.line}: {step.keyword} {step.text}")
        return "\n".join(lines)


class Runner:
    """A pytest plugin."""

    def __init__(self) -> None:
        self._attempt: Attempt
        self._scenario: ScenarioState | None = None
        self._steps_begun = 0

    def run(self, attempt: Attempt, *, is_shown: bool = False) -> Attempt:
        """With `is_shown`, it is reported and recorded as a run's scenarios are."""
        item = attempt.item
        self._attempt, self._scenario, self._steps_begun = attempt, None, 0
        attempt.result = planned_result(item)
        if is_shown:
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        # With the session as what comes next, only its own fixtures stay set up.
        reports = runtestprotocol(item, log=is_shown, nextitem=cast(pytest.Item, item.session))
        attempt.result = result_from(cast(Any, reports[-1]).gherkube)
        if is_shown:
            item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return attempt

    @pytest.hookimpl(wrapper=True)
    def pytest_bdd_before_step(self, request: pytest.FixtureRequest) -> Generator[None]:
        attempt, index = self._attempt, self._steps_begun
        self._steps_begun += 1
        if self._scenario is None:
            self._scenario = cast(ScenarioState, request.getfixturevalue("gherkube_state"))
        self._note_systems(self._scenario)
        attempt.before_step(self._scenario, index)
        self._limit(attempt.limits[index] if attempt.limits else UNLIMITED)
        yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None]:
        try:
            yield
        except BaseException as error:
            self._attempt.error = error
            raise
        finally:
            self._attempt.ended = time.time()
            self._limit(UNLIMITED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        if scenario := self._scenario:
            self._note_systems(scenario)
            self._attempt.before_clean_up(scenario)

    def _note_systems(self, scenario: ScenarioState) -> None:
        self._attempt.installed = scenario.systems.names
        self._attempt.crashed |= {each.name for each in scenario.systems if each.crashed_pod()}

    def _limit(self, seconds: float) -> None:
        if self._scenario:
            self._scenario.steps.limit_timeout(seconds)
