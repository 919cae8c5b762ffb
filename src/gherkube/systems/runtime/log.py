"""What a system has logged during one scenario, and whether any of it may be missing."""

import contextlib
from collections.abc import Iterator

from gherkube.clusters.base import LogEnding
from gherkube.errors import Inconclusive, MissingRight
from gherkube.kube.client import ApiError
from gherkube.kube.objects import is_terminating, uid_of
from gherkube.systems.runtime.pods import ContainerRun, Pods
from gherkube.systems.runtime.restarts import RunHistory, begun_runs, ended_runs


class SystemLog:
    """Collects the logs of a system's containers across restarts, and detects gaps in them."""

    def __init__(self, name: str, pods: Pods, history: RunHistory, *, from_now: bool) -> None:
        self._name = name
        self._pods = pods
        self._history = history
        # Runs that may go without leaving a gap: read to their end, or an earlier scenario's.
        self._done = ended_runs(pods.all) | begun_runs(filter(is_terminating, pods.all))
        self._error: ApiError | MissingRight | None = None
        self._texts: dict[ContainerRun, str] = {}
        with self.deferring_errors():
            self._texts = dict(pods.logs()) if from_now else {}
        self._start = self._mark = self._lengths()
        self._endings: dict[ContainerRun, LogEnding] = {}
        self._rotated: set[ContainerRun] = set()
        self._gaps = self._gaps_at_mark = 0

    def read(self, *, since_mark: bool = False) -> str:
        """The log so far. Raises Inconclusive if the cluster gives no logs."""
        self._pods.require_visible()
        if isinstance(self._error, MissingRight):
            raise self._error
        if self._error:
            raise Inconclusive(f'The log of system "{self._name}" was not read: {self._error}')
        self._read_followed()
        self._read_current()
        start = self._mark if since_mark else self._start
        parts = (text[start.get(run, 0) :] for run, text in self._texts.items())
        return "".join(part.removesuffix("\n") + "\n" for part in parts if part)

    def mark(self) -> None:
        """Set the point from which `since_mark` counts."""
        self.read()
        self._mark, self._gaps_at_mark = self._lengths(), self._gaps

    def follow_to_end(self) -> None:
        """Stream the logs until their containers exit. Call it before the pods are deleted."""
        with self.deferring_errors():
            self.read()
            self._endings = dict(self._pods.follow_logs())

    def stop_following_live_pods(self) -> None:
        """Undo `follow_to_end` for the pods that were not deleted after all."""
        live = set(map(uid_of, self._pods.live))
        self._endings = {run: end for run, end in self._endings.items() if run[0] not in live}

    def has_gap(self, *, since_mark: bool = False) -> bool:
        """Whether unread lines were lost with a pod, an older run or a log rotation."""
        return bool(self._rotated) or self._gaps > (self._gaps_at_mark if since_mark else 0)

    @contextlib.contextmanager
    def deferring_errors(self) -> Iterator[None]:
        """Defer a failure to read logs until a step asks for them."""
        try:
            yield
        except (ApiError, MissingRight) as error:
            self._error = error
        except Inconclusive:
            pass  # every later read raises it again

    def _read_followed(self) -> None:
        while self._endings:
            run, ending = self._endings.popitem()
            if (whole := ending()) is not None:
                self._extend(run, whole, has_ended=True)

    def _read_current(self) -> None:
        self._gaps += not self._history.update()
        ended = ended_runs(self._pods.all)  # before reading, or a last line could come between
        current = dict(self._pods.logs())
        for run, text in current.items():
            self._extend(run, text, has_ended=run in ended)
        lost = (self._history.begun | self._rotated) - self._done - current.keys()
        self._gaps += bool(lost)
        self._done |= lost
        self._rotated -= lost

    def _extend(self, run: ContainerRun, text: str, *, has_ended: bool) -> None:
        # The last read may have ended within a character.
        if text.startswith(self._texts.get(run, "").rstrip("\N{REPLACEMENT CHARACTER}")):
            self._texts[run] = text
            self._rotated.discard(run)  # a stale status had named another run's log
            if has_ended:
                self._done.add(run)
        elif run not in self._done:
            self._rotated.add(run)

    def _lengths(self) -> dict[ContainerRun, int]:
        return {run: len(text) for run, text in self._texts.items()}
