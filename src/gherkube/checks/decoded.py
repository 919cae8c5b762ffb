"""Checks of a key's decoded value, for `Scenario.expect_decoded`."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from gherkube.checks.conditions import require_text
from gherkube.checks.decoding import Decoded, Formats, Undecodable
from gherkube.checks.fields import field_matches
from gherkube.checks.keys import key_bytes, key_is
from gherkube.checks.matching import match
from gherkube.checks.mismatch import UNSET, Check, Mismatch, type_of
from gherkube.checks.paths import FieldPath
from gherkube.checks.quantities import is_quantity_path
from gherkube.checks.reads import PartialRead, PathRead, ReadingCheck, reading
from gherkube.checks.segments import ABSENT, format_path
from gherkube.errors import InputError
from gherkube.kube.objects import Object

__all__ = [
    "text_contains",
    "text_does_not_contain",
    "text_is",
    "text_matches",
    "value_does_not_match",
    "value_matches",
]

ValueCheck = Callable[[Any], list[Mismatch]]


@dataclass(frozen=True)
class TextCheck:
    """A check that is given the text, even of JSON or YAML."""

    holds: Callable[[str], bool]
    expected: str
    relation: str = ""
    is_absence: bool = False

    def __call__(self, text: str) -> list[Mismatch]:
        return [] if self.holds(text) else [Mismatch((), "", self.expected, text, self.relation)]


def text_is(text: str) -> ValueCheck:
    """Check that the decoded text is exactly this."""
    return TextCheck(lambda found: found == text, text)


def text_contains(fragment: str) -> ValueCheck:
    """Check that the decoded text has this in it."""
    require_text(fragment, "fragment")
    return TextCheck(lambda found: fragment in found, fragment, "something containing")


def text_does_not_contain(fragment: str) -> ValueCheck:
    """Check that the value can be decoded, and that the text does not have this in it."""
    require_text(fragment, "fragment")
    relation = "nothing containing"
    return TextCheck(lambda found: fragment not in found, fragment, relation, is_absence=True)


def text_matches(regex: str) -> ValueCheck:
    """Check that a regular expression, in Python's syntax, matches anywhere in the decoded text."""
    check = field_matches(FieldPath(".text"), regex)
    return TextCheck(lambda found: not check({"text": found}), regex, "a match of")


def value_matches(partial: Any, *, exactly: bool = False) -> ValueCheck:
    """Check that the JSON or YAML has all that a partial map or list has, as `matches:` does."""
    require_partial(partial)

    def check(value: Any) -> list[Mismatch]:
        found = match(partial, value, exactly=exactly)
        # These paths have only the keys of `partial`, so they may be shown for a Secret too.
        return [replace(each, label=format_path(each.path)) for each in found]

    return reading(check, PartialRead(partial))


def value_does_not_match(partial: Any) -> ValueCheck:
    """Check that `value_matches` fails, and not just because a value has another type."""
    require_partial(partial)

    def check(value: Any) -> list[Mismatch]:
        if not (found := match(partial, value)):
            return [Mismatch((), "", partial, relation="no match of")]
        found = [each for each in found if each.actual is not UNSET]
        if not found or not all(map(_is_of_type, found)):
            return []
        first, label = found[0], format_path(found[0].path)
        return [replace(first, problem=_types_differ(first), relation="anything but", label=label)]

    return reading(check, PartialRead(partial, is_denied=True))


def _is_of_type(mismatch: Mismatch) -> bool:
    types = {type_of(mismatch.expected), type_of(mismatch.actual)} - {None, "null"}
    return len(types) == 2 and not is_quantity_path(mismatch.path)


def _types_differ(mismatch: Mismatch) -> str:
    return f"the type is {type_of(mismatch.actual)}, not {type_of(mismatch.expected)}"


def _dead_end(check: ValueCheck, value: Any) -> list[Mismatch]:
    """Refuse a path that could never find anything. For an object, its schema does that."""
    if not (isinstance(check, ReadingCheck) and isinstance(check.read, PathRead)):
        return []
    hits, rest = check.read.path.reach(value)
    fitting = (list,) if rest and isinstance(rest[0], int) else (list, dict)
    if not rest or any(parent is None or isinstance(parent, fitting) for _, parent in hits):
        return []
    segments, parent = hits[0]
    problem = f"{format_path(segments)} is a {type_of(parent)}, so the path can find nothing"
    return [Mismatch(segments, problem, label=check.read.path.text)]


def require_partial(partial: Any) -> None:
    if not (partial and isinstance(partial, dict | list)):
        raise InputError("The expectation must be a map or a list, and not an empty one.")


def decoded_key(
    key: str, formats: Formats, check: ValueCheck, learn: Callable[[str], None] | None
) -> Check:
    """Check a key's decoded value. One that is missing or cannot be decoded fails any check.

    With `learn`, a Secret's mismatches show nothing of the value, and it is told what to mask.
    """
    path, title = ("data", key), f'key "{key}", decoded as {formats}'

    @functools.lru_cache(maxsize=1)
    def decode(data: bytes, is_hidden: bool) -> Decoded:
        decoded = formats.decode(data)
        if is_hidden and learn:
            for text in {decoded.text, *_scalars(decoded.value)}:
                learn(text)
        return decoded

    def on_object(obj: Object) -> list[Mismatch]:
        if (data := key_bytes(obj, key)) is None:
            return [replace(each, expected=UNSET) for each in key_is(key, "")(obj)]
        is_hidden = learn is not None and obj["kind"] == "Secret"
        try:
            decoded = decode(data, is_hidden)
        except Undecodable as error:
            detail = f": {error.detail}" if error.detail and not is_hidden else ""
            return [Mismatch(path, f"{error}{detail}", label=title)]
        found = check(decoded.text if isinstance(check, TextCheck) else decoded.value)
        if isinstance(found, bool):  # which `Scenario.expect` refuses
            return found
        located = []
        for each in found or _dead_end(check, decoded.value):
            if is_hidden and learn:
                for text in _scalars(each.expected):
                    learn(text)
            shown = _hidden(each) if is_hidden else each
            inner = shown.label or format_path(shown.path)
            label = title if inner == "." else f"{title}, field {inner}"
            located.append(replace(shown, path=path, label=label))
        return located

    return on_object


def _hidden(mismatch: Mismatch) -> Mismatch:
    """Leave out the path and the problem, which name keys. Bytes are masked as a whole."""
    expected, actual = mismatch.expected, mismatch.actual
    types = (type_of(actual), type_of(expected))
    problem = ""
    if None not in types and types[0] != types[1] and mismatch.relation != "something containing":
        problem = _types_differ(mismatch)
    elif expected is UNSET and actual is UNSET:
        problem = "the check does not hold, and --show-secrets tells why"
    return replace(
        mismatch, path=(), problem=problem, expected=_as_bytes(expected), actual=_as_bytes(actual)
    )


def _as_bytes(value: Any) -> Any:
    if value is UNSET or value is ABSENT:
        return value
    text = value if isinstance(value, str) else json.dumps(value, default=repr)
    return text.encode(errors="replace")


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif type_of(value) in ("string", "number"):
        yield str(value)
