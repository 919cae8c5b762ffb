"""Which runs use a system on a kept cluster. The kernel withdraws a dead process's claim."""

from __future__ import annotations

import fcntl
from typing import IO

from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError


class InUse(SetupError):
    """A system would have to be reinstalled under another run."""


class Usage:
    """Call `begin` and `has_others` under the system's lock."""

    def __init__(self, session: ClusterSession, system: str) -> None:
        self._own = session.cluster.files.system(system).users / session.run_id
        self._held: IO[str] | None = None

    def begin(self) -> None:
        if self._held is None:
            self._own.parent.mkdir(exist_ok=True)
            self._held = self._own.open("a")
            fcntl.flock(self._held, fcntl.LOCK_SH)

    def end(self) -> None:
        if self._held:
            self._held.close()
            self._held = None

    def has_others(self) -> bool:
        for file in set(self._own.parent.glob("*")) - {self._own}:
            with file.open() as claim:
                try:
                    fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
            file.unlink()
        return False
