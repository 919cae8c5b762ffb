"""Finds what changed between two versions of an object."""

import copy
from collections.abc import Iterator
from typing import Any

from gherkube.checks.mismatch import type_of
from gherkube.checks.segments import ABSENT, Segments
from gherkube.checks.staleness import all_conditions
from gherkube.kube.objects import Object

Difference = tuple[Segments, Any, Any]


def differences(before: Any, after: Any) -> list[Difference]:
    """Each changed leaf, with its old and new value. A list whose length changed is one leaf."""
    return list(_differences((), before, after))


def without_bookkeeping(obj: Object) -> Object:
    """A copy without the fields that move although nothing of substance did."""
    result = copy.deepcopy(obj)
    _drop(result.get("metadata"), "resourceVersion", "managedFields", "generation")
    _drop(result.get("status"), "observedGeneration")
    for _, condition in all_conditions(result):
        _drop(condition, "observedGeneration", "lastHeartbeatTime", "lastProbeTime")
    return result


def _drop(parent: Any, *keys: str) -> None:
    if isinstance(parent, dict):
        for key in keys:
            parent.pop(key, None)


def _differences(path: Segments, before: Any, after: Any) -> Iterator[Difference]:
    # A map that comes or goes is reported key by key, unless it is empty.
    old, new = ({} if before is ABSENT else before), ({} if after is ABSENT else after)
    if isinstance(old, dict) and isinstance(new, dict) and (old or new):
        for key in {**old, **new}:
            yield from _differences((*path, key), old.get(key, ABSENT), new.get(key, ABSENT))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, item in enumerate(before):
            yield from _differences((*path, index), item, after[index])
    elif before != after or type_of(before) != type_of(after):
        yield path, before, after
