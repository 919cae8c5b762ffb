"""Durations as people write them: `30s`, `2m`, `1m30s`, `500ms`, or a number of seconds."""

import math
import re

_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"


def parse_duration(written: object) -> float:
    """A positive duration in seconds. Raises ValueError for anything else."""
    text = str(written).strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        text += "s"
    if re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
        if 0 < seconds < math.inf:
            return seconds
    raise ValueError(f'"{written}" is not a duration. Write one such as 30s, 2m or 500ms')
