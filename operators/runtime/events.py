"""Core Events about an object."""

from __future__ import annotations

import logging
import time

from operators.runtime.client import ApiError, Client
from operators.runtime.objects import Key, Kind, Object, now

log = logging.getLogger(__name__)

EVENT = Kind("v1", "Event")


def record_event(
    client: Client, source: str, about: Object, type_: str, reason: str, message: str
) -> None:
    """Best effort. `about` needs only apiVersion, kind and metadata; it takes `create`."""
    key = Key.of(about)
    involved = Kind.of(about).new(*key)
    involved |= involved.pop("metadata") | {"uid": about["metadata"].get("uid")}
    event = EVENT.new(
        f"{key.name[:230]}.{time.time_ns():x}",
        key.namespace or "default",
        involvedObject=involved,
        type=type_,
        reason=reason,
        message=message,
        source={"component": source},
        count=1,
        firstTimestamp=now(),
        lastTimestamp=now(),
    )
    try:
        client.create(event)
    except ApiError as error:
        log.warning("could not record event %s for %s: %s", reason, key, error)
