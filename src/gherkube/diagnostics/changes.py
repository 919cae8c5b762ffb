"""Lists how a scenario's objects changed, from the versions in the journal."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.field_managers import managers_of
from gherkube.checks.segments import ABSENT, Segments, format_path
from gherkube.errors import GherkubeError
from gherkube.kube.discovery import EVENTS
from gherkube.kube.objects import Object, namespace_of, resource_version_of, title_of, uid_of
from gherkube.kube.view import Query
from gherkube.masking.masker import Masker
from gherkube.report.entries import ObjectChange
from gherkube.scenario.events import describe_event, is_about, is_recent, time_of
from gherkube.scenario.state import ScenarioState

_MAX_VERSIONS = 2000
HAD_EVENT = "had an event"


def object_changes(state: ScenarioState, queries: Iterable[Query]) -> list[ObjectChange]:
    """Return the objects' changes and Events since the scenario began, oldest first."""
    journal, masker = state.run.session.journal, state.run.masker
    by_kind: dict[Any, list[Query]] = {}
    for query in queries:
        by_kind.setdefault(query.kind, []).append(query)
    changes = []
    subjects: dict[str, Object] = {}
    for kind, wanted in by_kind.items():
        seen = (state.lookup.watched.get(query) for query in wanted)
        latest = {uid_of(obj): obj for listing in seen if listing for obj in listing.items}
        feeds = dict.fromkeys(journal.watch(kind, query.namespace).feed for query in wanted)
        entries = [entry for feed in feeds for entry in feed.after(journal.start)]
        entries = [e for e in entries if any(query.matches(e.obj) for query in wanted)]
        subjects |= latest | {uid_of(entry.obj): entry.obj for entry in entries}
        for entry in entries[-_MAX_VERSIONS:]:
            obj, before = entry.obj, latest.get(uid_of(entry.obj))
            if before and resource_version_of(before) >= entry.resource_version:
                before = None
            latest[uid_of(obj)] = obj
            what = {"ADDED": "created", "DELETED": "deleted"}.get(entry.type, "changed")
            lines = list(_diff_lines(masker, before, obj)) if before and what == "changed" else []
            managers = _managers(before, obj) if what == "created" or (before and lines) else []
            change = ObjectChange(entry.received, title_of(obj), what, managers, lines)
            changes.append((entry.resource_version, change))
    with contextlib.suppress(GherkubeError):  # the failure may be that the server is gone
        changes += _events(state, list(subjects.values()))
    ordered = [change for _, change in sorted(changes, key=lambda pair: pair[0])]
    for index, change in enumerate(ordered[1:], 1):
        if change.what == HAD_EVENT:  # its timestamp is truncated to the second
            ordered[index] = replace(change, time=max(change.time, ordered[index - 1].time))
    return ordered


def _events(state: ScenarioState, subjects: list[Object]) -> Iterator[tuple[int, ObjectChange]]:
    for namespace in {namespace_of(obj) or "default" for obj in subjects}:
        listing = state.run.session.api.list(EVENTS, namespace)
        for event in listing.items:
            about = next((obj for obj in subjects if is_about(event, obj)), None)
            if about and is_recent(state.namespace, event, listing.resource_version):
                when = datetime.fromisoformat(time_of(event)).timestamp()
                line = state.run.masker.text(describe_event(event))
                change = ObjectChange(when, title_of(about), HAD_EVENT, [], [line])
                yield resource_version_of(event), change


def _diff_lines(masker: Masker, before: Object, after: Object) -> Iterator[str]:
    masker.learn(before)
    show = masker.formatter_for(after)
    versions = [_conditions_by_type(without_bookkeeping(obj)) for obj in (before, after)]
    for path, old, new in differences(*versions):
        if path[-1] in ("lastTransitionTime", "lastUpdateTime"):
            continue
        for inner, was, now in _flatten(path, old, new):
            if now is ABSENT:
                yield f"- {format_path(inner)}: {show(inner, was)}"
            elif was is ABSENT:
                yield f"+ {format_path(inner)}: {show(inner, now)}"
            else:
                yield f"~ {format_path(inner)}: {show(inner, was)} -> {show(inner, now)}"


def _flatten(path: Segments, old: Any, new: Any) -> list[tuple[Segments, Any, Any]]:
    """Split an added or removed map into its fields, unless it is one condition."""
    whole = new if old is ABSENT else old if new is ABSENT else None
    if not (isinstance(whole, dict) and whole) or path[-2:-1] == ("conditions",):
        return [(path, old, new)]
    if old is ABSENT:
        return [leaf for key in whole for leaf in _flatten((*path, key), ABSENT, whole[key])]
    return [leaf for key in whole for leaf in _flatten((*path, key), whole[key], ABSENT)]


def _conditions_by_type(obj: Object) -> Object:
    """Turn the conditions into a map, so that a new one does not show as a new list."""
    status = obj.get("status")
    conditions = status.get("conditions") if isinstance(status, dict) else None
    if not isinstance(conditions, list):
        return obj
    if not all(isinstance(c, dict) and "type" in c for c in conditions):
        return obj
    by_type = {
        c["type"]: {k: c[k] for k in ("status", "reason", "message") if k in c} for c in conditions
    }
    return {**obj, "status": {**obj["status"], "conditions": by_type}}


def _managers(before: Object | None, after: Object) -> list[str]:
    """Return who wrote a version: the managers whose entry gained a field or a new time."""
    old = {_entry_key(entry): entry for entry in _managed_fields(before)}
    writers = set()
    for entry in _managed_fields(after):
        previous = old.get(_entry_key(entry), {})
        changed = differences(previous.get("fieldsV1", {}), entry.get("fieldsV1", {}))
        if entry.get("time") != previous.get("time") or any(was is ABSENT for _, was, _ in changed):
            writers.add(entry.get("manager", ""))
    if writers or before is None:
        return sorted(writers)
    changed = differences(without_bookkeeping(before), without_bookkeeping(after))
    paths = [path for path, _, new in changed if new is not ABSENT]
    return sorted({manager for path in paths for manager in managers_of(after, path)})


def _managed_fields(obj: Object | None) -> list[Object]:
    return (obj["metadata"].get("managedFields") or []) if obj else []


def _entry_key(entry: Object) -> tuple[Any, ...]:
    return entry.get("manager"), entry.get("operation"), entry.get("subresource")
