"""Walks a schema and an object together, and refuses a field that the kind cannot have."""

from __future__ import annotations

import difflib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from gherkube.checks.mismatch import Mismatch, type_of
from gherkube.checks.segments import ABSENT, Segments, format_path, value_at
from gherkube.errors import InputError, suggest
from gherkube.schemas.schema import Pattern, Schema

_MOST_FIELDS = 15


@dataclass
class Walk:
    """One comparison of what a check reads with a kind, and what it has found so far."""

    kind: str
    is_negative: bool
    was_written: Callable[[Pattern, bool], bool]
    """Whether the scenario wrote an unknown field. Also told if the kind has the name elsewhere."""
    advises: bool = True
    """Whether an error is worth a search of the schema for the nearest field."""
    doubts: dict[Pattern, Mismatch] = field(default_factory=dict)
    """Where the object's own types do not fit. Unlike the schema, those may yet change."""
    fitting: set[Pattern] = field(default_factory=set)
    """Where some comparison does fit them, as in `x == 80 || x == '80'`."""
    zeros: dict[Pattern, Any] = field(default_factory=dict)
    """Where the check compares with a zero that may have been omitted."""
    warnings: list[tuple[str, str]] = field(default_factory=list)
    """Codes and messages, for comparisons that may be right by chance."""


@dataclass(frozen=True)
class Field:
    """A place in objects of a kind: its schema, and the values that one object has there."""

    walk: Walk
    schema: Schema
    values: tuple[Any, ...] = ()
    path: Pattern = ()
    parent: Field | None = None
    label: str = ""
    """Names a computed value, which has no path."""

    @property
    def name(self) -> str:
        return self.label or shown(self.path)

    @property
    def segments(self) -> Segments:
        return tuple(0 if step is None else step for step in self.path)

    @property
    def own_types(self) -> frozenset[str]:
        return frozenset(str(type_of(value)) for value in self.values if value is not None)

    @property
    def types(self) -> frozenset[str]:
        """By the schema, or else by the object. Empty if neither says."""
        return self.schema.types or self.own_types

    def can_be(self, *types: str) -> bool:
        return not self.types or not self.types.isdisjoint(types)

    def refuse(self, problem: str) -> None:
        """Raise InputError if the schema gives this field's type; else record a doubt."""
        text = f"is {a_or_b(self.types)}, {problem}"
        if self.schema.types:
            raise InputError(f"In {a(self.walk.kind)}, {self.name} {text}")
        self.doubt(f"in this object it {text}")

    def doubt(self, problem: str) -> None:
        self.walk.doubts[self.path] = Mismatch(self.segments, problem, label=self.name)

    def key(self, key: str, *, allow_write_only: bool = False) -> Field:
        """The field with this key."""
        path = (*self.path, key)
        if self.walk.kind == "Secret" and path == ("stringData",) and not allow_write_only:
            raise InputError(
                "A Secret's .stringData is write-only: the server never returns it. Write "
                '`key "…" is "…"`, or put stringData under `matches:` or `does not match:`.'
            )
        found = self._at(key, self.schema.field(key) or Schema())
        if found.values:
            return found
        if not self.can_be("map"):
            self.refuse(f'so it has no field "{key}".{self._advice_for_key(key)}')
        elif self.schema.field(key) is None:
            elsewhere = self._elsewhere(key) if self.walk.advises else path
            if not self.walk.was_written(path, elsewhere is not None):
                advice = self._nearest(key, elsewhere)
                kind = a(self.walk.kind).replace("a", "A", 1)
                raise InputError(f"{kind} has no field {shown(path)}.{advice}")
        return found

    def index(self, index: int | None) -> Field:
        """An item of this list. None is any."""
        if not self.can_be("list"):
            advice = f" For a key, write ['{index}']." if self.can_be("map") else ""
            self.refuse(f"not a list.{advice if index is not None else ''}")
        if index is not None:
            return self._at(index, self.schema.item)
        items = (item for value in self.values if isinstance(value, list) for item in value)
        return Field(self.walk, self.schema.item, tuple(items), (*self.path, None), self)

    def children(self) -> list[Field]:
        """All that a wildcard or a filter can select here."""
        if not self.can_be("list", "map"):
            self.refuse("so a wildcard or filter selects nothing in it.")
        if self.types == {"list"}:
            return [self.index(None)]
        found = [self._at(key, schema) for key, schema in self.schema.children() if key]
        if self.schema.entry or self.schema.is_open or not found:
            values = (v for each in self.values if isinstance(each, dict) for v in each.values())
            schema = self.schema.entry or Schema()
            found.append(Field(self.walk, schema, tuple(values), (*self.path, None), self))
        return found

    def computed(self, label: str, type: str | None = None) -> Field:
        """A value that is no field of the object, with an OpenAPI type if that is known."""
        return Field(self.walk, Schema({"type": type}), label=label)

    def descendants(self, key: str) -> list[Field]:
        """The fields that `..key` can select."""
        below = [(at, s) for at, s in self.schema.descendants() if "managedFields" not in at]
        anything = replace(self, schema=Schema(), values=(), path=(*self.path, None, key))
        declared = [
            replace(anything, schema=schema, path=(*self.path, *at))
            for at, schema in below
            if at[-1:] == (key,)
        ]
        if any(schema.is_open for _, schema in below) or _has_key(self.values, key):
            return [*declared, anything]
        if declared:
            return declared
        names = {step for at, _ in below for step in at if isinstance(step, str)}
        # Any name can be a key of labels, but one this near to a field's is a slip.
        near = _very_near(key, names)
        is_possible = any(schema.entry for _, schema in below) and not near
        if is_possible or self.walk.was_written((*self.path, key), False):
            return [anything]
        raise InputError(
            f'No field of {a(self.walk.kind)} is named "{key}"'
            + (f" within {self.name}." if self.path else ".")
            + suggest(key, names)
        )

    def _at(self, step: str | int, schema: Schema) -> Field:
        values = (value_at(value, (step,)) for value in self.values)
        present = tuple(value for value in values if value is not ABSENT)
        return Field(self.walk, schema, present, (*self.path, step), self)

    def _advice_for_key(self, key: str) -> str:
        if self.can_be("list"):
            return " Pick an item with [0], [*] or a filter."
        if self.parent and self.parent.schema.entry and isinstance(self.path[-1], str):
            dotted = shown((*self.path[:-1], f"{self.path[-1]}.{key}"))
            return f" A key with dots in it is written as in {dotted}."
        return ""

    def _elsewhere(self, key: str) -> Pattern | None:
        """The nearest field of this name at another depth."""
        for at, _ in self.schema.descendants():
            if at[-1:] == (key,):
                return (*self.path, *at)
        return self.parent._elsewhere(key) if self.parent else None  # noqa: SLF001

    def _nearest(self, key: str, elsewhere: Pattern | None) -> str:
        names = sorted(self.schema.fields)
        if near := _very_near(key, names):
            return f" Did you mean {shown((*self.path, near))}?"
        if elsewhere:
            return f" Did you mean {shown(elsewhere)}?"
        more = f" and {len(names) - _MOST_FIELDS} more" if len(names) > _MOST_FIELDS else ""
        listed = f" There it has {', '.join(names[:_MOST_FIELDS]) or 'no fields'}{more}."
        return suggest(key, names) or listed


def shown(path: Pattern) -> str:
    return "".join("[*]" if step is None else format_path((step,)) for step in path) or "."


def a(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeio' else 'a'} {noun}"


def a_or_b(types: frozenset[str]) -> str:
    return " or ".join(map(a, sorted(types)))


def _very_near(key: str, names: list[str] | set[str]) -> str | None:
    by_folded = {name.casefold(): name for name in names}
    near = difflib.get_close_matches(key.casefold(), by_folded, n=1, cutoff=0.85)
    return by_folded[near[0]] if near else None


def _has_key(value: Any, key: str) -> bool:
    if isinstance(value, dict):
        return key in value or _has_key(list(value.values()), key)
    return isinstance(value, list | tuple) and any(_has_key(item, key) for item in value)
