"""A plain wait over views, for set-up, which needs the present state and no history."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gherkube.errors import SetupError
from gherkube.kube.journal import Journal
from gherkube.kube.view import View


def wait_until(
    journal: Journal,
    views: Sequence[View],
    problem_now: Callable[[], str | None],
    seconds: float,
    failure: str,
) -> None:
    def has_news() -> bool:
        return any(view.has_news() for view in views)

    deadline = time.monotonic() + seconds
    while problem := problem_now():
        if time.monotonic() > deadline:
            raise SetupError(f"{failure} within {seconds:g} s: {problem}")
        journal.wait(has_news, 2)
        is_silent = not has_news()
        for view in views:
            view.refresh() if is_silent else view.update()
