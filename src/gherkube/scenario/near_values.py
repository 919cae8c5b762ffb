"""Finds where a check of fields holds only to the letter, from what it read and the value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gherkube.checks.keys import key_bytes
from gherkube.checks.matching import same_value
from gherkube.checks.paths import FieldPath, selected_by
from gherkube.checks.reads import PartialRead, PathRead, ReadingCheck
from gherkube.checks.regex import is_found
from gherkube.checks.segments import ABSENT, Segments, format_path, value_at
from gherkube.errors import InputError
from gherkube.kube.objects import Object
from gherkube.scenario.near_misses import NEAR_MISS
from gherkube.schemas.schema import Schema
from gherkube.schemas.validation import validate
from gherkube.schemas.written import Written

Warnings = Iterator[tuple[str, str]]
"""Codes and messages. A message has no value of the object, which may be a Secret."""


def object_warnings(check: object, obj: Object) -> Warnings:
    """Warn of a check that has passed for an object."""
    if not isinstance(check, ReadingCheck):
        return
    if obj["kind"] == "Secret":
        if isinstance(check.read, PathRead) and check.read.relation == "is searched by":
            yield from _encoded_match(check.read, obj)
        elif isinstance(check.read, PartialRead) and "stringData" in check.read.partial:
            obj = {**obj, "stringData": {key: _text(obj, key) for key in obj.get("data") or ()}}
    yield from _value_warnings(check, obj)


def decoded_warnings(check: object, value: Any) -> Warnings:
    """Warn of a check that has passed for decoded JSON or YAML, which has no schema."""
    if not isinstance(check, ReadingCheck):
        return
    yield from _value_warnings(check, value)
    if isinstance(check.read, PathRead) and check.is_negative and check.read.path.plain is None:
        with suppress(InputError):
            walk = validate(check.read, "value", Schema(), Written(), value, is_negative=True)
            if walk.doubts.keys() - walk.fitting:
                yield NEAR_MISS, f"The filter in {check.read.path} compares with another type."


def _value_warnings(check: ReadingCheck, value: Any) -> Warnings:
    read = check.read
    if isinstance(read, PartialRead) and read.is_denied and _nearly_has(value, read.partial, ()):
        doubt = "It matches apart from letter case, white space at an end, or other list items."
        yield NEAR_MISS, f"{doubt} To rule out one item, use CEL or a filter."
    if not isinstance(read, PathRead):
        return
    if (actual := read.path.get(value)) is ABSENT:
        if near := _near_key(read.path, value):
            yield NEAR_MISS, f"{read.path} is absent, but {near}."
    elif read.relation == "equals" and actual != read.value and _is_like(read.value, actual):
        yield NEAR_MISS, f"{read.path} differs only in letter case, line breaks or padding."
    elif _is_about_each(read) and (count := _items_left_out(read.path, value)):
        doubt = f"{read.path} leaves out {count} of the selected items, which lack the field."
        yield "items-left-out", f"{doubt} To check each item, use CEL's `all`."


def _encoded_match(read: PathRead, secret: Object) -> Warnings:
    at = read.path.locate(secret)[0][0]
    if at[0] == "data" and not is_found(re.compile(read.value), _text(secret, str(at[-1]))):
        doubt = f"This matches only the base64 of {read.path}."
        yield "encoded-value", f'{doubt} Write `key "…", decoded as text, matches "…"`.'


def _text(secret: Object, key: str) -> str:
    return (key_bytes(secret, key) or b"").decode(errors="replace")


def _is_like(expected: Any, actual: Any) -> bool:
    are_texts = isinstance(expected, str) and isinstance(actual, str)
    return are_texts and _plain(expected) == _plain(actual)


def _plain(text: str) -> str:
    return text.replace("\\n", "\n").strip().casefold()  # a step's \n is no line break


def _nearly_has(actual: Any, expected: Any, path: Segments) -> bool:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(_nearly_has(actual.get(k), v, (*path, k)) for k, v in expected.items())
    if isinstance(expected, list) and isinstance(actual, list) and expected:
        return len(expected) <= len(actual) and all(
            any(_nearly_has(item, wanted, (*path, 0)) for item in actual) for wanted in expected
        )
    return same_value(expected, actual, path) or _is_like(expected, actual)


def _near_key(path: FieldPath, value: Any) -> str | None:
    hits, (key, *below) = path.reach(value)
    for _, parent in () if below else hits:
        if isinstance(parent, dict) and any(_is_like(key, own) for own in parent):
            return "its key is there in another letter case"
    keys = path.plain or ()
    if keys[:1] == ("data",) and value_at(value, ("binaryData", *keys[1:])) is not ABSENT:
        return f"{format_path(('binaryData', *keys[1:]))} is there"
    return None


def _is_about_each(read: PathRead) -> bool:
    """False if one hit is enough, or if the expected list shows how many there are."""
    is_listed = read.relation == "equals" and isinstance(read.value, list)
    return read.relation != "contains" and not is_listed


def _items_left_out(path: FieldPath, value: Any) -> int:
    """Count the list items that a wildcard or filter selects, and that lack the keys after it."""
    if ".." in path.text:
        return 0
    selected = [at for at, _ in selected_by(path, value) if at and isinstance(at[-1], int)]
    return max(0, len(selected) - len(path.locate(value)))
