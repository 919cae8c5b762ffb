"""Small readers of the metadata that every Kubernetes object has."""

from __future__ import annotations

from typing import Any

Object = dict[str, Any]


def name_of(obj: Object) -> str:
    return str(obj["metadata"].get("name") or "")


def namespace_of(obj: Object) -> str | None:
    return obj["metadata"].get("namespace") or None


def uid_of(obj: Object) -> str:
    return str(obj["metadata"].get("uid", ""))


def resource_version_of(obj: Object) -> int:
    """The resourceVersion, which orders the versions of objects of one kind."""
    return int(obj["metadata"].get("resourceVersion") or 0)


def is_terminating(obj: Object) -> bool:
    """Whether the object has been deleted, and something still keeps it."""
    return bool(obj["metadata"].get("deletionTimestamp"))


def title_of(obj: Object) -> str:
    """The object as a sentence names it: `Deployment "web"`."""
    return f'{obj["kind"]} "{name_of(obj) or obj["metadata"].get("generateName", "")}"'
