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
    before = list(step.notes), list(step.warnings), list(step.queries), list(step.query_clusters)

    def again() -> None:
        step.notes[:], step.warnings[:], step.queries[:], step.query_clusters[:] = before
        body()

    began = time.monotonic()
    body()
    step = state.steps.current
    if step.window is not None and time.monotonic() - began < step.window:
        while (left := began + step.window - time.monotonic()) > 0:
            views = [
                View(each.run.session.journal, query)
                for each in state.on_each_cluster
                for query in dict.fromkeys(each.queries)
            ]
            state.waits.pause(views, min(left, _LONGEST_PAUSE_SECONDS))
            again()
        state.waits.record_window()
    elif step.queries and not (step.expectations or step.is_guard):
        were_due = [_await_answer(each) for each in state.on_each_cluster if each.queries]
        if any(were_due):
            again()


def _await_answer(state: ScenarioState) -> bool:
    """Wait for an answer to the last action on one cluster, and tell whether one was due."""
    action = state.last_action.pending
    if action is None or action.has_answer:
        return False
    since = Listing([], action.end)
    views = [View(state.run.session.journal, query, since) for query in set(state.queries)]
    state.settling.wait_for_answer(
        lambda: any(next(view.advance(), None) for view in views), state.queries
    )
    return True
