"""Checks of the Events that were recorded about an object since the scenario began."""

from __future__ import annotations

from collections.abc import Sequence

from gherkube.errors import InputError
from gherkube.kube.discovery import EVENTS
from gherkube.kube.objects import Object, resource_version_of
from gherkube.kube.view import Query, View
from gherkube.scenario.events import EventPattern, describe_event, is_about, is_recent
from gherkube.scenario.expect.evidence import EvidenceChecks
from gherkube.scenario.last_action import Moment
from gherkube.scenario.near_misses import NEAR_MISS, near_event, owners_event
from gherkube.scenario.target import Target

_MOST_SHOWN = 8


class EventChecks(EvidenceChecks):
    """Events."""

    def expect_events(self, target: Target, *patterns: EventPattern) -> list[Object]:
        """Wait for an Event for each pattern, in this order, and return them.

        Others may lie between them.

        Example:
            scenario.expect_events(scenario.target("Widget", "web"), EventPattern("Rendered"))
        """
        if not patterns:
            raise InputError("No event is expected, so this would prove nothing.")
        subject, log = self._event_views(target)
        found: list[Object] = []

        def find_problems() -> list[str]:
            if problems := self._lookup.identity_problems(target, subject):
                return problems
            events = self._events_about(subject, log)
            found[:] = _in_order(patterns, events)
            if len(found) == len(patterns):
                return []
            after = f" after the {patterns[len(found) - 1]}" if found else ""
            return [f"{target} has no {patterns[len(found)]}{after}. {_listing(events)}"]

        def has_one_since(moment: Moment) -> bool:
            log.update()
            events = filter(patterns[-1].matches, self._events_about(subject, log))
            return any(resource_version_of(event) > moment.resource_version for event in events)

        self._waits.expect([log, subject], find_problems)
        # Events in an etcd of their own have resourceVersions that cannot be compared.
        if resource_version_of(found[-1]) > self._state.namespace.resource_version:
            self._state.settling.warn_unless_new("event", has_one_since)
        self._step.notes.extend(map(describe_event, found))
        return found

    def expect_no_event(self, target: Target, pattern: EventPattern) -> None:
        """Check that no such Event was recorded since the scenario began. Needs evidence."""
        subject, log = self._event_views(target)

        def find_problems() -> list[str]:
            found = filter(pattern.matches, self._events_about(subject, log))
            return [f"{target} has this event: {describe_event(event)}" for event in found]

        self._waits.eventually([subject], lambda: self._lookup.identity_problems(target, subject))
        with self._with_evidence(self._subject(self._lookup.last_seen(subject)[0])):
            self._waits.throughout([log, subject], find_problems)
        events = self._events_about(subject, log)
        self.note(f"{target} had no such event. {_listing(events)}")
        if events:
            near = near_event(pattern, events, self._masker)
        else:
            start, present = self._state.namespace, log.resource_version
            recent = [event for event in log.objects if is_recent(start, event, present)]
            near = owners_event(pattern, self._lookup.last_seen(subject)[0], recent, self._masker)
        if near:
            self.warn(NEAR_MISS, near)

    def _event_views(self, target: Target) -> tuple[View, View]:
        subject = self._lookup.view(self._lookup.query(target))
        query = Query(EVENTS, subject.query.namespace or "default")
        return subject, View(self._session.journal, query)

    def _events_about(self, subject: View, log: View) -> list[Object]:
        """List the subject's events; a repeated one is listed each time that it was written."""
        objects = self._lookup.last_seen(subject)
        return [
            event
            for event in self._lookup.versions_seen(log)
            if any(is_about(event, obj) for obj in objects)
            and is_recent(self._state.namespace, event, log.resource_version)
        ]


def _in_order(patterns: Sequence[EventPattern], events: list[Object]) -> list[Object]:
    found: list[Object] = []
    for event in events:
        if len(found) < len(patterns) and patterns[len(found)].matches(event):
            found.append(event)
    return found


def _listing(events: list[Object]) -> str:
    if not events:
        return "It has had none since the scenario began."
    which = "Its events" if len(events) <= _MOST_SHOWN else f"The last of its {len(events)} events"
    return "\n  ".join([f"{which}:", *map(describe_event, events[-_MOST_SHOWN:])])
