"""Finds in the audit log who removed a field or an object; managedFields keep no trace of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from gherkube.kube.audit import Request
from gherkube.report.record import ObjectChange
from gherkube.scenario.state import ScenarioState

_WRITES = ("create", "update", "patch", "delete")


def with_authors(state: ScenarioState, changes: list[ObjectChange]) -> list[ObjectChange]:
    """The changes, with a writer for those that name none. Where two are possible, both are."""
    writes: dict[str, list[Request]] = {}
    for request in state.systems.requests(partial=True) if state.systems.has_audit_log else ():
        if request.verb in _WRITES and request.status < 300 and not request.is_dry_run:
            for subject in _subjects(state, request):
                writes.setdefault(subject, []).append(request)
    named = list(changes)
    for subject, own in writes.items():
        positions = [n for n, change in enumerate(changes) if change.subject == subject]
        for position, found in zip(
            positions, candidate_writes([changes[n] for n in positions], own), strict=True
        ):
            if authors := dict.fromkeys(_author(state, write) for write in found):
                named[position] = replace(changes[position], managers=[" or ".join(authors)])
    return named


def candidate_writes(
    changes: Sequence[ObjectChange], writes: Sequence[Request]
) -> Iterator[list[Request]]:
    """For each change of one object that names no manager, the writes that can have made it.

    The log does not say which version a write made, so each other change is matched with one first.
    """
    matched: dict[int, int] = {}
    managers, start = [_manager(write) for write in writes], 0
    for index, change in enumerate(changes):
        own = next((n for n in range(start, len(writes)) if managers[n] in change.managers), None)
        if own is not None:
            matched[index], start = own, own + 1
    taken, start = set(matched.values()), 0
    for index, change in enumerate(changes):
        start = matched.get(index, start - 1) + 1
        verbs = _verbs_behind(change)
        yield [
            write
            for number, write in enumerate(writes[start:] if verbs else [], start)
            if number not in taken
            and write.verb in verbs
            and datetime.fromisoformat(write.received).timestamp() <= change.time
        ]


def _verbs_behind(change: ObjectChange) -> tuple[str, ...]:
    if change.managers:
        return ()
    if change.what == "deleted" or any(".deletionTimestamp: " in line for line in change.lines):
        return ("delete",)
    return ("update", "patch") if change.what == "changed" and change.lines else ()


def _subjects(state: ScenarioState, request: Request) -> set[str]:
    return {
        f'{query.kind.name} "{request.name}"'
        for query in state.lookup.watched
        if (query.kind.group, query.kind.plural) == (request.group, request.resource.split("/")[0])
        and query.namespace in (None, request.namespace)
    }


def _author(state: ScenarioState, request: Request) -> str:
    for monitor in state.systems:
        if request.user in monitor.accounts:
            return f'system "{monitor.name}"'
    return _manager(request) or request.impersonated or request.user


def _manager(request: Request) -> str | None:
    return next(iter(parse_qs(urlsplit(request.uri).query).get("fieldManager", [])), None)
