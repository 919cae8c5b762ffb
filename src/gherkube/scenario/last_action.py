"""Tracks the scenario's last action, until a system has answered it."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gherkube.kube.api import Api, Ref
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import Object


@dataclass
class Action:
    """What one action step did. Its own writes have resourceVersions from `start` to `end`."""

    start: int
    """The last resourceVersion before it."""
    end: int
    written: dict[Ref, Object] = field(default_factory=dict)
    """The objects as it left them."""
    has_answer: bool = False
    """Whether a check has seen a change that somebody else made since."""
    first_checked: float | None = None
    """When the settling time began."""


@dataclass(frozen=True)
class Moment:
    """The last resourceVersion before something, and the time of day."""

    resource_version: int
    time: float


class LastAction:
    """Joins the writes of a step into one action."""

    def __init__(self, api: Api, namespace: str) -> None:
        self._api = api
        self._namespace = namespace
        self._open: list[Action | None] | None = None
        self.pending: Action | None = None
        """None if there was no action, or nothing more is expected of it."""
        self.unchecked_when: Moment | None = None
        """The start of the actions under the last When, until a check has followed them."""

    @contextlib.contextmanager
    def step(self, *, is_when: bool = False) -> Iterator[None]:
        """Count all that a `with` block does as one action, even if no write of it is seen."""
        if self._open is not None:
            yield
            return
        self._open, began = [], time.time()
        try:
            yield
            if not self._open:
                self.record_start()
            if (
                is_when
                and not self.unchecked_when
                and (first := next(filter(None, self._open), None))
            ):
                self.unchecked_when = Moment(first.start, began)
        finally:
            self._open = None

    @contextlib.contextmanager
    def unseen_writes(self) -> Iterator[None]:
        """Record a `with` block whose writes return no object, such as a script."""
        start = self._present()
        yield
        self._record(start, self._present())

    def record_write(self, ref: Ref, stored: Object, resource_version: int) -> None:
        self._record(resource_version - 1, resource_version).written[ref] = stored

    def record_answered(self, ref: Ref, stored: Object, resource_version: int) -> None:
        """Record a write that provoked a reconcile, which may still be under way."""
        action = self._record(resource_version - 1, resource_version)
        action.written[ref], action.has_answer = stored, True

    def record_start(self) -> None:
        """Record an action that writes nothing itself, such as starting a system."""
        present = self._present()
        self._record(present, present)

    def record_nothing(self) -> None:
        """Note that the running step has awaited all that it set off."""
        if self._open is not None:
            self._open.append(None)

    def settle(self) -> None:
        """Note that a system has answered, or has had the time to."""
        self.pending = None

    def _record(self, start: int, end: int) -> Action:
        action = self.pending
        if action is None or not any(action is each for each in self._open or ()):
            action = self.pending = Action(start, end)
            if self._open is not None:
                self._open.append(action)
        action.end, action.has_answer, action.first_checked = max(action.end, end), False, None
        return action

    def _present(self) -> int:
        return self._api.list(NAMESPACES, name=self._namespace).resource_version
