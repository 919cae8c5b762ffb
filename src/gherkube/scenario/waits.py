"""The waits behind every check: until it holds, throughout a window, or by polling."""

import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from gherkube import progress
from gherkube.errors import CheckFailed, Inconclusive
from gherkube.kube.journal import Journal
from gherkube.kube.view import View
from gherkube.masking.masker import Masker
from gherkube.scenario.evidence import Evidence, EvidenceTracker
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.step import RunningStep, Steps
from gherkube.scenario.system_monitor import InstalledSystems
from gherkube.scenario.validation import PATIENCE_SECONDS

FindProblems = Callable[[], list[str]]
"""Says what is wrong now, a line each; nothing if the expectation holds."""

_PROGRESS_SECONDS = 10.0
_UNWATCHED_SECONDS = 0.5
_STALLED_SECONDS = 2.0
_CATCH_UP_SECONDS = 20.0
_MOST_PROBLEMS = 12


class Waits:
    """Waits as the current step asks, ends at a system's crash, and words the failure."""

    def __init__(
        self,
        journal: Journal,
        steps: Steps,
        systems: InstalledSystems,
        evidence: EvidenceTracker,
        last_action: LastAction,
        masker: Masker,
        hints: Callable[[list[str]], list[str]] = lambda _: [],
        await_recovery: Callable[[], None] = lambda: None,
    ) -> None:
        self._hints = hints
        self.await_recovery = await_recovery
        """Waits until the systems have got over their faults."""
        self._last_action = last_action
        self._journal = journal
        self._steps = steps
        self._systems = systems
        self._evidence = evidence
        self._masker = masker

    def expect(self, views: Sequence[View], find_problems: FindProblems) -> None:
        """Wait until there is no problem; if the step has a window, allow none during it."""
        self._steps.current.expectations.append((views, find_problems))
        if self._steps.current.window is None:
            self.eventually(views, find_problems)
        else:
            self.throughout(views, find_problems)

    def eventually(self, views: Sequence[View], find_problems: FindProblems) -> None:
        """Return at the first version that has no problem."""
        timer = _Timer(self._steps.current, self._masker)
        while problems := find_problems():
            if _holds_in_some_version(views, find_problems):
                if len(views) == 1:
                    return
                # Watches of different kinds are not ordered, so the states must be seen together.
                if not timer.has_expired:
                    _refresh(views)
                    continue
            if timer.has_expired:
                _refresh(views)
                if problems := find_problems():
                    self.time_out(problems)
                return
            timer.report(problems)
            is_unwatched = any(view.feed.connected_at is None for view in views)
            longest = _UNWATCHED_SECONDS if is_unwatched else timer.next_stop
            self.pause(views, min(timer.next_stop, longest))
            _refresh([view for view in views if _is_stale(view)])

    def eventually_without_gaps(self, view: View, find_problems: FindProblems) -> None:
        """As `eventually`, for a check that counts and so must see every version."""
        timer = _Timer(self._steps.current, self._masker)
        while (problems := find_problems()) and not _holds_in_some_version([view], find_problems):
            refuse_gap(view)
            if timer.has_expired:
                self.time_out(find_problems())
            timer.report(problems)
            self.pause([view], timer.next_stop)

    def throughout(self, views: Sequence[View], find_problems: FindProblems) -> None:
        """Check every version from where the views stand until now, and through any window."""
        window = self._steps.current.window
        began = time.monotonic()

        def check_arrivals() -> None:
            for view in views:
                for entry in view.advance():
                    if problems := find_problems():
                        at = time.strftime("%H:%M:%S", time.localtime(entry.received))
                        self.fail(f"The check stopped holding at {at}:", problems)
                refuse_gap(view)

        if problems := find_problems():
            self.fail("The check did not hold at the start:", problems)
        check_arrivals()
        while (left := began + (window or 0) - time.monotonic()) > 0:
            self.pause(views, left)
            check_arrivals()
        if window:
            self.await_recovery()
        self.catch_up(views, check_arrivals)
        self._systems.raise_on_crash()
        if window:
            self.record_window()

    def record_window(self) -> None:
        """Note that a window has ended, which gave the systems that run the time to act."""
        running, stopped = self._systems.running_and_not()
        self._evidence.record(Evidence(self._evidence.now(), "A window", running, stopped))
        self._last_action.settle_everywhere()

    def catch_up(self, views: Sequence[View], take_arrivals: Callable[[], None]) -> None:
        """Return once the views have had every version up to the present."""
        began = reconnected = time.monotonic()
        for view, present in [(view, view.read_present()) for view in views]:
            take_arrivals()
            while not view.has_reached(present):
                now = time.monotonic()
                if now - began > _CATCH_UP_SECONDS:
                    raise Inconclusive(
                        f"No verdict: the watch of {view.query.kind.resource} has a gap, since it "
                        f"did not catch up within {_CATCH_UP_SECONDS:g} s: {view.feed.problem}"
                    )
                if now - reconnected > _STALLED_SECONDS:
                    reconnected = now
                    view.watch.reconnect()
                self.pause([view], 0.02)
                take_arrivals()

    def poll(self, find_problems: FindProblems) -> None:
        """As `expect`, for what cannot be watched: logs, access reviews, admission."""
        self._steps.current.expectations.append(((), find_problems))
        window, pause = self._steps.current.window, 0.005
        timer = _Timer(self._steps.current, self._masker)
        while True:
            is_last = timer.elapsed >= (window or self._steps.current.timeout)
            problems = find_problems()
            if window is None and not problems:
                return
            if window is not None and problems:
                self.fail(f"The check stopped holding after {timer.elapsed:.1f} s:", problems)
            if is_last and problems:
                self.time_out(problems)
            if is_last:
                self.record_window()
                return
            timer.report(problems)
            pause = min(pause * 1.5, 0.25)
            self.pause([], pause)

    def pause(self, views: Sequence[View], seconds: float) -> None:
        """Sleep until a view has a new version. A system's crash ends the step."""
        watched = [*views, *(v for c in self._systems for v in c.pods.views)]
        self._systems.raise_on_crash()
        self._journal.wait(lambda: any(v.has_changes() for v in watched), seconds)

    def time_out(self, problems: list[str]) -> NoReturn:
        self._systems.raise_on_crash()
        headline = f"Timed out after {self._steps.current.timeout:g} s:"
        self.fail(headline, problems, self._hints(problems))

    def fail(self, headline: str, problems: list[str], hints: Sequence[str] = ()) -> NoReturn:
        shown = problems[:_MOST_PROBLEMS]
        if len(problems) > len(shown):
            shown.append(f"and {len(problems) - len(shown)} more")
        lines = [f"  {line}" for problem in shown for line in problem.splitlines()]
        if cluster := self._steps.current.cluster:
            lines = [f'  on cluster "{cluster}":', *lines]
        raise CheckFailed("\n".join([*self._systems.denials(), headline, *lines, *hints]))


class _Timer:
    """Times one wait, and prints what it is waiting for every ten seconds."""

    def __init__(self, step: RunningStep, masker: Masker) -> None:
        self._step = step
        self._masker = masker
        self._began = time.monotonic()
        self._next_report = _PROGRESS_SECONDS

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def has_expired(self) -> bool:
        return self.elapsed >= self._step.timeout

    @property
    def next_stop(self) -> float:
        # A check that still fails by then is compared with the schema, even if nothing changes.
        first = PATIENCE_SECONDS if self.elapsed < PATIENCE_SECONDS else self._next_report
        return min(self._step.timeout, first) - self.elapsed

    def report(self, problems: list[str]) -> None:
        if problems and self.elapsed >= self._next_report:
            self._next_report += _PROGRESS_SECONDS
            waited = f"{self.elapsed:.0f} s of {self._step.timeout:g}"
            awaited = self._masker.text(problems[0]).splitlines()[0]
            progress.say(f"{self._step.at}: waiting ({waited}): {awaited}")


def _holds_in_some_version(views: Sequence[View], find_problems: FindProblems) -> bool:
    return any(not find_problems() for view in views for _ in view.advance())


def _is_stale(view: View) -> bool:
    return view.has_gap or (view.feed.connected_at is None and not view.has_changes())


def _refresh(views: Sequence[View]) -> None:
    for view in views:
        view.refresh()


def refuse_gap(view: View) -> None:
    if view.has_gap:
        raise Inconclusive(
            f"No verdict: the history of {view.query.kind.resource} has a gap, because "
            f"{view.feed.why_lost}. A change in that gap would have gone unseen."
        )
