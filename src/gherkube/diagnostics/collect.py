"""Collects the diagnostics of a failure, before clean-up deletes its objects."""

import heapq
from collections.abc import Iterable
from dataclasses import replace

from gherkube.diagnostics.attribution import with_authors
from gherkube.diagnostics.changes import HAD_EVENT, object_changes
from gherkube.diagnostics.events import event_entries
from gherkube.diagnostics.logs import MAX_LOG_LINES, denial_entries, log_entries
from gherkube.diagnostics.objects import current_objects, learn_secrets, masked_yaml
from gherkube.errors import GherkubeError
from gherkube.kube.client import Unreachable
from gherkube.kube.objects import Object, namespace_of, title_of, uid_of
from gherkube.report.entries import Diagnostics, ObjectChange, TimelineEntry
from gherkube.scenario.state import ScenarioState

_MAX_CHANGES = 200
_MAX_EVENTS = _MAX_DENIALS = 100
_MAX_OBJECTS = 40


def collect_diagnostics(state: ScenarioState, began: float) -> Diagnostics:
    """Collect the diagnostics, and note what cannot be read. The caller masks the text."""
    if not state.run.config.clusters:
        return _collect(state, began)
    parts = [(each.run, _collect(each, began)) for each in state.on_each_cluster]
    merged = Diagnostics(state.namespace.name)
    merged.changes = _in_order(_located(part.changes, run.cluster_name) for run, part in parts)
    for run, part in parts:
        merged.sightings += [replace(each, cluster=run.cluster_name) for each in part.sightings]
        merged.objects |= {title + run.where: text for title, text in part.objects.items()}
        merged.gaps += [f'Cluster "{run.cluster_name}": {gap}' for gap in part.gaps]
    return merged


def step_changes(state: ScenarioState) -> list[ObjectChange]:
    """Return "What happened": the changes to the objects that the running step named."""
    return _in_order(
        _located(
            with_authors(each, object_changes(each, each.queries)),
            each.run.cluster_name if each.run.config.clusters else "",
        )
        for each in state.on_each_cluster
    )


def _located(changes: list[ObjectChange], cluster: str) -> list[ObjectChange]:
    return [replace(change, cluster=cluster) for change in changes]


def _in_order(by_cluster: Iterable[list[ObjectChange]]) -> list[ObjectChange]:
    """Merge by time. Each cluster's changes stay in the order of its resourceVersions."""
    return list(heapq.merge(*by_cluster, key=lambda change: change.time))


def _collect(state: ScenarioState, began: float) -> Diagnostics:
    builder = _DiagnosticsBuilder(state, began)
    for what, add in [
        ("objects", builder.add_objects),
        ("changes", builder.add_changes),
        ("events", builder.add_events),
        ("denials", builder.add_denials),
        ("logs", builder.add_logs),
    ]:
        try:
            add()
        except (GherkubeError, OSError) as error:
            builder.diagnostics.gaps.append(f"The {what} could not be read: {error}")
            if isinstance(error, Unreachable):
                break
    return builder.diagnostics


class _DiagnosticsBuilder:
    """Adds each part to the diagnostics, up to a limit, and notes what is left out."""

    def __init__(self, state: ScenarioState, began: float) -> None:
        self._state = state
        self._began = began
        self._objects: dict[str, Object] = {}
        self._event_changes: list[ObjectChange] = []
        self.diagnostics = Diagnostics(state.namespace.name)

    def add_objects(self) -> None:
        masker, diagnostics = self._state.run.masker, self.diagnostics
        learn_secrets(self._state)
        for obj in current_objects(self._state):
            self._objects[uid_of(obj)] = obj
        for obj in self._objects.values():
            masker.learn(obj)
        for obj in list(self._objects.values())[:_MAX_OBJECTS]:
            title, namespace = title_of(obj), namespace_of(obj)
            if title in diagnostics.objects or namespace not in (None, diagnostics.namespace):
                title += f' in namespace "{namespace}"'
            diagnostics.objects[title] = masked_yaml(masker, obj)
        self._note_omitted(len(self._objects) - _MAX_OBJECTS, "more objects")

    def add_changes(self) -> None:
        state = self._state
        changes = with_authors(state, object_changes(state, state.lookup.watched))
        self._event_changes = [change for change in changes if change.what == HAD_EVENT]
        changes = [change for change in changes if change.what != HAD_EVENT]
        self.diagnostics.changes = changes[-_MAX_CHANGES:]
        self._note_omitted(len(changes) - _MAX_CHANGES, "earlier changes")

    def add_events(self) -> None:
        entries = event_entries(self._state, self._began, self._objects, self._event_changes)
        self._add_entries(entries, _MAX_EVENTS, "events")

    def add_denials(self) -> None:
        self._add_entries(list(denial_entries(self._state)), _MAX_DENIALS, "denials")

    def add_logs(self) -> None:
        here = self._state.run.cluster_name
        for name in (monitor.name for monitor in self._state.systems if monitor.cluster == here):
            entries = list(log_entries(self._state, name, self._began))
            self._add_entries(entries, MAX_LOG_LINES, f'lines of the log of "{name}"')

    def _add_entries(self, entries: list[TimelineEntry], limit: int, what: str) -> None:
        self.diagnostics.sightings += entries[-limit:]
        self._note_omitted(len(entries) - limit, f"earlier {what}")

    def _note_omitted(self, count: int, what: str) -> None:
        if count > 0:
            self.diagnostics.gaps.append(f"{count} {what} are left out.")
