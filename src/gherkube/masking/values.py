"""Words what a step saw for the reports: masked, the deciding fields first, and whole."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gherkube.checks.paths import Hit
from gherkube.checks.seen import Values
from gherkube.checks.segments import ABSENT, Segments, format_path
from gherkube.kube.objects import Object, title_of
from gherkube.masking.masker import Masker, is_credential_name

MAX_NOTE_LENGTH = 20_000
MAX_NOTES = 50
MAX_OBJECTS = 5

_FIRST = ("type", "name", "status", "reason", "message")
_ONE_LINE = 80


def describe_values(masker: Masker, obj: Object, values: Values) -> str:
    """Describe fields of an object: one on the object's line, several on a line each."""
    masker.learn(obj)
    lines: list[str] = []
    length = 0
    for name, path, value in values:
        if length > MAX_NOTE_LENGTH:  # `within_limits` cuts it here, and says so
            break
        lines += (own := list(_lines(name, masker.value(obj.get("kind", ""), path, value))))
        length += sum(map(len, own))
    if len(values) > 1:
        return "\n  ".join([f"{title_of(obj)}:", *lines])
    return f"{title_of(obj)} " + ("\n".join(lines) or "exists")


def describe_object(masker: Masker, obj: Object) -> str:
    """Describe an object for a check that does not say what it reads: its status, or content."""
    own = [key for key in obj if key not in ("apiVersion", "kind", "metadata")]
    keys = ["status"] if obj.get("status") else own
    return describe_values(masker, obj, [(f".{key}", (key,), obj[key]) for key in keys])


def describe_each(objects: Sequence[Object], describe: Callable[[Object], str]) -> list[str]:
    """Describe the first few of a selection, and count the rest."""
    more = len(objects) - MAX_OBJECTS
    return [*map(describe, objects[:MAX_OBJECTS]), *[f"and {more} more objects"] * (more > 0)]


def describe_variable(masker: Masker, name: str, value: Any) -> str:
    """Show a variable's value. One with a secret in it is masked whole, and so are its keys."""
    if is_credential_name(name):
        return "not shown, since its name suggests a credential"
    if not isinstance(value, dict | list):
        text = value if isinstance(value, str) else _json(value)
        shown = masker.variable(name, text)
        return _cut(_json(value if shown == text else shown))
    texts = (each if isinstance(each, str) else _json(each) for _, each in _leaves(value, ()))
    if any(masker.variable(name, text) != text for text in texts):
        return _cut(masker.mask_of(_json(value)))
    return _cut(masker.text(_json(value)))


def within_limits(masker: Masker, notes: Sequence[str]) -> list[str]:
    """Keep a step's notes small. They are masked first, since a cut could split a value."""
    kept = [_cut(masker.text(n)) if len(n) > MAX_NOTE_LENGTH else n for n in notes[:MAX_NOTES]]
    return kept + [f"and {len(notes) - MAX_NOTES} more"] * (len(notes) > MAX_NOTES)


def _cut(text: str) -> str:
    if len(text) <= MAX_NOTE_LENGTH:
        return text
    return f"{text[:MAX_NOTE_LENGTH]}… (cut after {MAX_NOTE_LENGTH:,} characters)"


def _lines(name: str, value: Any) -> Iterator[str]:
    text = "absent" if value is ABSENT else _json(value)
    if len(text) <= _ONE_LINE or not isinstance(value, dict | list):
        yield f"{name}: {text}"
        return
    yield f"{name}:"
    for path, leaf in _leaves(value, ()):
        yield f"  {format_path(path).removeprefix('.')}: {_json(leaf)}"


def _leaves(value: Any, path: Segments) -> Iterator[Hit]:
    if value and isinstance(value, dict):
        for key in [*(k for k in _FIRST if k in value), *(k for k in value if k not in _FIRST)]:
            yield from _leaves(value[key], (*path, key))
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, index))
    else:
        yield path, value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)
