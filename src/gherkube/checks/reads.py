"""Lets a check say what it reads, so that this can be compared with the kind's schema."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from gherkube.checks.mismatch import UNSET, Check, Mismatch
from gherkube.checks.paths import FieldPath, has_loose_filter
from gherkube.kube.objects import Object

Relation = Literal["equals", "contains", "orders", "is searched by", "has keys"]


@dataclass(frozen=True)
class PathRead:
    """A path, and any value that its field is compared with."""

    path: FieldPath
    value: Any = UNSET
    relation: Relation = "equals"


@dataclass(frozen=True)
class PartialRead:
    """A partial object."""

    partial: Object
    is_denied: bool = False


@dataclass(frozen=True)
class CelRead:
    """A CEL expression."""

    expression: str


Read = PathRead | PartialRead | CelRead


@dataclass(frozen=True)
class ReadingCheck:
    """A check that carries what it reads."""

    check: Check
    read: Read
    is_negative: bool
    """It can pass without finding what it names, so a pass does not show that to be real."""

    def __call__(self, obj: Object) -> list[Mismatch]:
        return self.check(obj)


def reading(check: Check, read: Read, *, negative: bool = False) -> Check:
    """The same check, carrying what it reads."""
    is_loose = isinstance(read, PathRead) and has_loose_filter(read.path)
    return ReadingCheck(check, read, negative or is_loose)
