"""Some objects as of one resourceVersion, which can be moved forward a version at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from gherkube.errors import InputError
from gherkube.kube.api import Listing, Ref
from gherkube.kube.discovery import Kind
from gherkube.kube.feed import Entry
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object, name_of, namespace_of, resource_version_of


class LabelSelector(Protocol):
    """A label selector, both as text for the server and as a test of an object."""

    @property
    def text(self) -> str: ...

    def matches(self, obj: Object) -> bool: ...


@dataclass(frozen=True)
class Query:
    """Which objects of a kind are meant."""

    kind: Kind
    namespace: str | None = None
    """None means every namespace."""
    name: str | None = None
    selector: LabelSelector | None = None
    hides: Callable[[Object], bool] | None = field(default=None, compare=False)
    """Picks the objects that count as absent."""

    @classmethod
    def of(cls, ref: Ref) -> Query:
        return cls(ref.kind, ref.namespace, ref.name)

    def matches(self, obj: Object) -> bool:
        return (
            self.name in (None, name_of(obj))
            and self.namespace in (None, namespace_of(obj))
            and (self.selector is None or self.selector.matches(obj))
            and not (self.hides and self.hides(obj))
        )


class View:
    """The objects that match a query, kept up to date from the journal."""

    def __init__(self, journal: Journal, query: Query, start: Listing | None = None) -> None:
        """Start at the present, or at a state that was seen earlier."""
        self.query = query
        self.watch = journal.watch(query.kind, query.namespace)
        self.feed = self.watch.feed
        self._api = journal.api
        self.resource_version: int
        self._objects: dict[tuple[str | None, str], Object]
        self._move_to(start or self.read_present())

    @property
    def objects(self) -> list[Object]:
        return list(self._objects.values())

    @property
    def has_gap(self) -> bool:
        """Whether versions that this view has yet to apply were lost, or never arrive."""
        return not self.feed.is_watchable or self.feed.lost_until > self.resource_version

    def has_changes(self) -> bool:
        """Whether `update` has a version to apply or a gap to cross."""
        if not self.feed.is_watchable:  # so that its readers pause between two listings
            return False
        return self.has_gap or bool(self.feed.after(self.resource_version))

    def read_present(self) -> Listing:
        """List the objects from the server, without moving the view."""
        query = self.query
        if "list" not in query.kind.verbs:
            verbs = ", ".join(query.kind.verbs)
            raise InputError(f"A {query.kind.name} cannot be checked: its only verbs are {verbs}.")
        selector = query.selector.text if query.selector else None
        found = self._api.list(query.kind, query.namespace, name=query.name, selector=selector)
        shown = [obj for obj in found.items if not (query.hides and query.hides(obj))]
        return Listing(shown, found.resource_version)

    def refresh(self) -> None:
        """Move to the server's present state, skipping the versions between."""
        self._move_to(self.read_present())

    def advance(self) -> Iterator[Entry]:
        """Apply each version that has arrived and concerns these objects. Stops at a gap."""
        entries = self.feed.after(self.resource_version)
        if self.has_gap:  # read after the entries, since a gap may open at any moment
            return
        for entry in entries:
            self.resource_version = entry.resource_version
            if entry.type != "DELETED" and self.query.matches(entry.obj):
                self._objects[_key(entry.obj)] = entry.obj
                yield entry
            elif self._objects.pop(_key(entry.obj), None):
                yield entry

    def update(self) -> None:
        """Move to the newest state that has arrived, for those who need no history."""
        for _ in self.advance():
            pass
        if self.has_gap:
            self.refresh()

    def has_reached(self, present: Listing) -> bool:
        """Whether every version up to a listing has been applied.

        The listing's own resourceVersion is not awaited: it is global, so this watch may never
        see it.
        """
        if self.resource_version >= present.resource_version > 0:
            return True
        if any(resource_version_of(obj) > self.resource_version for obj in present.items):
            return False
        if self._objects.keys() - {_key(obj) for obj in present.items}:
            return False
        if self.query.name and present.items:
            return True
        # A listing cannot show an object that came and went, so the watch must be trusted.
        return self.feed.is_steady or not present.resource_version

    @contextlib.contextmanager
    def showing(self, objects: Iterable[Object]) -> Iterator[None]:
        """Show those of some other versions that match the query, in a `with` block."""
        present = self._objects
        self._objects = {_key(obj): obj for obj in objects if self.query.matches(obj)}
        try:
            yield
        finally:
            self._objects = present

    def _move_to(self, listing: Listing) -> None:
        self._objects = {_key(obj): obj for obj in listing.items}
        self.resource_version = listing.resource_version or self.feed.resource_version


def _key(obj: Object) -> tuple[str | None, str]:
    return namespace_of(obj), name_of(obj)
