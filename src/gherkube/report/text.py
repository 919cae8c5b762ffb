"""Formats counts, times and text in the same way for every report."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import get_args

from gherkube.report.entries import Status

# What XML forbids, what a terminal would obey, and what reverses the text around it.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Escape control characters, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """Put a count before its noun, as in "2 scenarios"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def tally(counts: Counter[Status]) -> str:
    """List the counts by status, as in "3 passed, 1 failed"."""
    return ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def date(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M:%S} UTC"


def iso_time(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp, UTC)
    return moment.isoformat("T", "milliseconds").replace("+00:00", "Z")


def clock(timestamp: float) -> str:
    """Format the local time of day, with milliseconds."""
    return datetime.fromtimestamp(timestamp).time().isoformat("milliseconds")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
