"""Tells a crash's own cause from the other lines that its message quotes."""

import re

_EXIT = re.compile(r'Container "[^"]*" of Pod "[^"]*" exited with status ')
# Lines that go on from the one before: blank or indented ones, and the rest of a Go or Java trace.
_GOES_ON = re.compile(
    r"$|\s|goroutine \d+ |created by |\[signal |exit status \d|[\w./*()\[\]-]+\(.*\)$|Caused by: "
)
_QUOTE = "  "


def crash_cause(message: str) -> str:
    """Return the line with the exit status, and the log's last entry with its stack trace."""
    lines = message.split("\n")
    index = next((n for n, line in enumerate(lines) if _EXIT.search(line)), None)
    if index is None:  # it did not come back after a restart, and the message says why
        return message
    log = [line.removeprefix(_QUOTE) for line in lines[index + 1 :]]
    start = _entry_start(log, len(log))
    before = _entry_start(log, start)
    if before < start and log[before].startswith("Traceback "):  # Python names the error last
        start = before
    return "\n".join([lines[index], *lines[index + 1 + start :]])


def _entry_start(log: list[str], end: int) -> int:
    """Return the index at which the last entry before `end` begins."""
    return next((n for n in reversed(range(end)) if not _GOES_ON.match(log[n])), 0)
