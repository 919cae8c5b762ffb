"""`eventually` and `throughout`, written once for every check."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from gherkube import progress
from gherkube.errors import CheckFailed, Inconclusive, SystemCrashed
from gherkube.kube.view import View
from gherkube.scenario.context import Context

Judge = Callable[[], list[str]]
"""Says what is wrong now, a line each; nothing if the expectation holds."""

_PROGRESS_SECONDS = 10.0
_UNWATCHED_SECONDS = 0.5
_STALLED_SECONDS = 2.0
_CATCH_UP_SECONDS = 20.0
_MOST_PROBLEMS = 12


class Waits:
    def __init__(self, context: Context) -> None:
        self._context = context

    def expect(self, views: Sequence[View], judge: Judge) -> None:
        """Eventually, or throughout the window if the step has one."""
        if self._context.window is None:
            self.eventually(views, judge)
        else:
            self.throughout(views, judge)

    def eventually(self, views: Sequence[View], judge: Judge) -> None:
        """Return at the first version that satisfies the judge."""
        timer = _Timer(self._context)
        while problems := judge():
            if _holds_in_some_version(views, judge):
                if len(views) == 1:
                    return
                # Watches of different kinds are not ordered, so the states must be seen together.
                if not timer.has_expired:
                    _refresh(views)
                    continue
            if timer.has_expired:
                _refresh(views)
                if problems := judge():
                    self.time_out(problems)
                return
            timer.report(problems)
            unwatched = [view for view in views if view.feed.connected_at is None]
            self.pause(
                views, min(timer.next_stop, _UNWATCHED_SECONDS if unwatched else timer.next_stop)
            )
            _refresh(
                [
                    v
                    for v in views
                    if v.has_gap or (v.feed.connected_at is None and not v.has_news())
                ]
            )

    def eventually_without_gaps(self, view: View, judge: Judge) -> None:
        """For a judge that counts, and so must see every version."""
        timer = _Timer(self._context)
        while (problems := judge()) and not _holds_in_some_version([view], judge):
            _refuse_gap(view)
            if timer.has_expired:
                self.time_out(judge())
            timer.report(problems)
            self.pause([view], timer.next_stop)

    def throughout(self, views: Sequence[View], judge: Judge) -> None:
        """Judge every version from where the views stand until now, and through any window."""
        window = self._context.window
        began = time.monotonic()

        def judge_arrivals() -> None:
            for view in views:
                for entry in view.advance():
                    if problems := judge():
                        at = time.strftime("%H:%M:%S", time.localtime(entry.received))
                        self.fail(f"The check stopped holding at {at}:", problems)
                _refuse_gap(view)

        if problems := judge():
            self.fail("The check did not hold at the start:", problems)
        judge_arrivals()
        while (left := began + (window or 0) - time.monotonic()) > 0:
            self.pause(views, left)
            judge_arrivals()
        self.catch_up(views, judge_arrivals)
        self.raise_on_crash()
        if window:
            self._context.evidence.gave_chance()

    def catch_up(self, views: Sequence[View], take_arrivals: Callable[[], None]) -> None:
        """Return once the views have had every version up to the present."""
        began = nudged = time.monotonic()
        for view, present in [(view, view.read_present()) for view in views]:
            take_arrivals()
            while not view.has_reached(present):
                now = time.monotonic()
                if now - began > _CATCH_UP_SECONDS:
                    raise Inconclusive(
                        f"No verdict: the watch of {view.query.kind.resource} has a gap, since it "
                        f"did not catch up within {_CATCH_UP_SECONDS:g} s: {view.feed.problem}"
                    )
                if now - nudged > _STALLED_SECONDS:
                    nudged = now
                    view.watch.reconnect()
                self.pause([view], 0.02)
                take_arrivals()

    def poll(self, judge: Judge) -> None:
        """As `expect`, for what cannot be watched: logs, access reviews, admission."""
        window, timer, pause = self._context.window, _Timer(self._context), 0.005
        while True:
            is_last = timer.elapsed >= (window or self._context.timeout)
            problems = judge()
            if window is None and not problems:
                return
            if window is not None and problems:
                self.fail(f"The check stopped holding after {timer.elapsed:.1f} s:", problems)
            if is_last and problems:
                self.time_out(problems)
            if is_last:
                self._context.evidence.gave_chance()
                return
            timer.report(problems)
            pause = min(pause * 1.5, 0.25)
            self.pause([], pause)

    def pause(self, views: Sequence[View], seconds: float) -> None:
        """Sleep until the views have news. A system's crash ends the step."""
        watched = [*views, *(v for c in self._context.systems.values() for v in c.pods.views)]
        self.raise_on_crash()
        self._context.journal.wait(lambda: any(v.has_news() for v in watched), seconds)

    def raise_on_crash(self) -> None:
        for control in self._context.systems.values():
            if (crash := control.crash()) and not self._context.expects_crashes:
                raise SystemCrashed("\n".join([*self._denials(), control.describe(crash)]))

    def time_out(self, problems: list[str]) -> NoReturn:
        self.raise_on_crash()
        self.fail(f"Timed out after {self._context.timeout:g} s:", problems)

    def fail(self, headline: str, problems: list[str]) -> NoReturn:
        shown = problems[:_MOST_PROBLEMS]
        if len(problems) > len(shown):
            shown.append(f"and {len(problems) - len(shown)} more")
        lines = [f"  {line}" for problem in shown for line in problem.splitlines()]
        raise CheckFailed("\n".join([*self._denials(), headline, *lines]))

    def _denials(self) -> list[str]:
        return [line for control in self._context.systems.values() for line in control.denials()]


class _Timer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._began = time.monotonic()
        self._next_report = _PROGRESS_SECONDS

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def has_expired(self) -> bool:
        return self.elapsed >= self._context.timeout

    @property
    def next_stop(self) -> float:
        return min(self._context.timeout, self._next_report) - self.elapsed

    def report(self, problems: list[str]) -> None:
        if problems and self.elapsed >= self._next_report:
            self._next_report += _PROGRESS_SECONDS
            waited = f"{self.elapsed:.0f} s of {self._context.timeout:g}"
            awaited = self._context.masker.text(problems[0]).splitlines()[0]
            progress.say(f"{self._context.at}: waiting ({waited}): {awaited}")


def _holds_in_some_version(views: Sequence[View], judge: Judge) -> bool:
    return any(not judge() for view in views for _ in view.advance())


def _refresh(views: Sequence[View]) -> None:
    for view in views:
        view.refresh()


def _refuse_gap(view: View) -> None:
    if view.has_gap:
        raise Inconclusive(
            f"No verdict: the history of {view.query.kind.resource} has a gap, because "
            f"{view.feed.why_lost}. A change in that gap would have gone unseen."
        )
