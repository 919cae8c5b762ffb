"""Keeps a check from passing merely because it still holds just after an action."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gherkube.checks.progress import has_reconciled, is_behind, is_reconciling
from gherkube.kube.api import Listing
from gherkube.kube.discovery import is_built_in_group
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object, name_of, namespace_of, resource_version_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.last_action import Action, LastAction, Moment
from gherkube.scenario.step import Steps
from gherkube.scenario.system_monitor import InstalledSystems
from gherkube.scenario.waits import Waits

_LONGER_IF_BEHIND = 5
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class StateCheck:
    """Some objects, and a function that says what is wrong with any state of them."""

    view: View
    problems_in: Callable[[list[Object]], list[str]]

    def holds_for(self, objects: Iterable[Object]) -> bool:
        try:
            return not self.problems_in(list(objects))
        except Exception:  # noqa: BLE001 - a suite's check need not cope with every earlier state
            return False


class Settling:
    """Makes a check that held before the last action go on holding until that is answered."""

    def __init__(
        self,
        journal: Journal,
        steps: Steps,
        systems: InstalledSystems,
        last_action: LastAction,
        waits: Waits,
        seconds: float,
    ) -> None:
        self._journal = journal
        self._steps = steps
        self._systems = systems
        self._last_action = last_action
        self._waits = waits
        self._seconds = seconds

    def expect(self, checks: Sequence[StateCheck]) -> None:
        """Wait until the checks hold as a result of the last action, or throughout the window."""
        views = [check.view for check in checks]

        def find_problems() -> list[str]:
            return [problem for c in checks for problem in c.problems_in(c.view.objects)]

        def came_to_hold() -> bool:
            return action is not None and sum(self._came_to_hold(c, action) for c in checks) > 0

        def is_result() -> bool:
            for view in views:
                view.update()
            self._waits.eventually(views, find_problems)
            return came_to_hold()

        self._waits.expect(views, find_problems)
        if (step := self._steps.current).window is not None and self._are_all_stopped(
            self._systems.reaching(), or_simulated=True
        ):
            doubt = "No system was running during the window, so this says nothing about one."
            step.warn("system-not-running", doubt)
        if (action := self._unanswered()) is None:
            return
        if not (came_to_hold() or self.wait_for_answer(is_result, [v.query for v in views])):
            for view in views:  # the answer was seen on another watch
                view.refresh()
            self._waits.eventually(views, find_problems)
        find_problems()  # last, since a check may keep what it saw

    def poll(self, find_problems: Callable[[], list[str]]) -> None:
        """As `expect`, for what cannot be watched. What holds at once may predate the When."""
        held_at_once = True

        def noting() -> list[str]:
            nonlocal held_at_once
            problems = find_problems()
            held_at_once &= not problems
            return problems

        self._waits.poll(noting)
        if held_at_once and self.wait_after_when():
            self._waits.poll(find_problems)

    def wait_after_when(self) -> bool:
        """In the first Then after a When, wait for a system's answer. False if none was due."""
        step, action = self._steps.current, self._unanswered()
        is_first = step.is_then and self._last_action.unchecked_when is not None
        is_due = is_first and step.window is None and bool(action and self._systems.names)
        if is_due:
            self.wait_for_answer(lambda: False)
        return is_due

    def wait_for_answer(
        self, is_decided: Callable[[], bool], queries: Sequence[Query] = ()
    ) -> bool:
        """Wait until the last action is answered or has had its time. True if decided sooner."""
        if (action := self._unanswered()) is None:
            return False
        step, began = self._steps.current, time.monotonic()
        first_checked = action.first_checked = action.first_checked or began
        # Kubernetes' own controllers answer for built-in kinds, and they are not the system.
        journal = action.elsewhere or self._journal
        written = [
            (View(journal, Query.of(ref), Listing([obj], resource_version_of(obj))), obj)
            for ref, obj in action.written.items()
            if not ref.kind.is_built_in and not has_reconciled(obj, _generation(obj))
        ]
        views = [view for view, _ in written]
        views += [View(self._journal, query, Listing([], action.start)) for query in queries]
        while True:
            for view in views:
                view.update()
            if is_decided():
                return True
            now = [(obj, _generation(left)) for view, left in written for obj in view.objects]
            behind = [obj for obj, generation in now if is_behind(obj, generation)]
            is_busy = bool(behind) or any(is_reconciling(*each) for each in now)
            # A status on another cluster does not show that this one's systems have had their turn.
            is_done = bool(now) and not action.elsewhere and all(has_reconciled(*e) for e in now)
            seconds = self._seconds * (_LONGER_IF_BEHIND if behind else 1)
            is_late = time.monotonic() >= first_checked + seconds
            if is_late or ((action.has_answer or is_done) and not is_busy):
                self._last_action.settle()
            elif (
                left := min(first_checked + seconds, began + step.timeout) - time.monotonic()
            ) > 0:
                self._waits.pause(views, left)
                continue
            if behind and is_late:
                step.warn("status-behind", _behind_message(behind[0], seconds))
            return False

    def warn_unless_new(self, what: str, has_one_since: Callable[[Moment], bool]) -> None:
        """Warn if the first check after a When finds only what came before, even after a wait."""
        step, when = self._steps.current, self._last_action.unchecked_when
        if when is None or not step.is_then or step.window is not None:
            return
        began = time.monotonic()
        # An answer does not end this wait, since an Event is often written after the status.
        while not has_one_since(when):
            if time.monotonic() < began + min(self._seconds, step.timeout):
                self._waits.pause([], _POLL_SECONDS)
                continue
            if action := self._last_action.pending:
                action.first_checked = action.first_checked or began
            if not (self.wait_for_answer(lambda: has_one_since(when)) or has_one_since(when)):
                step.warn("before-action", _before_message(what))
            return

    def _unanswered(self) -> Action | None:
        """Return the last action, unless it is settled or no system is there to answer it."""
        return None if self._are_all_stopped(self._systems.names) else self._last_action.pending

    def _are_all_stopped(self, names: Sequence[str], *, or_simulated: bool = False) -> bool:
        able = [m for m in self._systems if (m.pods.workloads or m.pods.hidden) and m.name in names]
        return bool(able) and all(
            m.system.is_stopped or (or_simulated and m.is_simulated) for m in able
        )

    def _came_to_hold(self, check: StateCheck, action: Action) -> bool:
        """Whether the versions that have arrived show that a check did not hold before an action.

        Notes an answer, if it was somebody else's write that made the check hold.
        """
        warnings = self._steps.current.warnings
        earlier_warnings = list(warnings)
        before = self._objects_before(check.view, action.start)
        replay = View(self._journal, check.view.query, Listing(before, action.start))
        held_before = holds = check.holds_for(before)
        is_new = False
        for entry in replay.advance():
            held, holds = holds, check.holds_for(replay.objects)
            if holds and not held:
                is_own = entry.resource_version <= action.end
                # What is missing from a new object was missing before it, too.
                is_absence = (
                    is_own and entry.type == "ADDED" and check.holds_for([_bare(entry.obj)])
                )
                # An operator may bring back what the scenario has deleted.
                may_return = is_own and entry.type == "DELETED" and _has_custom_owner(entry.obj)
                is_new = not (held_before or is_absence or may_return)
                is_status = _is_built_in_status(check.view, before, entry.obj)
                action.has_answer |= not is_own and (entry.type == "DELETED" or not is_status)
            before = replay.objects
        warnings[:] = earlier_warnings  # what the check says of past states is not about this step
        return is_new

    def _objects_before(self, view: View, resource_version: int) -> list[Object]:
        """Return a view's objects as of a resourceVersion, or else their oldest known versions."""
        states: dict[str, Object | None] = {}
        for entry in view.feed.after(self._journal.start):
            if entry.resource_version <= resource_version:
                states[uid_of(entry.obj)] = None if entry.type == "DELETED" else entry.obj
            else:
                states.setdefault(uid_of(entry.obj), None if entry.type == "ADDED" else entry.obj)
        for obj in view.objects:
            if resource_version_of(obj) <= resource_version or uid_of(obj) not in states:
                states[uid_of(obj)] = obj
        return [obj for obj in states.values() if obj and view.query.matches(obj)]


def _generation(obj: Object) -> int:
    return int(obj["metadata"].get("generation", 0))


def _has_custom_owner(obj: Object) -> bool:
    owners = obj["metadata"].get("ownerReferences") or []
    return not all(is_built_in_group(each["apiVersion"].rpartition("/")[0]) for each in owners)


def _bare(obj: Object) -> Object:
    metadata = {"name": name_of(obj), "namespace": namespace_of(obj)}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}


def _is_built_in_status(view: View, before: list[Object], obj: Object) -> bool:
    """Whether a write left a built-in kind's spec alone, as Kubernetes' own controllers do."""
    kind = view.query.kind
    is_same = any(uid_of(o) == uid_of(obj) and o.get("spec") == obj.get("spec") for o in before)
    return kind.is_built_in and kind.has_status and is_same


def _before_message(what: str) -> str:
    return (
        f"Each such {what} came before the last When, so none is its result. Check for something "
        "that only this action causes, or move this step before the When."
    )


def _behind_message(obj: Object, seconds: float) -> str:
    return (
        f'This held before the last action, and after {seconds:g} s {obj["kind"]} "{name_of(obj)}" '
        "still reports on an earlier generation, so it may not be that action's result. Wait for "
        "something that the system does in response first."
    )
