"""Rewrites the generated part of reference/python.md from the code. `make docs` runs it."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gherkube
from gherkube.checks import conditions, decoded, fields

PAGE = Path(__file__).parent / "reference" / "python.md"
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->\n"
_TYPE_ALIASES = {
    "ABSENT": "Stands for a field that is not there, as `expected` or `actual` of a `Mismatch`.",
    "Check": "`Callable[[Object], list[Mismatch]]`. It holds when it returns no mismatch.",
    "Object": "`dict[str, Any]`: a Kubernetes object, as JSON has it.",
    "Quantifier": '`"the only"`, `"every"` or `"some"`.',
    "Seen": "A function from an object to the `(Segments, value)` pairs that a report shows.",
    "Segments": "A path as a tuple of keys and indexes.",
}


def page() -> str:
    """Return the page as it should be."""
    written = PAGE.read_text().partition(MARKER)[0]
    return written + MARKER + "".join(f"\n{block}\n" for block in _blocks())


def _blocks() -> Iterator[str]:
    yield from ["## `Scenario`", _prose(gherkube.Scenario)]
    for topic in reversed(gherkube.Scenario.__mro__[1:-1]):
        if members := list(_members(topic)):
            yield from [f"### {_prose(topic).rstrip('.')}", *members]
    names = {name: getattr(gherkube, name) for name in gherkube.__all__ if name != "Scenario"}
    classes = {n: v for n, v in names.items() if n not in _TYPE_ALIASES and inspect.isclass(v)}
    errors = {n: v for n, v in classes.items() if issubclass(v, Exception)}
    yield "## Types"
    for name, cls in classes.items():
        if name not in errors:
            yield from [f"### `{name}`", _prose(cls), *_fields(cls), *_members(cls)]
    yield from ["### Aliases", _table("Name", _TYPE_ALIASES)]
    yield from ["## Errors", _table("Error", {name: _prose(cls) for name, cls in errors.items()})]
    yield "## Functions"
    yield from (_entry(name, value) for name, value in names.items() if inspect.isfunction(value))
    for module in (fields, conditions, decoded):
        yield f"### `{module.__name__}`"
        yield from (_entry(name, getattr(module, name)) for name in module.__all__)


def _members(cls: type) -> Iterator[str]:
    """Describe the members that have a docstring; the others are not public."""
    for name, member in vars(cls).items():
        if not name.startswith("_"):
            if isinstance(member, property) and member.fget and member.__doc__:
                type_ = inspect.signature(member.fget).return_annotation
                yield f"**`{name}: {type_}`**  \n{_prose(member)}"
            elif inspect.isroutine(member) and member.__doc__:
                yield _entry(name, getattr(cls, name))


def _fields(cls: type) -> Iterator[str]:
    annotations = inspect.get_annotations(cls)
    if public := [f"`{n}: {type_}`" for n, type_ in annotations.items() if n[0] != "_"]:
        yield f"Fields: {', '.join(public)}."


def _entry(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=_Unquoted(each.annotation))
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    returned = _Unquoted(signature.return_annotation)
    shown = signature.replace(parameters=parameters, return_annotation=returned)
    return f"**`{name}{shown}`**  \n{_prose(function)}".rstrip()


def _prose(documented: object) -> str:
    text, _, example = inspect.cleandoc(documented.__doc__ or "").partition("\n\nExample:\n")
    code = f"\n\n```python\n{textwrap.dedent(example)}\n```" if example else ""
    return re.sub(r"\s+", " ", text) + code


def _table(heading: str, rows: dict[str, str]) -> str:
    lines = (f"| `{name}` | {meaning} |" for name, meaning in rows.items())
    return "\n".join([f"| {heading} | Means |", "|---|---|", *lines])


class _Unquoted(str):
    """An annotation that a signature prints as it was written."""

    __repr__ = str.__str__


if __name__ == "__main__":
    PAGE.write_text(page())
