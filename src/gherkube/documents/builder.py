"""Builds values from a parser's events, without recursion and within limits."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from gherkube.documents import scalars
from gherkube.documents.variables import Variables, expand_text, sole_name
from gherkube.errors import InputError, Location

MAX_DEPTH = 128
MAX_VALUES = 1_000_000
MAX_ALIASED_VALUES = 250_000
# A long string counts as several values, so that aliases cannot multiply it without bound.
_CHARACTERS_PER_VALUE = 256

TOO_DEEP = f"The nesting is deeper than the limit of {MAX_DEPTH} levels."

Lines = dict[str | int, tuple[int, "Lines | None"]]
"""For each key or index: its line in the text, and the lines of its children."""

OnDuplicate = Callable[[str, Location], None]
"""Is told each key that a map repeats, and where. The last value then wins."""


@dataclass(frozen=True)
class Document:
    """One YAML or JSON document, with the line of each of its fields."""

    value: Any
    at: Location
    lines: Lines | None = field(default=None, repr=False, compare=False)

    def locate(self, segments: Iterable[str | int]) -> Location:
        """Where a field is written, or else its nearest parent."""
        line, lines = self.at.line, self.lines
        for segment in segments:
            if not lines or segment not in lines:
                break
            line, lines = lines[segment]
        return Location(self.at.file, line)


@dataclass(slots=True)
class _Node:
    """A value under construction, with the size and height that count towards the limits."""

    value: Any
    line: int
    lines: Lines | None = None
    anchor: str | None = None
    size: int = 1
    height: int = 0
    key: _Node | None = None
    """In an open map: the key that awaits its value."""


_MERGE = object()


class Builder:
    """Collects documents from a parser's events.

    Its errors have no location; `line` says where the last event was.
    """

    def __init__(
        self,
        at: Location,
        variables: Variables | None,
        keep_unknown: bool,
        on_duplicate: OnDuplicate | None = None,
    ) -> None:
        self.documents: list[Document] = []
        self.line = at.line or 1
        self._file = at.file
        self._variables = variables
        self._keep_unknown = keep_unknown
        self._on_duplicate = on_duplicate
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        self._values = 0
        self._aliased = 0

    def open(self, empty: dict[str, Any] | list[Any], anchor: str | None = None) -> None:
        if len(self._open) >= MAX_DEPTH:
            raise InputError(TOO_DEEP)
        if anchor:
            self._anchors.pop(anchor, None)
        self._open.append(_Node(empty, self.line, {}, anchor, height=1))

    def close(self) -> None:
        self._add(self._open.pop())

    def scalar(
        self, text: str, *, plain: bool, tag: str | None = None, anchor: str | None = None
    ) -> None:
        is_key = self._awaits_key()
        value: Any = text
        if self._variables is not None and "${" in text:
            name = sole_name(text) if plain and not tag and not is_key else None
            if name is not None and name in self._variables:
                value = copy.deepcopy(self._variables[name])
            else:
                value = expand_text(text, self._variables, keep_unknown=self._keep_unknown)
        elif is_key and plain and text == "<<":
            value = _MERGE
        elif tag or plain:
            value = scalars.resolve_tagged(text, tag) if tag else scalars.resolve(text)
            if not is_key and not isinstance(value, str):
                value = scalars.as_value(value)
        self._add(_Node(value, self.line, None, anchor, 1 + len(text) // _CHARACTERS_PER_VALUE))

    def alias(self, anchor: str) -> None:
        node = self._anchors.get(anchor)
        if node is None:
            raise InputError(
                "This alias names no anchor that ends before it. "
                "Text that begins with * needs quotes."
            )
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise InputError(
                f"Aliases expand to more than the limit of {MAX_ALIASED_VALUES:,} values."
            )
        if len(self._open) + node.height > MAX_DEPTH:
            raise InputError(TOO_DEEP)
        value = "<<" if node.value is _MERGE else copy.deepcopy(node.value)
        self._add(_Node(value, self.line, node.lines, None, node.size, node.height))

    def _awaits_key(self) -> bool:
        parent = self._open[-1] if self._open else None
        return parent is not None and parent.key is None and isinstance(parent.value, dict)

    def _add(self, node: _Node) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise InputError(f"There are more than the limit of {MAX_VALUES:,} values. Split it.")
        if not self._open:
            self._anchors.clear()
            if node.value is not None:
                at = Location(self._file, node.line)
                self.documents.append(Document(node.value, at, node.lines))
            return
        if node.anchor:
            self._anchors[node.anchor] = node
        parent = self._open[-1]
        assert parent.lines is not None
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, list):
            parent.lines[len(parent.value)] = (node.line, node.lines)
            parent.value.append(node.value)
        elif parent.key is None:
            parent.key = self._as_key(node, parent)
        else:
            key, parent.key = parent.key, None
            if key.value is _MERGE:
                _merge(node.value, parent)
            else:
                parent.lines[key.value] = (key.line, node.lines)
                parent.value[key.value] = node.value

    def _as_key(self, node: _Node, parent: _Node) -> _Node:
        if isinstance(node.value, dict | list):
            self.line = node.line
            raise InputError(
                "A map or list stands where a key belongs. "
                "If this is a template ({{ ... }}), render it first or add quotes."
            )
        if node.value is _MERGE:
            return node
        if not isinstance(node.value, str):
            node = _Node(scalars.as_key(node.value), node.line)
        # Merged keys have no line, and may be overridden.
        if parent.lines and node.value in parent.lines:
            if self._on_duplicate is None:
                raise InputError(
                    f'The key "{node.value}" is a duplicate of the one on line '
                    f"{parent.lines[node.value][0]}. Remove one, or separate documents with ---."
                )
            self._on_duplicate(node.value, Location(self._file, node.line))
        return node


def _merge(value: Any, parent: _Node) -> None:
    """As in kubectl, `<<` overrides the keys above it, and its first map wins."""
    for source in reversed(value) if isinstance(value, list) else [value]:
        if not isinstance(source, dict):
            raise InputError("The merge key << needs a map or a list of maps.")
        parent.value.update(source)
