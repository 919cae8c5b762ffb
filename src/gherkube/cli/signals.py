"""Ctrl-C, SIGTERM and SIGHUP end any command without a traceback. A run has its own handler."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator

_INTERRUPTED = 130
_ECHO_SECONDS = 1.0  # a wrapper such as timeout or make sends a signal that has arrived already
_AGAIN_SECONDS = 0.01

_is_working = False
_signalled_at: float | None = None
_is_lost = False


@contextlib.contextmanager
def handled() -> Iterator[None]:
    """Exit at a signal; after `begin_work`, raise KeyboardInterrupt so that clean-up can run."""
    names = {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys()
    # What nohup or a shell has turned off stays off.
    numbers = [n for name in names if signal.getsignal(n := signal.Signals[name]) != signal.SIG_IGN]
    for number in numbers:
        signal.signal(number, _interrupt)
    sys.unraisablehook = _raise_again
    try:
        yield
    except Exception:
        if was_signalled():  # an import or a library has turned it into another error
            raise KeyboardInterrupt from None
        raise
    finally:
        for number in numbers:  # the result stands, and Python only has to shut down
            signal.signal(number, signal.SIG_DFL if number != signal.SIGINT else signal.SIG_IGN)


def begin_work() -> None:
    """Note that the command has been loaded, and may now make what needs cleaning up."""
    global _is_working
    _is_working = True


def was_signalled() -> bool:
    return _signalled_at is not None


def has_terminal() -> bool:
    """Whether this process is in the foreground of a terminal, and so gets its Ctrl-C."""
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _interrupt(*_: object) -> None:
    global _signalled_at, _is_lost
    if not _is_working:
        os._exit(_INTERRUPTED)
    if _is_lost or _signalled_at is None or time.monotonic() - _signalled_at > _ECHO_SECONDS:
        _signalled_at, _is_lost = time.monotonic(), False
        raise KeyboardInterrupt


def _raise_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Repeat an interruption that hit a finalizer, where Python only prints it and goes on."""
    global _is_lost
    if unraisable.exc_type is not KeyboardInterrupt or not was_signalled():
        sys.__unraisablehook__(unraisable)
        return
    _is_lost = True
    threading.Timer(_AGAIN_SECONDS, os.kill, [os.getpid(), signal.SIGTERM]).start()
