"""Who owns a field, read from `metadata.managedFields`."""

from __future__ import annotations

import json
from typing import Any

from gherkube.checks.paths import Segments, value_at
from gherkube.kube.objects import Object


def owners_of(obj: Object, path: Segments) -> list[Object]:
    """The managedFields entries that own a field, a part of it, or an atomic whole around it."""
    entries = obj["metadata"].get("managedFields") or []
    reached = [(entry, entry["fieldsV1"]) for entry in entries if entry.get("fieldsV1")]
    value: Any = obj
    for segment in path:
        # Where anyone lists children, an entry without any owns just the empty container.
        if not any(fields.keys() - {"."} for _, fields in reached):
            reached = [(entry, fields) for entry, fields in reached if not fields]
            break
        value = value_at(value, (segment,))
        keyed = [(entry, fields, _key_for(fields, segment, value)) for entry, fields in reached]
        reached = [(entry, fields[key]) for entry, fields, key in keyed if key]
    return [entry for entry, _ in reached]


def managers_of(obj: Object, path: Segments) -> list[str]:
    return sorted({entry.get("manager", "") for entry in owners_of(obj, path)})


def _key_for(fields: Object, segment: str | int, item: Any) -> str | None:
    if isinstance(segment, str):
        return f"f:{segment}" if f"f:{segment}" in fields else None
    for key in fields:
        style, _, written = key.partition(":")
        if style == "i" and int(written) == segment:
            return key
        if style == "v" and json.loads(written) == item:
            return key
        if style == "k" and isinstance(item, dict) and json.loads(written).items() <= item.items():
            return key
    return None
