"""A queue that stores a key once and gives it to one worker at a time."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter

from operators.runtime.objects import Key

FIRST_RETRY_SECONDS = 0.005


class WorkQueue:
    """The keys to reconcile, with a growing delay for those that fail."""

    def __init__(self, longest_retry: float) -> None:
        self._longest_retry = longest_retry
        self._due: dict[Key, float] = {}
        self._busy: set[Key] = set()
        self._failures: Counter[Key] = Counter()
        self._changed = threading.Condition()

    def add(self, key: Key, delay: float = 0) -> None:
        """Of several requests for one key, the earliest counts."""
        with self._changed:
            self._due[key] = min(time.monotonic() + delay, self._due.get(key, math.inf))
            self._changed.notify_all()

    def take(self) -> Key:
        """Blocks until a key is due. Hand it back with `done`."""
        with self._changed:
            while True:
                free = [(due, key) for key, due in self._due.items() if key not in self._busy]
                if not free:
                    self._changed.wait()
                    continue
                due, key = min(free)
                if (remaining := due - time.monotonic()) > 0:
                    self._changed.wait(remaining)
                    continue
                del self._due[key]
                self._busy.add(key)
                return key

    def done(self, key: Key, *, failed: bool = False) -> None:
        """A failed key comes back after a delay that doubles with each failure in a row."""
        with self._changed:
            self._busy.discard(key)
            if failed:
                delay = FIRST_RETRY_SECONDS * 2 ** min(self._failures[key], 30)
                self._failures[key] += 1
                self.add(key, min(delay, self._longest_retry))
            else:
                del self._failures[key]
            self._changed.notify_all()
