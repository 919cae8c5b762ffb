"""Whether the run has been told to end, after which nothing may wait for long."""

import threading

INTERRUPTED = threading.Event()
_HURRIED_SECONDS = 3.0


def cap_if_interrupted(seconds: float) -> float:
    """A time-out, cut to a few seconds once the run is interrupted."""
    return min(seconds, _HURRIED_SECONDS) if INTERRUPTED.is_set() else seconds
