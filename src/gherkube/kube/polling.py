"""Polls a condition until a deadline, for what cannot be watched."""

import time
from collections.abc import Callable

from gherkube.errors import SetupError


def poll(is_done: Callable[[], object], seconds: float, *, interval: float = 0.1) -> bool:
    """Whether `is_done` became true in time. The pause between calls grows to `interval`."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while not is_done():
        if time.monotonic() >= deadline:
            return False
        time.sleep(min(pause, interval))
        pause *= 2
    return True


def poll_until(is_done: Callable[[], object], failure: str, seconds: float = 120.0) -> None:
    """Poll, and raise SetupError with "`failure` within N s." at the deadline."""
    if not poll(is_done, seconds):
        raise SetupError(f"{failure} within {seconds:g} s.")
