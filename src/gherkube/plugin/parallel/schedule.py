"""Which scenario a free worker takes next."""

from collections import Counter, deque
from collections.abc import Hashable, Sequence

from gherkube.plugin.traits import Traits

_Systems = frozenset[str]


class Schedule:
    """Hands out the indexes of scenarios, each once.

    Those that may overlap come first. Workers spread over the systems, which are thus installed
    side by side. Those that run alone follow, system by system.
    """

    def __init__(self, scenarios: Sequence[Traits]) -> None:
        self._overlapping: dict[_Systems, deque[int]] = {}
        alone: dict[_Systems, list[int]] = {}
        for index, traits in enumerate(scenarios):
            if traits.runs_alone:
                alone.setdefault(frozenset(traits.systems), []).append(index)
            else:
                self._overlapping.setdefault(frozenset(traits.systems), deque()).append(index)
        largest_first = sorted(alone.values(), key=len, reverse=True)
        self.alone = deque(index for group in largest_first for index in group)
        self._systems_of: dict[Hashable, _Systems] = {}

    def take_overlapping(self, worker: Hashable) -> int | None:
        """A worker stays with its systems, whose kinds it is watching already."""
        left = self._overlapping
        if not left:
            return None
        if self._systems_of.get(worker) not in left:
            busy = Counter(self._systems_of.values())
            self._systems_of[worker] = max(left, key=lambda s: len(left[s]) / (busy[s] + 1))
        systems = self._systems_of[worker]
        index = left[systems].popleft()
        if not left[systems]:
            del left[systems]
        return index

    def take_alone(self, *, on_copy: bool) -> int | None:
        """A copy of the cluster takes the largest group, so that it installs few systems."""
        if not self.alone:
            return None
        return self.alone.popleft() if on_copy else self.alone.pop()
