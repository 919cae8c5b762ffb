"""Marks a fault that lies in a part of the ClusterObjectSet controller."""

from collections.abc import Callable
from typing import TypeVar

from operators.olm.objectsets import ObjectSets
from operators.olm.rollout import Rollout
from operators.olm.sources import Sources
from operators.runtime import fault

Part = TypeVar("Part", bound=type[Sources] | type[Rollout])


def part_fault(name: str) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        role = "sources" if issubclass(part, Sources) else "rollout"
        fault(name)(type(part.__name__, (ObjectSets,), {role: part}))
        return part

    return register
