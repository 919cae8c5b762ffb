"""A readers-writer lock by which scenarios share the cluster, or have it alone."""

import contextlib
import fcntl
from collections.abc import Iterator

from gherkube.files import ClusterFiles


@contextlib.contextmanager
def lock_cluster(files: ClusterFiles, *, exclusive: bool) -> Iterator[None]:
    """Hold the lock. The kernel frees that of a worker that dies."""
    with files.scenario_lock.open("a") as lock:
        # Whoever waits holds the queue, so that shared holders cannot starve an exclusive one.
        with files.queue_lock.open("a") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
