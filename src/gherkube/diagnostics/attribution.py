"""Finds in the audit log who made each change.

managedFields give only the name that a client chose, and none for a removal or a deletion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from gherkube.diagnostics.actors import Actors
from gherkube.kube.audit import Request
from gherkube.report.entries import ObjectChange
from gherkube.scenario.state import ScenarioState


def with_authors(state: ScenarioState, changes: list[ObjectChange]) -> list[ObjectChange]:
    """Return the changes, with each possible author in place of the field managers."""
    actors = Actors(state)
    writes: dict[tuple[str, str | None], list[Request]] = {}
    for write in actors.writes:
        for kind in _kinds(state, write):
            writes.setdefault((kind, write.name), []).append(write)
    positions: dict[str, list[int]] = {}
    for position, change in enumerate(changes):
        positions.setdefault(change.subject, []).append(position)
    attributed = list(changes)
    for subject, places in positions.items():
        kind, name = subject.removesuffix('"').split(' "', 1)
        own, named = [changes[n] for n in places], writes.get((kind, name), [])
        # The log has no name for an object that was created with generateName.
        unnamed = [write for write in writes.get((kind, None), []) if write.status == 201]
        for place, change, found in zip(places, own, candidate_writes(own, named), strict=True):
            authors = [_either(actors, found)] if found else []
            for manager in change.managers:
                found = writes_by(manager, change, own, named)
                if not found and change.what == "created":
                    found = writes_by(manager, change, [], unnamed)
                status_of = kind if _part_changed(change) == "status" else None
                authors.append(_either(actors, found) or actors.of_manager(manager, status_of))
            attributed[place] = replace(change, managers=list(dict.fromkeys(authors)))
    return attributed


def writes_by(
    manager: str, change: ObjectChange, changes: Sequence[ObjectChange], writes: Sequence[Request]
) -> list[Request]:
    """Return the writes that can have made one of an object's changes under a manager's name.

    Several may use one name, as Kubernetes' controllers and any two kubebuilder projects do.
    """
    part = _part_changed(change)
    own = [write for write in writes if write.manager == manager and write.verb != "delete"]
    alike = [write for write in own if _part_written(write) == part]
    versions = [c for c in changes if manager in c.managers and _part_changed(c) == part]
    if len(alike) == len(versions) and versions:  # none of them left the object as it was
        alike = [alike[versions.index(change)]]
    elif not alike and part != "all":  # a kind may have its status in the main resource
        alike = own
    return [write for write in alike if _came_before(write, change)]


def candidate_writes(
    changes: Sequence[ObjectChange], writes: Sequence[Request]
) -> Iterator[list[Request]]:
    """Yield, for each change of one object, the writes that can have made it.

    A change that names a manager gets none. The audit log does not say which version a write
    made, so such changes are matched with their writes first, which rules those writes out.
    """
    matched: dict[int, int] = {}
    start = 0
    for index, change in enumerate(changes):
        own = next((n for n in range(start, len(writes)) if _fits(writes[n], change)), None)
        if own is not None:
            start = own + 1
            if change.managers:
                matched[index] = own
    taken, start = set(matched.values()), 0
    for index, change in enumerate(changes):
        start = matched.get(index, start - 1) + 1
        later = enumerate([] if change.managers else writes[start:], start)
        yield [write for number, write in later if number not in taken and _fits(write, change)]


def _fits(write: Request, change: ObjectChange) -> bool:
    if change.managers:
        return write.manager in change.managers and write.verb != "delete"
    return write.verb in _possible_verbs(change) and _came_before(write, change)


def _came_before(write: Request, change: ObjectChange) -> bool:
    return datetime.fromisoformat(write.received).timestamp() <= change.time


def _possible_verbs(change: ObjectChange) -> tuple[str, ...]:
    if change.what == "deleted" or any(".deletionTimestamp: " in line for line in change.lines):
        return ("delete",)
    return ("update", "patch") if change.what == "changed" and change.lines else ()


def _part_changed(change: ObjectChange) -> str:
    if change.what == "created":
        return "all"
    return "status" if any(line[2:].startswith(".status") for line in change.lines) else "rest"


def _part_written(write: Request) -> str:
    if write.status == 201 and "/" not in write.resource:
        return "all"
    return "status" if write.resource.endswith("/status") else "rest"


def _either(actors: Actors, writes: Sequence[Request]) -> str:
    return " or ".join(dict.fromkeys(map(actors.of_write, writes)))


def _kinds(state: ScenarioState, request: Request) -> set[str]:
    """The name of the kind that a request is about, if the scenario has looked there."""
    return {
        query.kind.name
        for query in state.lookup.watched
        if (query.kind.group, query.kind.plural) == (request.group, request.resource.split("/")[0])
        and query.namespace in (None, request.namespace)
    }
