"""Tracks the scenario's last action, until a system has answered it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gherkube.kube.api import Api, Ref
from gherkube.kube.journal import Journal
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
    elsewhere: Journal | None = None
    """The journal for `written`, if the action was on another cluster."""


@dataclass(frozen=True)
class Moment:
    """The last resourceVersion before something, and the time of day."""

    resource_version: int
    time: float


class LastAction:
    """Joins the writes of a step into one action.

    Each cluster has one, since resourceVersions cannot be compared between clusters. An action on
    one is pending on all, because a system may answer it on any.
    """

    def __init__(self, api: Api, marker: Ref) -> None:
        self._api = api
        self._marker = marker
        self._open: list[Action | None] | None = None
        self.has_acted = False
        self.everywhere: dict[LastAction, Journal | None] = {self: None}
        self.pending: Action | None = None
        """None if there was no action, or nothing more is expected of it."""
        self.unchecked_when: Moment | None = None
        """The start of the actions under the last When, until a check has followed them."""

    def join(self, journal: Journal, other: LastAction, other_journal: Journal) -> None:
        """Share actions with the clusters that the scenario uses already."""
        self.everywhere = other.everywhere
        self.everywhere |= {other: other_journal, self: journal}
        for each in self._others:
            if each.has_acted:
                self.follow(each, each.pending.written if each.pending else {})

    @contextlib.contextmanager
    def step(self, *, is_when: bool = False) -> Iterator[None]:
        """Count all that a `with` block does as one action, even if no write of it is seen."""
        if self._open is not None:
            yield
            return
        before = {each: each.present() for each in self._others if is_when}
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
                for each, start in before.items():
                    each.unchecked_when = Moment(start, began)
        finally:
            self._open = None

    @contextlib.contextmanager
    def unseen_writes(self) -> Iterator[None]:
        """Record a `with` block whose writes return no object, such as a script."""
        start = self.present()
        yield
        self._record(start, self.present())

    def record_write(self, ref: Ref, stored: Object, resource_version: int) -> None:
        self._record(resource_version - 1, resource_version).written[ref] = stored

    def record_answered(self, ref: Ref, stored: Object, resource_version: int) -> None:
        """Record a write that provoked a reconcile, which may still be under way."""
        action = self._record(resource_version - 1, resource_version)
        action.written[ref], action.has_answer = stored, True

    def record_start(self) -> None:
        """Record an action that writes nothing itself, such as starting a system."""
        now = self.present()
        self._record(now, now)

    def record_nothing(self) -> None:
        """Note that the running step has awaited all that it set off."""
        if self._open is not None:
            self._open.append(None)

    def settle(self) -> None:
        """Note that a system has answered, or has had the time to."""
        self.pending = None

    def settle_everywhere(self) -> None:
        """Note that the systems of all clusters have had the time to answer."""
        for each in self.everywhere:
            each.settle()

    def forget_when(self) -> None:
        """Note that a check has followed the last When, on whichever cluster."""
        for each in self.everywhere:
            each.unchecked_when = None

    @property
    def _others(self) -> list[LastAction]:
        return [each for each in self.everywhere if each is not self]

    def follow(self, actor: LastAction, written: dict[Ref, Object]) -> None:
        """Await an answer here to another cluster's action. One that came already is waited out."""
        now = self.present()
        self.pending = Action(now, now, written, elsewhere=self.everywhere[actor])

    def _record(self, start: int, end: int) -> Action:
        action = self.pending
        if action is None or not any(action is each for each in self._open or ()):
            action = self.pending = Action(start, end)
            if self._open is not None:
                self._open.append(action)
        action.end, action.has_answer, action.first_checked = max(action.end, end), False, None
        self.has_acted = True
        for each in self._others:
            each.follow(self, action.written)
        return action

    def present(self) -> int:
        ref = self._marker
        return self._api.list(ref.kind, ref.namespace, name=ref.name).resource_version
