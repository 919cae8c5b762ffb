"""Every version of every object of one kind, in order, with a mark where history was lost."""

from __future__ import annotations

import bisect
import threading
import time
from dataclasses import dataclass

from gherkube.kube.objects import Object, revision_of

SIZE_LIMIT = 64 * 2**20
"""Bytes of JSON kept per kind. Past it the oldest versions go, which counts as a gap."""
_REPLAY_SECONDS = 0.25  # etcd feeds a watch that starts in the past on a 100 ms tick


@dataclass(frozen=True, slots=True)
class Entry:
    revision: int
    type: str
    """ADDED, MODIFIED or DELETED."""
    obj: Object
    received: float
    size: int


class Feed:
    """Written by one watch, read by any number of views."""

    def __init__(self, start: int, changed: threading.Condition) -> None:
        self._changed = changed
        self._entries: list[Entry] = []
        self._size = 0
        self.revision = start
        """How far the watch has come."""
        self.lost_until = start
        """Versions up to this revision may be missing."""
        self.why_lost = "the API server no longer held those versions"
        self.connected_at: float | None = None
        self.problem = "it is still connecting"
        self.is_served = True

    @property
    def is_steady(self) -> bool:
        """Connected for long enough to have replayed what it missed."""
        since = self.connected_at
        return since is not None and time.monotonic() - since > _REPLAY_SECONDS

    def after(self, revision: int) -> list[Entry]:
        with self._changed:
            return self._entries[self._index_after(revision) :]

    def add(self, type_: str, obj: Object, size: int) -> None:
        revision = revision_of(obj)
        with self._changed:
            if revision <= self.revision:
                return
            self.revision = revision
            if type_ == "BOOKMARK":
                return
            self._entries.append(Entry(revision, type_, obj, time.time(), size))
            self._size += size
            if self._size > SIZE_LIMIT:
                self.why_lost = (
                    f"it outgrew the journal's limit of {SIZE_LIMIT // 2**20} MiB a kind; "
                    "something rewrites these objects in a hot loop"
                )
                self.forget_until(self._entries[len(self._entries) // 4].revision)
            self._changed.notify_all()

    def skip_to(self, revision: int, why: str) -> None:
        """Go on from a later revision, without the versions between."""
        with self._changed:
            if revision > self.revision:
                self.revision = self.lost_until = revision
                self.why_lost = why
                self._changed.notify_all()

    def forget_until(self, revision: int) -> None:
        with self._changed:
            if count := self._index_after(revision):
                self.lost_until = max(self.lost_until, self._entries[count - 1].revision)
                self._size -= sum(entry.size for entry in self._entries[:count])
                del self._entries[:count]

    def _index_after(self, revision: int) -> int:
        return bisect.bisect_right(self._entries, revision, key=lambda entry: entry.revision)
