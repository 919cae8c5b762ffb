"""Runs a collected scenario, with optional time-outs per step, and records how it ended."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import pytest
from _pytest.runner import runtestprotocol

from gherkube.errors import CheckFailed, Inconclusive
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.report.entries import ScenarioResult
from gherkube.report.record import result_from
from gherkube.scenario.state import ScenarioState

UNLIMITED = float("inf")
_TIMEOUT_FACTOR = 3
_MARGIN_SECONDS = 0.4
_MAX_LINES = 6


class StepRecorder(Protocol):
    """Looks at a scenario around each step, and after the last."""

    def before_step(self, state: ScenarioState, index: int) -> None: ...

    def after_step(self, state: ScenarioState) -> None: ...

    def finish(self, state: ScenarioState) -> None: ...


def reduced_timeouts(clean: ScenarioResult, scale: float = 1) -> list[float]:
    """Return a time-out for each step, based on how long it took in the clean run."""
    return [scale * (_TIMEOUT_FACTOR * step.seconds + _MARGIN_SECONDS) for step in clean.steps]


@dataclass
class Attempt:
    """One run of a scenario: its settings, and the outcome that `AttemptRunner` fills in."""

    item: ScenarioItem
    timeouts: Sequence[float] = ()
    """The longest wait of each step. If empty, the scenario's own time-outs apply."""
    before_step: Callable[[ScenarioState, int], None] = lambda state, index: None
    before_clean_up: Callable[[ScenarioState], None] = lambda state: None
    history: StepRecorder | None = None

    result: ScenarioResult = field(init=False)
    error: BaseException | None = None
    installed: list[str] = field(default_factory=list)
    crashed: set[str] = field(default_factory=set)
    """The systems that crashed during the scenario."""
    ended: float = 0
    """When the last step ended, in seconds since the epoch."""

    @property
    def passed(self) -> bool:
        """Whether every step passed, even if clean-up failed."""
        return self.result.failure is None and all(s.status == "passed" for s in self.result.steps)

    @property
    def failed_step(self) -> int | None:
        """The index of the step that failed."""
        return self.result.failure.step if self.result.failure else None

    @property
    def failed_a_check(self) -> bool:
        """Whether a check or trial failed. A plain pytest-bdd step under Then is a check too."""
        if self.failed_step is None:
            return False
        step = self.result.steps[self.failed_step]
        is_check = step.role in ("check", "trial") or (step.role, step.type) == ("step", "then")
        check_errors = (CheckFailed, AssertionError, pytest.fail.Exception)
        return is_check and isinstance(self.error, check_errors)

    @property
    def lacked_evidence(self) -> bool:
        """Whether a step that says that something did not happen had no evidence."""
        return isinstance(self.error, Inconclusive) and self.error.lacks_evidence

    @property
    def timed_out(self) -> bool:
        """Whether the failing step used up its reduced time-out."""
        index = self.failed_step
        if index is None or not self.timeouts:
            return False
        return self.result.steps[index].seconds >= self.timeouts[index]

    def slowdown(self, clean: ScenarioResult) -> float:
        """How many times longer the steps that passed took than in the clean run; at least 1."""
        pairs = zip(self.result.steps, clean.steps, strict=True)
        times = [(now.seconds, then.seconds) for now, then in pairs if now.status == "passed"]
        return max(1, sum(t[0] for t in times) / (sum(t[1] for t in times) + _MARGIN_SECONDS))

    def failure_summary(self) -> str:
        """Return the step that failed and its message, shortened."""
        result = self.result
        if result.failure is None:
            return result.cleanup_failure or f"{result.status}: {result.reason}"
        lines = result.failure.message.splitlines()
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES - 2 : -1] = ["…"]
        if self.failed_step is not None:
            step = result.steps[self.failed_step]
            lines[:0] = step.trace(result.file)
        return "\n".join(lines)


class AttemptRunner:
    """Runs attempts. As a pytest plugin, it calls their hooks and applies their time-outs."""

    def __init__(self) -> None:
        self._attempt: Attempt
        self._state: ScenarioState | None = None
        self._steps_begun = 0

    def run(self, attempt: Attempt, *, report: bool = False) -> Attempt:
        """Run an attempt. With `report`, show and record it as `gherkube run` would."""
        item = attempt.item
        self._attempt, self._state, self._steps_begun = attempt, None, 0
        attempt.result = planned_result(item)
        if report:
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        # With the session as the next item, only session fixtures stay set up.
        reports = runtestprotocol(item, log=report, nextitem=cast(pytest.Item, item.session))
        attempt.result = result_from(cast(Any, reports[-1]).gherkube)
        if report:
            item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return attempt

    @pytest.hookimpl(wrapper=True)
    def pytest_bdd_before_step(self, request: pytest.FixtureRequest) -> Generator[None]:
        attempt, index = self._attempt, self._steps_begun
        self._steps_begun += 1
        if self._state is None:
            self._state = cast(ScenarioState, request.getfixturevalue("gherkube_state"))
        self._record_systems(self._state)
        attempt.before_step(self._state, index)
        if attempt.history:
            attempt.history.before_step(self._state, index)
        self._limit_timeout(attempt.timeouts[index] if attempt.timeouts else UNLIMITED)
        yield

    def pytest_bdd_after_step(self) -> None:
        if self._attempt.history and self._state:
            self._attempt.history.after_step(self._state)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None]:
        try:
            yield
        except BaseException as error:
            self._attempt.error = error
            raise
        finally:
            self._attempt.ended = time.time()
            self._limit_timeout(UNLIMITED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        if state := self._state:
            self._record_systems(state)
            if self._attempt.history:
                self._attempt.history.finish(state)
            self._attempt.before_clean_up(state)

    def _record_systems(self, state: ScenarioState) -> None:
        self._attempt.installed = state.systems.names
        self._attempt.crashed |= {each.name for each in state.systems if each.crashed_pod()}

    def _limit_timeout(self, seconds: float) -> None:
        if self._state:
            self._state.steps.limit_timeout(seconds)
