"""Parses resource quantities, and knows which fields are quantities."""

import re
from fractions import Fraction
from typing import Any

from gherkube.checks.segments import Segments

_SCALES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)},
    **{f"{suffix}i": Fraction(1024) ** power for power, suffix in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(
    r"([-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40}))"
    r"(?:[eE]([-+]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE]?))"
)

_FREE_TEXT = {"data", "binaryData", "stringData", "labels", "annotations", "matchLabels"}
_FREE_TEXT |= {"selector", "nodeSelector", "parameters", "volumeAttributes"}
_RESOURCE_LISTS = {"hard", "used", "capacity", "allocatable", "allocatedResources", "overhead"}
_RESOURCE_LISTS |= {"podFixed", "minAllowed", "maxAllowed"}
_LIMIT_RANGE_LISTS = {"max", "min", "default", "defaultRequest", "maxLimitRequestRatio"}
_SINGLE_FIELDS = {"sizeLimit", "divisor", "averageValue", "maximumVolumeSize"}


def parse_quantity(value: Any) -> Fraction | None:
    """The exact value of a quantity such as 500m or 1Gi, or None if it is not one."""
    match = _QUANTITY.fullmatch(str(value)) if isinstance(value, str | int | float) else None
    if not match:
        return None
    number, exponent, suffix = match.groups()
    return Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SCALES[suffix])


def is_quantity_path(path: Segments) -> bool:
    keys = [segment for segment in path if isinstance(segment, str)]
    if not keys or isinstance(path[-1], int) or _FREE_TEXT.intersection(keys[:-1]):
        return False
    grandparent, parent, field = ["", "", *keys][-3:]
    return (
        field in _SINGLE_FIELDS
        or parent in _RESOURCE_LISTS
        or (parent in ("limits", "requests") and grandparent.lower().endswith("resources"))
        or (parent in _LIMIT_RANGE_LISTS and grandparent == "limits")
        or (field == "value" and parent in ("target", "current") and _is_metric(keys))
    )


def _is_metric(keys: list[str]) -> bool:
    return "metrics" in keys or "currentMetrics" in keys
