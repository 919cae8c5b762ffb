"""Finds in the audit log who removed a field or an object, which managedFields do not record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from gherkube.kube.audit import Request
from gherkube.report.entries import ObjectChange
from gherkube.scenario.state import ScenarioState

_WRITE_VERBS = ("create", "update", "patch", "delete")


def with_authors(state: ScenarioState, changes: list[ObjectChange]) -> list[ObjectChange]:
    """Return the changes, with every possible author added to those that name no manager."""
    writes: dict[str, list[Request]] = {}
    for request in state.systems.requests(partial=True) if state.systems.has_audit_log else ():
        if request.verb in _WRITE_VERBS and request.status < 300 and not request.is_dry_run:
            for subject in _subjects(state, request):
                writes.setdefault(subject, []).append(request)
    attributed = list(changes)
    for subject, requests in writes.items():
        positions = [n for n, change in enumerate(changes) if change.subject == subject]
        candidates = candidate_writes([changes[n] for n in positions], requests)
        for position, found in zip(positions, candidates, strict=True):
            if authors := dict.fromkeys(_author(state, write) for write in found):
                attributed[position] = replace(changes[position], managers=[" or ".join(authors)])
    return attributed


def candidate_writes(
    changes: Sequence[ObjectChange], writes: Sequence[Request]
) -> Iterator[list[Request]]:
    """Yield, for each change of one object, the writes that can have made it.

    A change that names a manager gets none. The audit log does not say which version a write
    made, so such changes are matched with their writes first, which rules those writes out.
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
        verbs = _possible_verbs(change)
        yield [
            write
            for number, write in enumerate(writes[start:] if verbs else [], start)
            if number not in taken
            and write.verb in verbs
            and datetime.fromisoformat(write.received).timestamp() <= change.time
        ]


def _possible_verbs(change: ObjectChange) -> tuple[str, ...]:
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
        if request.user in state.systems.accounts(monitor.name):
            return f'system "{monitor.name}"'
    return _manager(request) or request.impersonated or request.user


def _manager(request: Request) -> str | None:
    return next(iter(parse_qs(urlsplit(request.uri).query).get("fieldManager", [])), None)
