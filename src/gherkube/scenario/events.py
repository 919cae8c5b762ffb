"""Reads Kubernetes Events: what one is about, when it happened, and whether a pattern fits."""

from __future__ import annotations

from dataclasses import dataclass

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.errors import InputError
from gherkube.kube.objects import Object, name_of, resource_version_of, uid_of
from gherkube.scenario.namespace import ScenarioNamespace

_TYPES = ("Normal", "Warning")


@dataclass(frozen=True)
class EventPattern:
    """Describes an Event. What is left out matches anything."""

    reason: str | None = None
    message: str | None = None
    """A part of the message."""
    type: str | None = None
    """Normal or Warning."""

    def __post_init__(self) -> None:
        if (self.reason, self.message, self.type) == (None, None, None):
            raise InputError("This would match any event. Give a reason, a message or a type.")
        if self.type not in (None, *_TYPES):
            raise InputError(f'The type of an event is Normal or Warning, not "{self.type}".')
        for what, text in (("reason", self.reason), ("message fragment", self.message)):
            if text is not None:
                require_text(text, what)

    def matches(self, event: Object) -> bool:
        """Tell whether an Event fits."""
        return (
            self.reason in (None, event.get("reason"))
            and self.type in (None, event.get("type"))
            and (self.message is None or contains_fragment(event.get("message", ""), self.message))
        )

    def __str__(self) -> str:
        reason = self.reason and f'"{self.reason}"'
        message = self.message and f'containing "{self.message}"'
        return " ".join(filter(None, [self.type, "event", reason, message]))


def is_about(event: Object, obj: Object) -> bool:
    """Tell by uid whether an Event is about an object, so that an earlier namesake's are not."""
    about = event.get("involvedObject", {})
    if about.get("uid") not in (None, "", about.get("name")):  # a kubelet gives its Node's name
        return bool(about["uid"] == uid_of(obj))
    return (about.get("kind"), about.get("name")) == (obj["kind"], name_of(obj))


def is_recent(namespace: ScenarioNamespace, event: Object, present: int) -> bool:
    """Tell whether an Event was written since the scenario began; `present` is that of the list."""
    if present >= namespace.resource_version:
        return resource_version_of(event) > namespace.resource_version
    # Events that are kept in an etcd of their own count their resourceVersions apart.
    return time_of(event) >= namespace.created_at[:-1]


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
