"""What an edit did besides setting values: removals and order. Others may add beside it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.checks.matching import match, same_value
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.segments import ABSENT, Segments, value_at

_ITEM_KEYS = ("uid", "mountPath", "name", "containerPort")
_SHARED = ("labels", "annotations", "finalizers", "ownerReferences")
_BOOKKEEPING = ("metadata", "managedFields")


@dataclass(frozen=True)
class RemovedKey:
    """A key that must stay away; or, if the server gave it a default, not get its old value."""

    old: Any
    has_default: bool

    def mismatches(self, actual: Any, path: Segments) -> list[Mismatch]:
        if self.has_default:
            is_back = same_value(self.old, actual, path)
            return [Mismatch(path, "the removed value is back", actual=actual)] if is_back else []
        return [] if actual in (ABSENT, None) else [Mismatch(path, "", ABSENT, actual)]


@dataclass(frozen=True)
class RemovedItem:
    """A list item, of which no more may be found than the edit left."""

    item: Any
    left: int

    def mismatches(self, actual: Any, path: Segments) -> list[Mismatch]:
        found = _places(self.item, actual, path)
        if len(found) <= self.left:
            return []
        at = found[-1]
        return [Mismatch((*path, at), "the removed item is back", actual=actual[at])]


@dataclass(frozen=True)
class AddedItem:
    """A finalizer or an owner, whatever becomes of the others."""

    item: Any

    def mismatches(self, actual: Any, path: Segments) -> list[Mismatch]:
        lack = Mismatch(path, "", self.item, actual, "to hold")
        return [] if _places(self.item, actual, path) else [lack]


@dataclass(frozen=True)
class NewOrder:
    """The order of list items, for as many of them as are there."""

    items: list[Any]

    def mismatches(self, actual: Any, path: Segments) -> list[Mismatch]:
        present = [item for item in self.items if _places(item, actual, path)]
        if not present or _is_kept(present, actual, path):
            return []
        return [Mismatch(path, "the order differs", present, actual)]


@dataclass(frozen=True)
class Emptied:
    """A map that must hold nothing but the server's defaults."""

    defaults: dict[str, Any]

    def mismatches(self, actual: Any, path: Segments) -> list[Mismatch]:
        if actual in (ABSENT, None) or same_value(self.defaults, actual, path):
            return []
        return [Mismatch(path, "the emptied map was refilled", self.defaults, actual)]


Effect = RemovedKey | RemovedItem | AddedItem | NewOrder | Emptied


def is_shared(path: Segments) -> bool:
    """Whether it is a map or list of the metadata in which each controller keeps its entries."""
    return len(path) > 1 and path[-2] == "metadata" and path[-1] in _SHARED


def losses(written: Any, actual: Any, path: Segments) -> list[Mismatch]:
    """Say what a value lacks of one that was written: keys, list items, or their order."""
    if _is_kept(written, actual, path):
        return []
    return match(written, actual, path=path) or [
        Mismatch(path, "the order differs", written, actual)
    ]


def effects(
    before: Any, sent: Any, stored: Any, path: Segments = ()
) -> Iterator[tuple[Segments, Effect]]:
    """Find what a write removed or reordered. `sent` is the whole value as the writer meant it."""
    if before == sent or path == _BOOKKEEPING:
        return
    if isinstance(sent, list) and is_shared(path):
        added = (item for item in _identities(sent, path) if not _places(item, before, path))
        yield from ((path, AddedItem(item)) for item in added)
    if sent in (ABSENT, None) or stored in (ABSENT, None):
        sent = stored  # the server fills in defaults, and omits zeros
        if before in (ABSENT, None) or before == stored:
            return
        if not (before and isinstance(before, dict | list)):
            yield path, RemovedKey(before, has_default=stored not in (ABSENT, None))
    if isinstance(before, dict):
        for key in {**before, **(sent if isinstance(sent, dict) else {})}:
            old, new, now = (value_at(each, (key,)) for each in (before, sent, stored))
            yield from effects(old, new, now, (*path, key))
    elif isinstance(before, list):
        yield from _list_effects(before, _items(sent), _items(stored), path)


def without_overridden(value: Any) -> Any:
    """Leave out each entry of an `env` that a later one of its name overrides."""
    if isinstance(value, list):
        return list(map(without_overridden, value))
    if not isinstance(value, dict):
        return value
    found = {k: v if k == "managedFields" else without_overridden(v) for k, v in value.items()}
    names = [value_at(item, ("name",)) for item in _items(found.get("env"))]
    if names and all(isinstance(name, str) for name in names):
        last = {name: index for index, name in enumerate(names)}
        found["env"] = [found["env"][index] for index in sorted(last.values())]
    return found


def relocated(path: Segments, origin: Any, other: Any) -> Segments:
    """Return where a field of `origin` is in another version, whose list items may have moved."""
    found: Segments = ()
    for segment in path:
        moved = segment
        if isinstance(segment, int) and isinstance(origin, list) and isinstance(other, list):
            moved = _index_in(other, origin, segment, found)
        origin, other = value_at(origin, (segment,)), value_at(other, (moved,))
        found = (*found, moved)
    return found


def _list_effects(
    before: list[Any], sent: list[Any], stored: list[Any], path: Segments
) -> Iterator[tuple[Segments, Effect]]:
    key = _key_of(before, path)
    identities = _identities(before, path)
    for index, item in enumerate(identities):
        places = _places(item, sent, path)
        # Without a key, an item that was sent without its defaults is known only as stored.
        left = len(places) if key else max(len(places), len(_places(item, stored, path)))
        if left < len(_places(item, before, path)):
            yield path, RemovedItem(item, left)
        if key and places:
            at = _index_in(stored, sent, places[0], path)
            now = value_at(stored, (at,))
            yield from effects(before[index], sent[places[0]], now, (*path, at))
        elif not key and not left and len(before) == len(sent) == len(stored):
            is_another = bool(_places(sent[index], before, path)) and not _is_kept(
                sent[index], before[index], path
            )
            if not is_another:
                yield from effects(before[index], sent[index], stored[index], (*path, index))
    remaining = [
        item for item in _identities(sent, path, key) if len(_places(item, before, path)) == 1
    ]
    if len(remaining) > 1 and not _is_kept(remaining, before, path):
        yield path, NewOrder(remaining)


def _is_kept(written: Any, actual: Any, path: Segments) -> bool:
    if isinstance(written, dict) and isinstance(actual, dict):
        return all(_is_kept(v, actual.get(k, ABSENT), (*path, k)) for k, v in written.items())
    if isinstance(written, list) and (is_shared(path) or path == ("status", "conditions")):
        is_refilled = not written and not is_shared(path) and bool(_items(actual))
        return not is_refilled and all(_places(item, actual, path) for item in written)
    if written and isinstance(written, list) and isinstance(actual, list):
        rest = enumerate(actual)  # shared, so that each item is sought after the one before
        return all(any(_is_kept(item, a, (*path, at)) for at, a in rest) for item in written)
    return not match(written, actual, path=path)


def _places(item: Any, items: Any, path: Segments) -> list[int]:
    return [at for at, each in enumerate(_items(items)) if _is_kept(item, each, (*path, at))]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _key_of(items: list[Any], path: Segments) -> str | None:
    """The field that tells a list's items apart, if one does."""
    for key in ("type",) if path[-1:] == ("conditions",) else _ITEM_KEYS:
        values = [value_at(item, (key,)) for item in items]
        if all(isinstance(v, str | int) for v in values) and len(set(values)) == len(items) > 0:
            return key
    return None


def _identities(items: list[Any], path: Segments, key: str | None = None) -> list[Any]:
    """Each item, cut down to its key if it has one."""
    key = key or _key_of(items, path)
    return [
        {key: item[key]} if key and value_at(item, (key,)) is not ABSENT else item for item in items
    ]


def _index_in(other: list[Any], origin: list[Any], index: int, path: Segments) -> int:
    """Where an item is in another version of its list; past the end if it has gone."""
    if not 0 <= index < len(origin):
        return index
    places = _places(_identities(origin, path)[index], other, path)
    if index in places:
        return index
    if _key_of(origin, path):
        return places[0] if places else len(other)
    return places[0] if places and len(other) != len(origin) else index
