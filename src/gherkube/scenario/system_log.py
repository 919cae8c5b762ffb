"""What a system has logged during one scenario, and whether any of it may be missing."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from gherkube.clusters.base import LogEnding
from gherkube.errors import Inconclusive
from gherkube.kube.client import ApiError
from gherkube.kube.objects import uid_of
from gherkube.systems.pods import ContainerRun, Pods


class SystemLog:
    def __init__(self, name: str, pods: Pods, *, from_now: bool) -> None:
        self._name = name
        self._pods = pods
        self._error: ApiError | None = None
        self._texts: dict[ContainerRun, str] = {}
        with self.tolerating_no_logs():
            self._texts = dict(pods.logs()) if from_now else {}
        self._start = self._mark = self._lengths()
        self._growing: set[ContainerRun] = set()
        self._growing = self._still_growing(self._texts)
        self._endings: dict[ContainerRun, LogEnding] = {}
        self._rotated: set[ContainerRun] = set()
        self._gaps = self._gaps_at_mark = 0

    def read(self, *, since_mark: bool = False) -> str:
        if self._error:
            raise Inconclusive(f'The log of system "{self._name}" was not read: {self._error}')
        self._take_endings()
        self._take(dict(self._pods.logs()))
        start = self._mark if since_mark else self._start
        return "".join(text[start.get(run, 0) :] for run, text in self._texts.items())

    def mark(self) -> None:
        self.read()
        self._mark, self._gaps_at_mark = self._lengths(), self._gaps

    def follow_to_end(self) -> None:
        """Call it before the pods are stopped: their logs go with them."""
        with self.tolerating_no_logs():
            self.read()
            self._endings = dict(self._pods.follow_logs())
            self._growing = set()

    def has_gap(self, *, since_mark: bool = False) -> bool:
        """Whether lines went, with a pod, an older run or a rotation, before they were read."""
        return bool(self._rotated) or self._gaps > (self._gaps_at_mark if since_mark else 0)

    @contextlib.contextmanager
    def tolerating_no_logs(self) -> Iterator[None]:
        """A cluster may give no logs. That fails only a step that asks for them."""
        try:
            yield
        except ApiError as error:
            self._error = error
        except Inconclusive:
            pass  # every later read raises it again

    def _take_endings(self) -> None:
        while self._endings:
            run, ending = self._endings.popitem()
            if (whole := ending()) is None:
                self._gaps += 1
            else:
                self._extend(run, whole)

    def _take(self, present: dict[ContainerRun, str]) -> None:
        before_new = {(u, c, n - 1) for u, c, n in present.keys() - self._texts.keys() if n}
        unfinished = self._growing | self._rotated | (before_new - self._texts.keys())
        self._gaps += bool(unfinished - present.keys())
        self._rotated &= present.keys()
        for run, text in present.items():
            if run in unfinished or text.startswith(self._texts.get(run, "")):
                self._extend(run, text)
        self._growing = self._still_growing(present)

    def _extend(self, run: ContainerRun, text: str) -> None:
        # The last read may have ended within a character.
        if text.startswith(self._texts.get(run, "").rstrip("\N{REPLACEMENT CHARACTER}")):
            self._texts[run] = text
            self._rotated.discard(run)  # a stale status had named another run's log
        else:
            self._rotated.add(run)

    def _still_growing(self, runs: Collection[ContainerRun]) -> set[ContainerRun]:
        live = {uid_of(pod) for pod in self._pods.live}
        latest = ((u, c, n) for u, c, n in runs if (u, c, n + 1) not in runs)
        return {run for run in latest if run[0] in live or run in self._growing}

    def _lengths(self) -> dict[ContainerRun, int]:
        return {run: len(text) for run, text in self._texts.items()}
