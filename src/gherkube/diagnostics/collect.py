"""Gathers the evidence of a failure, before clean-up destroys it."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from gherkube.clusters.base import is_simulated
from gherkube.diagnostics.attribution import with_authors
from gherkube.diagnostics.changes import changes_of
from gherkube.documents.yaml import dump
from gherkube.errors import GherkubeError
from gherkube.kube.client import ApiError, Unreachable
from gherkube.kube.discovery import EVENTS, PODS, SECRETS
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query
from gherkube.rbac.permissions import Permission
from gherkube.report.record import Evidence, TimelineEntry
from gherkube.scenario.events import describe_event, is_recent, time_of
from gherkube.scenario.state import ScenarioState

_VERSIONS = ("created", "changed", "deleted")
_MOST_CHANGES = 200
_MOST_SIGHTINGS = 100
_MOST_OBJECTS = 40
_MOST_CHARACTERS = 50_000
_LONGEST_LINE = 2000
_ISO_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_KLOG_TIME = re.compile(r"[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d+)")
_EPOCH_TIME = re.compile(r'"ts": ?(\d{10}(?:\.\d+)?)[,}]')
_SCENARIO_NAMESPACE = re.compile(r"\bgherkube-([a-z][a-z0-9]{7})\b(?!-)")


def gather(state: ScenarioState, began: float) -> Evidence:
    """Never raises, since the failure itself matters more. The caller masks the text."""
    scene = _Scene(state, began)
    for what, take in [
        ("objects", scene.take_objects),
        ("changes", scene.take_changes),
        ("events", scene.take_events),
        ("denials", scene.take_denials),
        ("logs", scene.take_logs),
    ]:
        try:
            take()
        except (GherkubeError, OSError) as error:
            scene.evidence.gaps.append(f"The {what} could not be read: {error}")
            if isinstance(error, Unreachable):
                break
    return scene.evidence


def simulated_pods(state: ScenarioState) -> list[str]:
    """Those that the scenario has now, in its namespace or in one that is named after it."""
    if "real-pods" in state.run.cluster.capabilities:
        return []
    with contextlib.suppress(GherkubeError):
        pods = state.run.session.api.client.request(
            "GET", PODS.path(None, None), patience=0
        ).json()["items"]
        return [
            f"{name_of(pod)} ({', '.join(c['image'] for c in pod['spec']['containers'])})"
            for pod in pods
            if is_simulated(pod) and state.namespace.id in f"{namespace_of(pod)}/{name_of(pod)}"
        ]
    return []


def log_time(line: str, now: float) -> float | None:
    """The time that a log line gives itself: RFC 3339 and its kin, klog's, or zap's seconds."""
    if found := _EPOCH_TIME.search(line):
        return float(found[1])
    if found := _KLOG_TIME.match(line):
        written = f"{time.gmtime(now).tm_year}-{found[1]}-{found[2]}T{found[3]}"
    elif found := _ISO_TIME.search(line):
        written = found[0].replace("/", "-")
    else:
        return None
    try:
        moment = datetime.fromisoformat(written)
        # Without a zone it is UTC in a container, but may be local time in a host process.
        readings = [moment] if moment.tzinfo else [moment.replace(tzinfo=UTC), moment]
        return min((each.timestamp() for each in readings), key=lambda t: abs(t - now))
    except (ValueError, OverflowError):
        return None


class _Scene:
    def __init__(self, state: ScenarioState, began: float) -> None:
        self._state = state
        self._began = began
        self._objects: dict[str, Object] = {}
        self._event_times: dict[tuple[str, ...], list[float]] = {}
        self.evidence = Evidence(state.namespace.name)

    def take_objects(self) -> None:
        state, masker = self._state, self._state.run.masker
        # A system may log a Secret that it came with or made itself, which no step has named.
        for installed in state.systems.objects:
            masker.learn(installed)
        for namespace in state.namespaces:
            with contextlib.suppress(ApiError):
                for secret in state.run.session.api.list(SECRETS, namespace).items:
                    masker.learn(secret)
        for query in dict.fromkeys(
            [*state.steps.current.queries, *state.lookup.watched, self._own_pods]
        ):
            listing = state.run.session.api.list(query.kind, query.namespace, name=query.name)
            self._objects |= {uid_of(obj): obj for obj in listing.items if query.matches(obj)}
        for obj in self._objects.values():
            masker.learn(obj)
        for obj in list(self._objects.values())[:_MOST_OBJECTS]:
            text = dump(masker.value(obj["kind"], (), _without_field_sets(obj)))
            if len(text) > _MOST_CHARACTERS:
                text = text[:_MOST_CHARACTERS] + "\n# cut here\n"
            title = title_of(obj)
            if title in self.evidence.objects or namespace_of(obj) not in (
                None,
                state.namespace.name,
            ):
                title += f' in namespace "{namespace_of(obj)}"'
            self.evidence.objects[title] = text
        self._note_cut(len(self._objects) - _MOST_OBJECTS, "more objects")

    def take_changes(self) -> None:
        changes = with_authors(self._state, changes_of(self._state, self._state.lookup.watched))
        for event in (change for change in changes if change.what not in _VERSIONS):
            self._event_times.setdefault((event.subject, *event.lines), []).append(event.time)
        changes = [change for change in changes if change.what in _VERSIONS]
        self.evidence.changes = changes[-_MOST_CHANGES:]
        self._note_cut(len(changes) - _MOST_CHANGES, "earlier changes")

    def take_events(self) -> None:
        state, found = self._state, []
        # Events about cluster-scoped objects are kept in "default".
        namespaces = {
            state.namespace.name,
            *(q.namespace or "default" for q in state.lookup.watched),
        }
        for namespace in namespaces:
            listing = state.run.session.api.list(EVENTS, namespace)
            found += [
                self._event(event)
                for event in listing.items
                if is_recent(state.namespace, event, listing.resource_version)
                and (
                    state.namespace.id in namespace
                    or event.get("involvedObject", {}).get("uid") in self._objects
                )
            ]
        self._add(sorted(found, key=lambda sighting: sighting.time), "events")

    def take_denials(self) -> None:
        state, found = self._state, []
        for name in state.systems.names if state.systems.has_audit_log else ():
            for request in state.systems.requests(name):
                if request.denied and not self._is_anothers(request.uri):
                    what = Permission(request.verb, request.group, request.resource)
                    who = request.impersonated or request.user
                    when = datetime.fromisoformat(request.received).timestamp()
                    text = f"Denied: {what} as {who} ({request.uri.partition('?')[0]})"
                    found.append(TimelineEntry("denial", when, name, text))
        self._add(found, "denials")

    def take_logs(self) -> None:
        for name in self._state.systems.names:
            # Masked first: a value of several lines is only found whole.
            log = self._state.systems[name].log.read()
            lines = self._state.run.masker.text(log[-2_000_000:]).splitlines()
            self._add(list(self._log_lines(name, lines)), f'lines of the log of "{name}"')

    @property
    def _own_pods(self) -> Query:
        return Query(PODS, self._state.namespace.name)

    def _log_lines(self, system: str, lines: list[str]) -> Iterator[TimelineEntry]:
        now, when, is_anothers = time.time(), 0.0, False
        for line in lines:
            if stamp := log_time(line, now):  # a line without one goes with the line before
                when, is_anothers = stamp, self._is_anothers(line)
            began = int(self._began) if when.is_integer() else self._began
            if line.strip() and not is_anothers and not 0 < when < began:
                yield TimelineEntry(
                    "log", when and max(when, self._began), system, line[:_LONGEST_LINE]
                )

    def _is_anothers(self, text: str) -> bool:
        return self._state.namespace.id not in text and bool(_SCENARIO_NAMESPACE.search(text))

    def _event(self, event: Object) -> TimelineEntry:
        about = event.get("involvedObject", {})
        subject = f'{about.get("kind", "")} "{about.get("name", "")}"'
        when = datetime.fromisoformat(time_of(event)).timestamp()
        # Its own time is cut to the second; the timeline has placed it between two versions.
        placed = self._event_times.get(
            (subject, self._state.run.masker.text(describe_event(event)))
        )
        when = placed.pop(0) + 0.0001 if placed else max(when, self._began)
        times = f" ({event['count']} times)" if (event.get("count") or 1) > 1 else ""
        return TimelineEntry(
            "warning" if event.get("type") == "Warning" else "event",
            when,
            event.get("reportingComponent") or event.get("source", {}).get("component", ""),
            f"{subject} {event.get('reason', '')}: {event.get('message', '')}{times}",
        )

    def _add(self, sightings: list[TimelineEntry], what: str) -> None:
        self.evidence.sightings += sightings[-_MOST_SIGHTINGS:]
        self._note_cut(len(sightings) - _MOST_SIGHTINGS, f"earlier {what}")

    def _note_cut(self, count: int, what: str) -> None:
        if count > 0:
            self.evidence.gaps.append(f"{count} {what} are left out.")


def _without_field_sets(obj: Object) -> Object:
    """Keeps who wrote and when; the sets of fields would double the length."""
    metadata = dict(obj["metadata"])
    if entries := metadata.pop("managedFields", None):
        metadata["managedFields"] = [
            {key: value for key, value in entry.items() if not key.startswith("fields")}
            for entry in entries
        ]
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **obj, "metadata": metadata}
