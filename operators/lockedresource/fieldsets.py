"""The `fieldsV1` tree of a managedFields entry, as a set of members."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from operators.runtime import Object

Member = tuple[str, ...]
"""A path in the tree's own spelling, such as `("f:data", "f:mode")`."""
Keys = tuple[str, ...]
"""A path of plain map keys."""


def members_of(entries: Iterable[Object]) -> set[Member]:
    return {member for entry in entries for member in _walk((), entry.get("fieldsV1") or {})}


def tree_of(members: set[Member]) -> Object:
    tree: Object = {}
    for member in sorted(members, key=len, reverse=True):
        node = tree
        for step in member:
            node = node.setdefault(step, {})
        if node:
            node["."] = {}
    return tree


def within(members: set[Member], keys: Keys) -> set[Member]:
    """The members at or below a path."""
    prefix = tuple(f"f:{key}" for key in keys)
    return {member for member in members if member[: len(prefix)] == prefix}


def unit_of(keys: Keys, owned: set[Member]) -> Keys:
    """What must be released for a path: an owned ancestor without children is atomic."""
    for depth in range(len(keys) - 1, 0, -1):
        if [len(member) for member in within(owned, keys[:depth])] == [depth]:
            return keys[:depth]
    return keys


def _walk(prefix: Member, node: Object) -> Iterator[Member]:
    if prefix and (not node or "." in node):
        yield prefix
    for step, child in node.items():
        if step != ".":
            yield from _walk((*prefix, step), child)
