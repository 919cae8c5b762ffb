"""Tracks which runs use a system on a kept cluster. The kernel frees a dead run's lock."""

import fcntl
from typing import IO

from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError


class InUse(SetupError):
    """A system would have to be reinstalled under another run."""


class UsageLock:
    """One run's lock on a system. Call `begin` and `has_others` under the system's own lock."""

    def __init__(self, session: ClusterSession, system: str) -> None:
        self._own = session.cluster.files.system(system).users / session.run_id
        self._file: IO[str] | None = None

    def begin(self) -> None:
        if self._file is None:
            self._own.parent.mkdir(exist_ok=True)
            self._file = self._own.open("a")
            fcntl.flock(self._file, fcntl.LOCK_SH)

    def end(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def has_others(self) -> bool:
        """Whether another run uses the system. Removes the lock files of ended runs."""
        for file in set(self._own.parent.glob("*")) - {self._own}:
            with file.open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
            file.unlink()
        return False
