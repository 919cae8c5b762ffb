"""Finds what made a check hold, by trying it on each version of its objects since the When."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import pytest

from gherkube.checks.segments import with_value
from gherkube.errors import InputError
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import Kind
from gherkube.kube.feed import Entry
from gherkube.kube.journal import Journal
from gherkube.kube.objects import (
    Object,
    is_terminating,
    name_of,
    namespace_of,
    resource_version_of,
    uid_of,
)
from gherkube.kube.polling import poll
from gherkube.kube.view import Query, View
from gherkube.scenario.step import Expectation
from gherkube.scenario.written_fields import WrittenField

_CATCH_UP_SECONDS = 2.0
_IDENTITY = ("name", "namespace", "uid", "resourceVersion")

_Objects = dict[tuple[str | None, str], Object]


class Origin(IntEnum):
    """Why a check held. Of a step's several checks, the highest decides."""

    EARLIER = auto()
    """It held before the When, and ever since."""
    OWN_WRITE = auto()
    """The scenario's own write or deletion made it hold."""
    OWN_INPUT = auto()
    """Likewise, and it needs something that the scenario put into a custom resource."""
    OTHER = auto()
    """A system or the cluster made it hold, or the cause cannot be told."""


@dataclass(frozen=True)
class OwnWrites:
    """What the scenario had written and deleted when a step ended."""

    fields: Sequence[WrittenField]
    created: Collection[str]
    """By uid."""
    deleted: Collection[Ref]

    def made(self, kind: Kind, entry: Entry) -> bool:
        """Whether a write of the scenario made this version."""
        is_created = entry.type == "ADDED" and uid_of(entry.obj) in self.created
        return is_created or bool(self.sent(kind, entry))

    def sent(self, kind: Kind, entry: Entry) -> list[WrittenField]:
        """Return the fields that the scenario sent, if its write made this version."""
        version = Ref.of(kind, entry.obj).key, entry.resource_version
        return [f for f in self.fields if (f.ref.key, resource_version_of(f.stored)) == version]


class _Untold(Exception):
    """The history, or the check's result on it, is not known."""


def origin_of(
    expectation: Expectation, start: int, when: int, own: OwnWrites, is_existence: bool
) -> Origin:
    """Say why an expectation held. The scenario began at `start`, and its When at `when`.

    `is_existence` tells `exists` from a negative check: both hold on an object without fields.
    """
    try:
        return _Replay(expectation, start, when, own, is_existence).origin()
    except _Untold:
        return Origin.OTHER


def has_only_own_writes(journal: Journal, query: Query, when: int, own: OwnWrites) -> bool:
    """Whether it is known that only the scenario wrote these objects since the When."""
    try:
        entries = _history(View(journal, query), journal.start)
    except (_Untold, ApiError):
        return False
    return all(own.made(query.kind, e) for e in entries if e.resource_version > when)


class _Replay:
    """Takes a check from the When to the versions on which it passed."""

    def __init__(
        self, expectation: Expectation, start: int, when: int, own: OwnWrites, is_existence: bool
    ) -> None:
        self._views, self._find_problems = expectation
        if not self._views:
            raise _Untold
        self._own = own
        self._is_existence = is_existence
        self._objects: dict[View, _Objects] = {}
        self._later: list[tuple[View, Entry]] = []
        for view in self._views:
            if view.resource_version < when:  # its kind has resourceVersions of its own
                raise _Untold
            entries = _history(view, start)
            self._objects[view] = _objects_at(when, view, entries)
            self._later += [(view, entry) for entry in entries if entry.resource_version > when]
        self._later.sort(key=lambda pair: pair[1].resource_version)

    def origin(self) -> Origin:
        origin, problems = Origin.EARLIER, self._problems()
        for view, entry in self._later:
            previous = self._objects[view].get(_key(entry.obj))
            _apply(self._objects[view], entry)
            before, problems = problems, self._problems()
            if problems == before:
                continue
            if not self._is_own(view, entry, previous):
                return Origin.OTHER
            if not problems:
                origin = self._origin_of_own(view, entry, previous)
        return Origin.OTHER if problems else origin

    def _is_own(self, view: View, entry: Entry, previous: Object | None) -> bool:
        if entry.type != "DELETED":
            return self._own.made(view.query.kind, entry)
        # What was terminating has gone since somebody took a finalizer off.
        ref = Ref.of(view.query.kind, entry.obj)
        is_deleted = any(ref.key == deleted.key for deleted in self._own.deleted)
        return is_deleted and previous is not None and not is_terminating(previous)

    def _origin_of_own(self, view: View, entry: Entry, previous: Object | None) -> Origin:
        if entry.type == "DELETED":
            return Origin.OWN_WRITE
        metadata = {key: value for key, value in entry.obj["metadata"].items() if key in _IDENTITY}
        bare = {key: entry.obj[key] for key in ("apiVersion", "kind")} | {"metadata": metadata}
        as_sent = previous or bare
        for field in self._own.sent(view.query.kind, entry):
            try:
                as_sent = with_value(as_sent, field.path, field.value)
            except InputError as error:
                raise _Untold from error
        if self._problems_with(view, as_sent):
            return Origin.OTHER  # a default, or a mutating webhook
        if view.query.kind.is_built_in:
            return Origin.OWN_WRITE
        is_positive = self._is_existence or self._problems_with(view, bare)
        return Origin.OWN_INPUT if is_positive else Origin.OWN_WRITE

    def _problems_with(self, view: View, obj: Object) -> list[str]:
        return self._problems({view: self._objects[view] | {_key(obj): obj}})

    def _problems(self, instead: dict[View, _Objects] | None = None) -> list[str]:
        with contextlib.ExitStack() as stack:
            for view, objects in (self._objects | (instead or {})).items():
                stack.enter_context(view.showing(objects.values()))
            try:
                return self._find_problems()
            except (Exception, pytest.fail.Exception) as error:  # a suite's check may raise any
                raise _Untold from error


def _history(view: View, start: int) -> list[Entry]:
    """Return the versions of the view's objects from the scenario's start to where it stands."""
    query, entries = view.query, list[Entry]()
    unselected = Query(query.kind, query.namespace, query.name)  # labels can change

    def is_complete() -> bool:
        arrived = view.feed.after(start)
        entries[:] = [
            entry
            for entry in arrived
            if entry.resource_version <= view.resource_version and unselected.matches(entry.obj)
        ]
        objects: _Objects = {}
        for entry in entries:
            _apply(objects, entry)
        replayed = {resource_version_of(obj) for obj in objects.values() if query.matches(obj)}
        shown = {version for version in map(resource_version_of, view.objects) if version > start}
        return view.feed.is_steady and replayed == shown

    feed = view.feed
    if not (feed.is_served and poll(is_complete, _CATCH_UP_SECONDS)) or feed.lost_until > start:
        raise _Untold
    return entries


def _objects_at(version: int, view: View, entries: Sequence[Entry]) -> _Objects:
    """Return the view's objects as they were at a resourceVersion."""
    first = {_key(entry.obj): entry for entry in reversed(entries)}
    if any(e.type != "ADDED" and e.resource_version > version for e in first.values()):
        raise _Untold  # an object that is older than the scenario, of which no version is kept
    objects = {_key(obj): obj for obj in view.objects if _key(obj) not in first}
    for entry in entries:
        if entry.resource_version <= version:
            _apply(objects, entry)
    return objects


def _apply(objects: _Objects, entry: Entry) -> None:
    if entry.type == "DELETED":
        objects.pop(_key(entry.obj), None)
    else:
        objects[_key(entry.obj)] = entry.obj


def _key(obj: Object) -> tuple[str | None, str]:
    return namespace_of(obj), name_of(obj)
