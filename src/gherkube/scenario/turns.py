"""Lets scenarios share the cluster, or have it alone. The kernel frees a dead worker's turn."""

from __future__ import annotations

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def take_turn(folder: Path, *, alone: bool) -> Iterator[None]:
    with (folder / "turn.lock").open("a") as turn:
        # Whoever waits holds the queue, so that shared turns cannot starve an exclusive one.
        with (folder / "queue.lock").open("a") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(turn, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
