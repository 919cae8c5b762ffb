"""Turns a scenario's Kubernetes Events into timeline entries."""

from collections.abc import Container, Iterable, Iterator
from datetime import datetime

from gherkube.diagnostics.actors import Actors, component_of
from gherkube.kube.discovery import EVENTS
from gherkube.kube.objects import Object
from gherkube.report.entries import ObjectChange, TimelineEntry
from gherkube.scenario.events import describe_event, is_recent, time_of
from gherkube.scenario.state import ScenarioState


def event_entries(
    state: ScenarioState, began: float, uids: Container[str], ordered: Iterable[ObjectChange]
) -> list[TimelineEntry]:
    """Return the Events in the scenario's namespaces or about these uids, oldest first.

    An Event's timestamp is truncated to the second. `ordered` has better times for the Events
    that `object_changes` has sorted between two versions of their object.
    """
    times: dict[tuple[str, ...], list[float]] = {}
    for change in ordered:
        times.setdefault((change.subject, *change.lines), []).append(change.time)
    entries, actors = [], Actors(state)
    for event in _recent_events(state, uids):
        about = event.get("involvedObject", {})
        subject = f'{about.get("kind", "")} "{about.get("name", "")}"'
        if known := times.get((subject, state.run.masker.text(describe_event(event)))):
            when = known.pop(0) + 0.0001
        else:
            when = max(datetime.fromisoformat(time_of(event)).timestamp(), began)
        entries.append(_entry(event, subject, when, actors.of_component(component_of(event))))
    return sorted(entries, key=lambda entry: entry.time)


def _recent_events(state: ScenarioState, uids: Container[str]) -> Iterator[Object]:
    own = state.namespace
    # Events about cluster-scoped objects are kept in "default".
    for namespace in {own.name, *(query.namespace or "default" for query in state.lookup.watched)}:
        listing = state.run.session.api.list(EVENTS, namespace)
        for event in listing.items:
            is_relevant = own.id in namespace or event.get("involvedObject", {}).get("uid") in uids
            if is_relevant and is_recent(own, event, listing.resource_version):
                yield event


def _entry(event: Object, subject: str, when: float, reporter: str) -> TimelineEntry:
    count = f" ({event['count']} times)" if (event.get("count") or 1) > 1 else ""
    return TimelineEntry(
        "warning" if event.get("type") == "Warning" else "event",
        when,
        reporter,
        f"{subject} {event.get('reason', '')}: {event.get('message', '')}{count}",
    )
