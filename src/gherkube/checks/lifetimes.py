"""Sums up the versions of one object: how often it came and went, and a Secret's values."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from gherkube.kube.objects import Object, is_terminating, uid_of


@dataclass(frozen=True)
class Lifetime:
    """The history of all objects that have had one name."""

    created: int = 0
    deleted: int = 0
    """A deletion counts when it begins, though a finalizer may hold it up."""
    values: dict[str, set[str]] = field(default_factory=dict)
    """The different values under each key of a Secret."""

    @classmethod
    def of(cls, events: Iterable[tuple[str, Object]]) -> Self:
        """Count from watch events, each a type and an object."""
        created, deleted = set(), set()
        values: dict[str, set[str]] = {}
        for type_, obj in events:
            if type_ == "ADDED":
                created.add(uid_of(obj))
            if type_ == "DELETED" or is_terminating(obj):
                deleted.add(uid_of(obj))
            for key, value in (obj.get("data") or {}).items() if obj["kind"] == "Secret" else ():
                values.setdefault(key, set()).add(value)
        return cls(len(created), len(deleted), values)
