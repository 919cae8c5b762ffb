"""Gives a window and the settling time to a check that only looks once, as `get` and `find` do."""

import time
from collections.abc import Callable

from gherkube.kube.api import Listing
from gherkube.kube.view import View
from gherkube.scenario.state import ScenarioState

_LONGEST_PAUSE_SECONDS = 0.1


def run_check(state: ScenarioState, body: Callable[[], object]) -> None:
    """Run a check's body, and again for as long as it did not wait by itself."""
    step = state.steps.current
    before = list(step.notes), list(step.warnings), list(step.queries)

    def again() -> None:
        step.notes[:], step.warnings[:], step.queries[:] = before
        body()

    began = time.monotonic()
    body()
    step = state.steps.current
    if step.window is not None and time.monotonic() - began < step.window:
        while (left := began + step.window - time.monotonic()) > 0:
            journal = state.run.session.journal
            views = [View(journal, query) for query in dict.fromkeys(step.queries)]
            state.waits.pause(views, min(left, _LONGEST_PAUSE_SECONDS))
            again()
        state.waits.record_window()
    elif step.queries and not (step.expectations or step.is_guard):
        action = state.last_action.pending
        if action is None or action.has_answer:
            return
        since = Listing([], action.end)
        views = [View(state.run.session.journal, query, since) for query in set(step.queries)]
        state.settling.wait_for_answer(
            lambda: any(next(view.advance(), None) for view in views), step.queries
        )
        again()
