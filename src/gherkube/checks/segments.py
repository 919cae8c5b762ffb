"""Reads and writes a field by its path segments: keys and indexes, with no wildcard or filter."""

from __future__ import annotations

import copy
import enum
import re
from typing import Any, Final

from gherkube.errors import InputError

Segments = tuple[str | int, ...]


class _Absent(enum.Enum):
    """The type of `ABSENT`."""

    ABSENT = enum.auto()

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = _Absent.ABSENT
"""Stands for a field that is not there, which is not the same as null."""


def format_path(segments: Segments) -> str:
    """The segments as a path that `FieldPath` reads back."""
    return "".join(map(_format_segment, segments)) or "."


def value_at(obj: Any, segments: Segments) -> Any:
    """The value of the field, or `ABSENT`."""
    for segment in segments:
        if isinstance(segment, str) and isinstance(obj, dict):
            obj = obj.get(segment, ABSENT)
        elif isinstance(segment, int) and isinstance(obj, list) and -len(obj) <= segment < len(obj):
            obj = obj[segment]
        else:
            return ABSENT
    return obj


def with_value(obj: Any, segments: Segments, value: Any) -> Any:
    """A deep copy with the field set; missing maps are made, and `ABSENT` removes it."""
    result, value = copy.deepcopy(obj), copy.deepcopy(value)
    if not segments:
        return value
    if value is ABSENT:
        if value_at(result, segments) is not ABSENT:
            del value_at(result, segments[:-1])[segments[-1]]
        return result
    require_writable(result, segments)
    parent = result
    for segment in segments[:-1]:
        if value_at(parent, (segment,)) in (ABSENT, None):
            parent[segment] = {}
        parent = parent[segment]
    parent[segments[-1]] = value
    return result


def require_writable(obj: Any, segments: Segments) -> None:
    """Raise InputError if the field lies past the end of a list, or below what is not a map."""
    for depth, segment in enumerate(segments):
        parent, obj = obj, value_at(obj, (segment,))
        if isinstance(segment, int) and obj is ABSENT:
            obstacle = f"has no item {segment}"
        elif isinstance(segment, str) and not (parent in (ABSENT, None) or type(parent) is dict):
            obstacle = "is not a map"
        else:
            continue
        raise InputError(
            f"{format_path(segments)} cannot be set: {format_path(segments[:depth])} {obstacle}."
        )


def to_pointer(segments: Segments) -> str:
    """The segments as a JSON pointer."""
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in segments)


def from_pointer(pointer: str, obj: Any) -> Segments:
    """The segments of a JSON pointer. `-` is the index past a list's end.

    The object is needed to tell an index from a key.
    """
    if not re.fullmatch(r"(/([^~/]|~[01])*+)*", pointer):
        raise InputError(
            f'"{pointer}" is not a JSON pointer. Write one such as /spec/replicas, '
            "with ~1 for a slash in a key and ~0 for a tilde."
        )
    segments: list[str | int] = []
    for token in pointer.split("/")[1:]:
        segment: str | int = token.replace("~1", "/").replace("~0", "~")
        if isinstance(obj, list) and re.fullmatch(r"-|-?[0-9]{1,18}", token):
            index = len(obj) if token == "-" else int(token)
            segment = index + len(obj) if -len(obj) <= index < 0 else index
        segments.append(segment)
        obj = value_at(obj, (segment,))
    return tuple(segments)


def _format_segment(segment: str | int) -> str:
    if isinstance(segment, int):
        return f"[{segment}]"
    if re.fullmatch(r"[^\W\d][\w-]*", segment):
        return f".{segment}"
    return "['" + re.sub(r"['\\]", r"\\\g<0>", segment) + "']"
