"""Searches with a user's regular expression, under a limit on processor time."""

import re
import signal
import threading

from gherkube.errors import InputError

MAX_SECONDS = 2


def is_found(pattern: re.Pattern[str], text: str) -> bool:
    """Whether the pattern occurs in the text. Raises InputError once the limit is used up."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        return pattern.search(text) is not None

    def give_up(*_: object) -> None:
        raise InputError(
            f"The regular expression took more than the limit of {MAX_SECONDS} s on a text of "
            f"{len(text)} characters. Avoid a repetition inside another, as in (a+)+."
        )

    # Processor time: a busy machine does not use it up, and pytest-timeout has the other timer.
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        return pattern.search(text) is not None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
