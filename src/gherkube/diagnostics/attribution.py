"""Finds in the audit log who made each change.

managedFields give only the name that a client chose, and none for a removal or a deletion.
"""

from collections.abc import Iterable, Iterator, Sequence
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
    # The log has no name for an object that was created with generateName.
    unnamed = {
        kind: _first_of_each_writer(w for w in each if _part_written(w) == "all")
        for (kind, name), each in writes.items()
        if name is None
    }
    attributed = list(changes)
    for subject, places in positions.items():
        kind, name = subject.removesuffix('"').split(' "', 1)
        own, named = [changes[n] for n in places], writes.get((kind, name), [])
        candidates = candidate_writes(own, named), writes_by_manager(own, named)
        for place, change, nameless, by_manager in zip(places, own, *candidates, strict=True):
            authors = [_either(actors, nameless)] if nameless else []
            for manager in change.managers:
                found = by_manager[manager]
                if not found and change.what == "created":
                    found = [w for w in unnamed.get(kind, []) if w.manager == manager]
                    found = [write for write in found if _came_before(write, change)]
                status_of = kind if _part_changed(change) == "status" else None
                authors.append(_either(actors, found) or actors.of_manager(manager, status_of))
            attributed[place] = replace(change, managers=list(dict.fromkeys(authors)))
    return attributed


def writes_by_manager(
    changes: Sequence[ObjectChange], writes: Sequence[Request]
) -> list[dict[str, list[Request]]]:
    """Return, for each change of one object and each of its managers, the possible writes.

    Several may use one name, as Kubernetes' controllers and any two kubebuilder projects do.
    """
    versions: dict[tuple[str, str], list[int]] = {}
    for index, change in enumerate(changes):
        for manager in change.managers:
            versions.setdefault((manager, _part_changed(change)), []).append(index)
    found: list[dict[str, list[Request]]] = [{} for _ in changes]
    for (manager, part), indexes in versions.items():
        own = [write for write in writes if write.manager == manager and write.verb != "delete"]
        alike = [write for write in own if _part_written(write) == part]
        # A kind may have its status in the main resource.
        writers = _first_of_each_writer(alike if alike or part == "all" else own)
        for number, index in enumerate(indexes):
            # With as many writes as versions, none of them left the object as it was.
            possible = [alike[number]] if len(alike) == len(indexes) else writers
            found[index][manager] = [w for w in possible if _came_before(w, changes[index])]
    return found


def _first_of_each_writer(writes: Iterable[Request]) -> list[Request]:
    """Later ones would name nobody else, and a hot loop makes thousands."""
    first: dict[object, Request] = {}
    for write in writes:
        first.setdefault((write.user, write.impersonated, write.user_agent, write.manager), write)
    return list(first.values())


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
        numbers = range(start, len(writes)) if change.managers or _possible_verbs(change) else ()
        own = next((n for n in numbers if _fits(writes[n], change)), None)
        if own is not None:
            start = own + 1
            if change.managers:
                matched[index] = own
    taken, start = set(matched.values()), 0
    for index, change in enumerate(changes):
        start = matched.get(index, start - 1) + 1
        is_open = not change.managers and _possible_verbs(change)
        later = enumerate(writes[start:] if is_open else [], start)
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
