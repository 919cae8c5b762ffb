"""What one run of a scenario did: who wrote what in which step, and each object's life and end."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from gherkube.chaos.fields import Fields, fields_of
from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.lifetimes import Lifetime
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import Segments
from gherkube.config.model import Ignored
from gherkube.errors import Inconclusive
from gherkube.kube.api import Ref
from gherkube.kube.discovery import Kind, is_built_in_group
from gherkube.kube.feed import Entry, Feed
from gherkube.kube.objects import (
    Object,
    is_terminating,
    name_of,
    namespace_of,
    resource_version_of,
    uid_of,
)
from gherkube.kube.polling import poll
from gherkube.proxy.faults import Change, Write
from gherkube.proxy.requests import ApiRequest
from gherkube.scenario.state import ScenarioState

_CLAIMS = "persistentvolumeclaims"  # a StatefulSet makes them, and they are the user's data
_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CATCH_UP_SECONDS = 20.0


@dataclass(frozen=True)
class Name:
    """An object as a sentence names it, which is the same in every run."""

    kind: str
    name: str | None
    """None if the server generates it."""
    namespace: str | None = None
    """None for the scenario's own, and for a kind that has none."""

    @property
    def where(self) -> str:
        return f' in namespace "{self.namespace}"' if self.namespace else ""

    def __str__(self) -> str:
        return (f'{self.kind} "{self.name}"' if self.name else f"any {self.kind}") + self.where


@dataclass(frozen=True)
class SystemWrite:
    """A write of a system, in answer to a step."""

    system: str
    step: int
    verb: str
    about: Name
    status: bool
    change: Change | None


@dataclass(frozen=True)
class Edit:
    """A write of the scenario."""

    step: int
    about: Name
    resource: str
    change: Change
    paths: frozenset[Segments] = frozenset()
    has_finalizer: bool = False
    """Whether a deletion had to wait, so that it cannot end unseen."""


@dataclass
class Snapshot:
    """The objects that a run has created, as they are now."""

    objects: dict[Name, Fields] = field(default_factory=dict)
    terminating: set[Name] = field(default_factory=set)
    lifetimes: dict[Name, Lifetime] = field(default_factory=dict)
    refs: dict[Name, Ref] = field(default_factory=dict)
    mask: Callable[[str], str] = str
    """Hides Secrets' values in a field's text, for showing it."""

    def only(self, resources: Collection[str]) -> "Snapshot":
        """Return the part about some kinds."""
        refs = {name: ref for name, ref in self.refs.items() if ref.kind.resource in resources}
        objects = {name: fields for name, fields in self.objects.items() if name in refs}
        lifetimes = {name: self.lifetimes[name] for name in refs}
        return Snapshot(objects, self.terminating & refs.keys(), lifetimes, refs, self.mask)


@dataclass
class Observation:
    """One clean run, as far as plans and oracles need it."""

    snapshot: Snapshot
    resources: set[str]
    """The kinds that the snapshot covers."""
    writes: list[SystemWrite]
    edits: list[Edit]
    watched: dict[str, set[str]]
    may_start_stale: dict[str, set[str]]
    installed_by: dict[str, int]
    """For each system behind the proxy, the index of the step that installed it."""


class Observer:
    """Reads one cluster's journal and proxies during one run of a scenario."""

    def __init__(self, state: ScenarioState, earlier_ids: Collection[str]) -> None:
        self._state, self._session = state, state.run.session
        self._journal = self._session.journal
        self._earlier_ids = earlier_ids
        self._kinds: dict[str, Kind] = {}
        for kind in self._session.api.discovery.all_kinds():
            self._kinds.setdefault(kind.resource, kind)  # the preferred version comes first
        self._ignored: list[Ignored] = [
            each for monitor in state.systems for each in monitor.system.settings.chaos.ignore
        ]

    def name(self, resource: str, namespace: str | None, name: str | None) -> Name:
        kind = self._kinds[resource]
        is_ambiguous = sum(each.name == kind.name for each in self._kinds.values()) > 1
        word = kind.resource if is_ambiguous and kind.group else kind.name
        is_own = namespace == self._state.namespace.name or not kind.namespaced
        general = self._without_id
        return Name(word, name and general(name), None if is_own else general(namespace or ""))

    def is_of_this_run(self, write: Write) -> bool:
        request = write.request
        is_served = request.resource in self._kinds
        return is_served and not self._is_left_over(request.namespace, request.name)

    def edits(self, step: int, written: dict[Ref, Object], deleted: list[Ref]) -> Iterator[Edit]:
        """Describe what a step wrote. Call `follow` for its kinds first."""
        for ref in dict.fromkeys([*deleted, *written]):
            resource = ref.kind.resource
            if resource not in self._kinds or ApiRequest("", resource).is_bookkeeping:
                continue
            about = self.name(resource, ref.namespace, ref.name)
            if ref in deleted:
                versions = (e.obj for e in self._entries(resource) if name_of(e.obj) == ref.name)
                waits = any(map(is_terminating, versions))
                if not (waits and ref in written):  # that step waits until it is gone
                    yield Edit(step, about, resource, "deletes", has_finalizer=waits)
                continue
            obj = written[ref]
            earlier = [
                entry.obj
                for entry in self._entries(resource)
                if uid_of(entry.obj) == uid_of(obj)
                and entry.resource_version < resource_version_of(obj)
            ]
            if not earlier:
                yield Edit(step, about, resource, "creates")
            elif moved := differences(without_bookkeeping(earlier[-1]), without_bookkeeping(obj)):
                yield Edit(step, about, resource, "updates", frozenset(each[0] for each in moved))

    def follow(self, resources: Collection[str]) -> set[str]:
        """Wait until the journal has these kinds' versions so far. Returns those it follows."""
        wanted = {*resources, _CLAIMS} & self._kinds.keys()
        kinds = [self._kinds[each] for each in wanted if not ApiRequest("", each).is_bookkeeping]
        feeds = {kind: self._journal.watch(kind).feed for kind in kinds if "watch" in kind.verbs}
        for kind, feed in feeds.items():
            items = self._session.api.list(
                kind, self._state.namespace.name, metadata_only=True
            ).items
            newest = max(map(resource_version_of, items), default=0)
            poll(partial(self._has_reached, feed, newest), _CATCH_UP_SECONDS, interval=0.02)
        return {kind.resource for kind in feeds}

    def _has_reached(self, feed: Feed, resource_version: int) -> bool:
        is_current = resource_version <= max(feed.resource_version, self._journal.start)
        return not feed.is_served or (feed.is_steady and is_current)

    def snapshot(self, resources: Collection[str]) -> Snapshot:
        versions: dict[Ref, list[Entry]] = {}
        for resource in resources & self._kinds.keys():
            for entry in self._entries(resource):
                ref = Ref.of(self._kinds[resource], entry.obj)
                if ref in versions or (entry.type == "ADDED" and self._matters(ref, entry.obj)):
                    versions.setdefault(ref, []).append(entry)
        names = {ref: self.name(*ref.key) for ref in versions}
        uids = {
            uid_of(entry.obj): f"<the uid of an earlier {names[ref]}>"
            for ref, entries in versions.items()
            for entry in entries
        }
        live = {ref: each[-1].obj for ref, each in versions.items() if each[-1].type != "DELETED"}
        uids |= {uid_of(obj): f"<the uid of {names[ref]}>" for ref, obj in live.items()}

        def general(text: str) -> str:
            return _UID.sub(lambda found: uids.get(found[0], found[0]), self._without_id(text))

        snapshot = Snapshot(mask=self._state.run.masker.text)
        for ref, entries in versions.items():
            name = names[ref]
            rules = [rule for rule in self._ignored if rule.covers(ref.kind.is_called, name.name)]
            if any(rule.path is None for rule in rules):
                continue
            paths = [FieldPath(rule.path) for rule in rules if rule.path]
            lifetime = Lifetime.of((entry.type, entry.obj) for entry in entries)
            for key in list(lifetime.values):
                if any(path.locate({"data": {key: ""}}) for path in paths):
                    del lifetime.values[key]
            snapshot.refs[name], snapshot.lifetimes[name] = ref, lifetime
            if obj := live.get(ref):
                snapshot.objects[name] = fields_of(obj, general, paths)
                if is_terminating(obj):
                    snapshot.terminating.add(name)
        return snapshot

    def _entries(self, resource: str) -> list[Entry]:
        feed = self._journal.watch(self._kinds[resource]).feed
        if feed.lost_until > self._journal.start:
            raise Inconclusive(f"No verdict: the history of {resource} has a gap: {feed.why_lost}.")
        return feed.after(self._journal.start)

    def _matters(self, ref: Ref, obj: Object) -> bool:
        """Leave out the systems themselves, earlier scenarios, and Kubernetes' own replicas."""
        owners = obj["metadata"].get("ownerReferences") or []
        is_replica = ref.kind.name in ("Pod", "ReplicaSet", "ControllerRevision") and any(
            is_built_in_group(owner["apiVersion"].rpartition("/")[0]) for owner in owners
        )
        is_of_system = any(
            (each["kind"], name_of(each)) == (obj["kind"], ref.name)
            and namespace_of(each) in (None, ref.namespace)
            for each in self._state.systems.objects
        )
        return not (is_replica or is_of_system or self._is_left_over(ref.namespace, ref.name))

    def _is_left_over(self, namespace: str | None, name: str | None) -> bool:
        return any(each in f"{namespace}/{name}" for each in self._earlier_ids)

    def _without_id(self, text: str) -> str:
        own = self._state.namespace
        return text.replace(own.name, "${NAMESPACE}").replace(own.id, "${ID}")
