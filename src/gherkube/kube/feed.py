"""Every version of every object of one kind, in order, with a mark where history was lost."""

import bisect
import threading
import time
from dataclasses import dataclass

from gherkube.kube.objects import Object, resource_version_of

SIZE_LIMIT = 64 * 2**20
"""Bytes of JSON kept per kind. Past it the oldest versions go, which counts as a gap."""
_REPLAY_SECONDS = 0.25  # etcd feeds a watch that starts in the past on a 100 ms tick


@dataclass(frozen=True, slots=True)
class Entry:
    """One version of an object, as a watch event delivered it."""

    resource_version: int
    type: str
    """ADDED, MODIFIED or DELETED."""
    obj: Object
    received: float
    size: int


class Feed:
    """The versions that one watch has received, for any number of views to read."""

    def __init__(self, start: int, changed: threading.Condition) -> None:
        self._changed = changed
        self._entries: list[Entry] = []
        self._size = 0
        self.resource_version = start
        """How far the watch has come."""
        self.lost_until = start
        """Versions up to this resourceVersion may be missing."""
        self.why_lost = "the API server no longer held those versions"
        self.connected_at: float | None = None
        self.problem = "it is still connecting"
        self.is_served = True
        self.is_watchable = True

    def give_up(self) -> None:
        """Note that the kind cannot be watched, so that no version will ever arrive."""
        self.why_lost = self.problem = "the API server cannot watch this kind, only list it"
        self.is_watchable = False

    @property
    def is_steady(self) -> bool:
        """Whether it has been connected for long enough to have replayed what it missed."""
        since = self.connected_at
        return since is not None and time.monotonic() - since > _REPLAY_SECONDS

    def after(self, resource_version: int) -> list[Entry]:
        """The entries that are newer than a resourceVersion."""
        with self._changed:
            return self._entries[self._index_after(resource_version) :]

    def add(self, type_: str, obj: Object, size: int) -> None:
        """Record a watch event of `size` bytes, unless it was seen before."""
        resource_version = resource_version_of(obj)
        with self._changed:
            if resource_version <= self.resource_version:
                return
            self.resource_version = resource_version
            if type_ == "BOOKMARK":
                return
            self._entries.append(Entry(resource_version, type_, obj, time.time(), size))
            self._size += size
            if self._size > SIZE_LIMIT:
                self.why_lost = (
                    f"it outgrew the journal's limit of {SIZE_LIMIT // 2**20} MiB a kind; "
                    "something rewrites these objects in a hot loop"
                )
                self.forget_until(self._entries[len(self._entries) // 4].resource_version)
            self._changed.notify_all()

    def skip_to(self, resource_version: int, why: str) -> None:
        """Go on from a later resourceVersion, without the versions between."""
        with self._changed:
            if resource_version > self.resource_version:
                self.resource_version = self.lost_until = resource_version
                self.why_lost = why
                self._changed.notify_all()

    def forget_until(self, resource_version: int) -> None:
        """Drop the entries up to a resourceVersion. A view that still needs them has a gap."""
        with self._changed:
            if count := self._index_after(resource_version):
                self.lost_until = max(self.lost_until, self._entries[count - 1].resource_version)
                self._size -= sum(entry.size for entry in self._entries[:count])
                del self._entries[:count]

    def _index_after(self, resource_version: int) -> int:
        return bisect.bisect(self._entries, resource_version, key=lambda e: e.resource_version)
