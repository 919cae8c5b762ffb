"""Waits over views for set-up and clean-up, which need the present state and no history."""

import time
from collections.abc import Callable, Sequence

from gherkube.errors import SetupError
from gherkube.kube.journal import Journal
from gherkube.kube.view import View

_REFRESH_SECONDS = 2.0  # a watch may be broken, so silence is not trusted for longer


def wait_for(
    journal: Journal, views: Sequence[View], is_done: Callable[[], object], seconds: float
) -> bool:
    """Whether `is_done` became true in time. It is called again whenever the views change."""

    def has_changes() -> bool:
        return any(view.has_changes() for view in views)

    deadline = time.monotonic() + seconds
    while not is_done():
        if (remaining := deadline - time.monotonic()) <= 0:
            return False
        journal.wait(has_changes, min(remaining, _REFRESH_SECONDS))
        is_silent = not has_changes()
        for view in views:
            view.refresh() if is_silent else view.update()
    return True


def wait_until(
    journal: Journal,
    views: Sequence[View],
    problem_now: Callable[[], str | None],
    seconds: float,
    failure: str,
) -> None:
    """Wait until `problem_now` finds none, and raise SetupError with the last at the deadline."""
    in_time = wait_for(journal, views, lambda: not problem_now(), seconds)
    if not in_time and (problem := problem_now()):
        raise SetupError(f"{failure} within {seconds:g} s: {problem}")
