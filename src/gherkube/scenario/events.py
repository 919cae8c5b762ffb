"""The Events that were recorded about an object since the scenario began."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.errors import InputError
from gherkube.kube.discovery import EVENTS
from gherkube.kube.objects import Object, name_of, resource_version_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.context import Context
from gherkube.scenario.sightings import last_seen, versions_seen
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits

_TYPES = ("Normal", "Warning")
_MOST_SHOWN = 8


@dataclass(frozen=True)
class EventPattern:
    """What is left out matches anything."""

    reason: str | None = None
    message: str | None = None
    """A fragment."""
    type: str | None = None

    def __post_init__(self) -> None:
        if (self.reason, self.message, self.type) == (None, None, None):
            raise InputError("This would match any event. Give a reason, a message or a type.")
        if self.type not in (None, *_TYPES):
            raise InputError(f'The type of an event is Normal or Warning, not "{self.type}".')
        for what, text in (("reason", self.reason), ("message fragment", self.message)):
            if text is not None:
                require_text(text, what)

    def matches(self, event: Object) -> bool:
        return (
            self.reason in (None, event.get("reason"))
            and self.type in (None, event.get("type"))
            and (self.message is None or contains_fragment(event.get("message", ""), self.message))
        )

    def __str__(self) -> str:
        reason = self.reason and f'"{self.reason}"'
        message = self.message and f'containing "{self.message}"'
        return " ".join(filter(None, [self.type, "event", reason, message]))


class Events:
    def __init__(
        self, context: Context, waits: Waits, require_evidence: Callable[[], None]
    ) -> None:
        self._context = context
        self._waits = waits
        self._require_evidence = require_evidence

    def expect(self, target: Target, *patterns: EventPattern) -> list[Object]:
        """Wait for an event per pattern, in this order. Others may lie between them."""
        if not patterns:
            raise InputError("No event is expected, so this would prove nothing.")
        subject, log = self._views(target)
        found: list[Object] = []

        def judge() -> list[str]:
            if problem := self._subject_problem(target, subject):
                return [problem]
            events = self._about(subject, log)
            found[:] = _in_order(patterns, events)
            if len(found) == len(patterns):
                return []
            after = f" after the {patterns[len(found) - 1]}" if found else ""
            return [f"{target} has no {patterns[len(found)]}{after}. {_listing(events)}"]

        self._waits.expect([log, subject], judge)
        self._context.notes += map(describe_event, found)
        return found

    def expect_none(self, target: Target, pattern: EventPattern) -> None:
        """Needs evidence."""
        subject, log = self._views(target)

        def unknown() -> list[str]:
            return list(filter(None, [self._subject_problem(target, subject)]))

        def judge() -> list[str]:
            found = filter(pattern.matches, self._about(subject, log))
            return [f"{target} has this event: {describe_event(event)}" for event in found]

        self._waits.eventually([subject], unknown)
        self._waits.throughout([log, subject], judge)
        self._require_evidence()

    def _views(self, target: Target) -> tuple[View, View]:
        context = self._context
        subject = context.view(context.query(target))
        return subject, View(context.journal, Query(EVENTS, subject.query.namespace or "default"))

    def _subject_problem(self, target: Target, subject: View) -> str | None:
        names = sorted(map(name_of, last_seen(self._context, subject)))
        if len(names) > 1:
            return f"{target} could be any of {', '.join(names)}"
        return None if names else f"{target} has not existed in this scenario"

    def _about(self, subject: View, log: View) -> list[Object]:
        """An event that was repeated stands here once for each time that it was written."""
        objects = last_seen(self._context, subject)
        return [
            event
            for event in versions_seen(self._context, log)
            if any(is_about(event, obj) for obj in objects)
            and is_recent(self._context, event, log.resource_version)
        ]


def is_about(event: Object, obj: Object) -> bool:
    """By uid, so that the events of an earlier object of that name do not count."""
    about = event.get("involvedObject", {})
    if about.get("uid") not in (None, "", about.get("name")):  # a kubelet gives its Node's name
        return bool(about["uid"] == uid_of(obj))
    return (about.get("kind"), about.get("name")) == (obj["kind"], name_of(obj))


def is_recent(context: Context, event: Object, present: int) -> bool:
    """Whether it was written since the scenario began. `present` is the Events' resourceVersion."""
    if present >= context.journal.start:
        return resource_version_of(event) > context.journal.start
    # Events that are kept in an etcd of their own count their resourceVersions apart.
    return time_of(event) >= str(context.namespace_object["metadata"]["creationTimestamp"])[:-1]


def time_of(event: Object) -> str:
    """When it last happened, in RFC 3339."""
    return str(
        (event.get("series") or {}).get("lastObservedTime")
        or event.get("lastTimestamp")
        or event.get("eventTime")
        or event["metadata"]["creationTimestamp"]
    )


def describe_event(event: Object) -> str:
    return f'{event.get("type", "Normal")} "{event.get("reason", "")}": {event.get("message", "")}'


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
