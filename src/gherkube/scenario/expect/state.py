"""Reads and checks objects as they are now: one, a selection, or partial manifests."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.fields import matches
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.seen import named, values_read
from gherkube.checks.segments import Segments, format_path
from gherkube.checks.selectors import Selector
from gherkube.clusters.base import stays_running
from gherkube.errors import CheckFailed, InputError
from gherkube.kube.api import Listing, Ref
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import (
    Object,
    is_terminating,
    name_of,
    namespace_of,
    resource_version_of,
    title_of,
)
from gherkube.kube.view import Query, View
from gherkube.kube.workloads import is_ready
from gherkube.scenario.base import ScenarioBase
from gherkube.scenario.near_values import object_warnings
from gherkube.scenario.settling import StateCheck
from gherkube.scenario.simulated_pods import how_to_steer
from gherkube.scenario.system_monitor import refuse_simulated
from gherkube.scenario.target import Target
from gherkube.scenario.waits import refuse_gap

Seen = Callable[[Object], Sequence[tuple[Segments, Any]]]
"""Picks the values of an object that a report shows for a step that passed."""

T = TypeVar("T")

_QUIET_SECONDS = 1.0
_NEEDS_A_RUNNING_POD = {
    "Pod": ("phase", "containerStatuses", "initContainerStatuses"),
    "Job": ("succeeded", "failed", "conditions", "completionTime"),
}


class StateChecks(ScenarioBase):
    """The present state of objects."""

    def expect(
        self, target: Target, check: Check, *, seen: Seen | None = None, terminating: bool = False
    ) -> list[Object]:
        """Wait until a check holds for the target, and return the objects that satisfied it.

        A report shows what a built-in check read, or the values that `seen` picks, or else the
        status. A selection leaves out terminating objects, unless `terminating` is set.

        Example:
            from gherkube.checks.fields import field_is

            web = scenario.target("Deployment", "web")
            scenario.expect(web, field_is(FieldPath(".status.readyReplicas"), 1))
        """
        if bystanders := self._state.bystanders:
            bystanders.accept(self._lookup.query(target))
        objects = self._expect(target, check, self._state.settling.expect, terminating)
        self._note_checked(objects, check, seen)
        for obj in objects:
            for code, message in object_warnings(check, obj):
                self.warn(code, message)
        return deepcopy(objects)

    def _await(
        self, target: Target, check: Check, *, seen: Seen | None = None, terminating: bool = False
    ) -> list[Object]:
        """As `expect`, for a step that needs a state in order to go on, and gives no verdict."""

        def wait(checks: Sequence[StateCheck]) -> None:
            (only,) = checks
            self._waits.expect([only.view], lambda: only.problems_in(only.view.objects))

        objects = self._expect(target, check, wait, terminating)
        if seen:
            self._note_checked(objects, check, seen)
        return deepcopy(objects)

    def _note_checked(self, objects: list[Object], check: Check, seen: Seen | None = None) -> None:
        """Show in the reports the values by which a check passed."""
        if seen:
            self._note_values(objects, lambda obj: named(seen(obj)))
        elif objects and values_read(check, objects[0]) is not None:
            self._note_values(objects, lambda obj: values_read(check, obj) or [])
        else:
            self._step.record_read(objects)

    def _expect(
        self,
        target: Target,
        check: Check,
        wait: Callable[[Sequence[StateCheck]], None],
        terminating: bool,
    ) -> list[Object]:
        view = self._lookup.view(self._lookup.query(target))
        check = self._lookup.validator.validated(view.query.kind, check)
        satisfied: list[Object] = []

        def problems_in(state: list[Object]) -> list[str]:
            objects = state if terminating else counted(view, state)
            if problem := self._count_problem(target, view, objects):
                return [problem]
            results = [(obj, _no_bool(check(obj), "a Mismatch")) for obj in objects]
            satisfied[:] = [obj for obj, mismatches in results if not mismatches]
            if target.quantifier == "some" and satisfied:
                return []
            for obj, mismatches in results:
                self._refuse_simulated(obj, mismatches)
            return [line for obj, found in results for line in self._describe(obj, found)]

        wait([StateCheck(view, problems_in)])
        return satisfied

    def get(self, target: Target) -> Object:
        """Wait until the object exists, and return it."""
        if target.name is None and target.quantifier != "the only":
            raise InputError(f'This needs one object. Write "the only" for "{target.quantifier}".')
        view = self._lookup.view(self._lookup.query(target))

        def find_problems() -> list[str]:
            problem = self._count_problem(target, view, counted(view))
            return [problem] if problem else []

        self._waits.eventually([view], find_problems)
        self._masker.learn(counted(view)[0])
        self._step.record_read(counted(view))
        return deepcopy(counted(view)[0])  # the journal keeps the original

    def find(self, target: Target) -> Object | None:
        """Return the object as it is now, or None, without waiting."""
        view = self._lookup.view(self._lookup.query(target))
        if len(objects := counted(view)) > 1:
            names = ", ".join(sorted(map(name_of, objects)))
            raise CheckFailed(f"{target} could be any of {names}")
        for obj in objects:
            self._masker.learn(obj)
        self._step.record_read(objects)
        return deepcopy(next(iter(objects), None))

    def versions(self, target: Target) -> list[Object]:
        """Return each version of the target that was written since the scenario began, in order.

        Raises Inconclusive if the watch lost some.
        """
        start = Listing([], self._state.namespace.resource_version)
        view = self._lookup.view(self._lookup.query(target), start)
        versions: list[Object] = []

        def take_arrivals() -> None:
            versions.extend(entry.obj for entry in view.advance() if entry.type != "DELETED")
            refuse_gap(view)

        self._waits.catch_up([view], take_arrivals)
        return deepcopy(versions)

    def poll(self, judge: Callable[[], list[str]]) -> None:
        """Wait for something that cannot be watched. `judge` returns a line for each problem.

        Example:
            scenario.poll(lambda: [] if bucket.exists() else ["the bucket does not exist"])
        """
        self._waits.poll(lambda: _no_bool(judge(), "a line"))

    def ref(self, target: Target) -> Ref:
        """Return the address of a named object at once, or of a selected one once it exists."""
        query = self._lookup.query(target)
        if query.name is None:
            return Ref.of(query.kind, self.get(target))
        self._lookup.watch(query)
        return Ref(query.kind, query.namespace, query.name)

    def expect_manifests(self, expectations: Sequence[Object]) -> None:
        """Check that each partial manifest matches its namesake or, if nameless, some object."""
        if not expectations:
            raise InputError("No manifest is expected, so this would prove nothing.")
        wanted, checks = [], []
        for expected in expectations:
            ref, located = self._api.locate(expected, self.namespace)
            query = Query(ref.kind, ref.namespace, ref.name or None)
            view = self._lookup.view(self._lookup.confine(query, namespace_of(expected)))
            checks.append(check := matches(located))
            wanted.append((view, self._lookup.validator.validated(ref.kind, check)))

        def problems_of(view: View, check: Check, state: list[Object]) -> list[str]:
            results = [self._describe(obj, check(obj)) for obj in counted(view, state)]
            return min(results, key=len) if results else [self._absence(view)]

        self._state.settling.expect([StateCheck(v, partial(problems_of, v, c)) for v, c in wanted])
        for (view, _), check, expected in zip(wanted, checks, expectations, strict=True):
            matching = list(islice((obj for obj in counted(view) if not check(obj)), 1))
            self._note_checked(matching, check)
            if not {"deletionTimestamp", "finalizers"} & {*(expected.get("metadata") or ())}:
                for obj in filter(is_terminating, matching):
                    advice = "If that is meant, write `is terminating` and `matches:`."
                    self.warn("terminating-counted", f"{title_of(obj)} has been deleted. {advice}")

    def expect_settled(self, target: Target) -> None:
        """Wait until the object has not changed for a second; in a window, allow no change."""
        ref = Ref.of(self._lookup.kind(target.kind), last := self.get(target))
        view = self._lookup.view(Query.of(ref))
        if self._step.window is not None:
            start = view.objects
            self._waits.throughout(
                [view], lambda: [] if view.objects == start else [f"{ref} changed"]
            )
            self.note(f"{ref} stayed at resourceVersion {resource_version_of(last)}")
            return
        if not view.feed.is_watchable:
            refuse_gap(view)
        began = changed = time.monotonic()
        versions, paths = 0, set[str]()

        def take_arrivals() -> None:
            nonlocal changed, last, versions
            for entry in view.advance():
                moved = differences(without_bookkeeping(last), without_bookkeeping(entry.obj))
                paths.update(format_path(path) for path, _, _ in moved)
                changed, last, versions = time.monotonic(), entry.obj, versions + 1
            if view.has_gap:
                view.refresh()
                changed = time.monotonic()

        while not (view.objects and time.monotonic() - changed >= _QUIET_SECONDS):
            if time.monotonic() - began > self._step.timeout and (
                changed > began or not view.objects
            ):
                fields = ", ".join(sorted(paths)) or "bookkeeping fields"
                loop = f"{ref} keeps changing: {versions} versions, in {fields}"
                self._waits.time_out([loop if view.objects else self._absence(view)])
            left = changed + _QUIET_SECONDS - time.monotonic()
            self._waits.pause([view], left if view.objects else _QUIET_SECONDS)
            take_arrivals()
            if time.monotonic() - changed >= _QUIET_SECONDS:
                self._waits.catch_up([view], take_arrivals)
        self._last_action.settle()
        quiet = f"for {_QUIET_SECONDS:g} s"
        self.note(f"{ref} stayed at resourceVersion {resource_version_of(last)} {quiet}")

    def _count_problem(self, target: Target, view: View, objects: list[Object]) -> str | None:
        if not objects:
            return self._absence(view)
        if len(objects) > 1 and target.quantifier == "the only":
            names = ", ".join(sorted(map(name_of, objects)))
            plural = view.query.kind.plural
            return f'{len(objects)} {plural} are labelled "{target.selector}": {names}'
        return None

    def _absence(self, view: View) -> str:
        query = view.query
        where = f' in namespace "{query.namespace}"' if query.namespace else ""
        if query.name:
            return f'{query.kind.name} "{query.name}" does not exist{where}'
        labelled = f' labelled "{query.selector.text}"' if query.selector else ""
        own = " that is this scenario's" if query.hides else ""
        return f"there is no {query.kind.name}{labelled}{where}{own}"

    def _refuse_simulated(self, obj: Object, mismatches: list[Mismatch]) -> None:
        needed = _NEEDS_A_RUNNING_POD.get(obj["kind"], ())
        if not any(m.path[:2] == ("status", field) for m in mismatches for field in needed):
            return
        # As they are now, since this may be a version from before they were steered.
        if obj["kind"] == "Pod":
            pods = self._api.list(PODS, namespace_of(obj), name=name_of(obj)).items
            pods = [pod for pod in pods if pod["status"] == obj["status"]]
        elif obj.get("status", {}).get("ready"):
            selector = Selector.of(obj["spec"]["selector"]).text
            pods = self._api.list(PODS, namespace_of(obj), selector=selector).items
        else:
            return
        if pods and all(stays_running(pod) and is_ready(pod) for pod in pods):
            refuse_simulated(
                pods, how_to_steer(self._api, pods[0]), *self._describe(obj, mismatches)
            )


def _no_bool(problems: list[T], each: str) -> list[T]:
    """Refuse a predicate's result, since False or None would read as "no problem"."""
    if problems is None or isinstance(problems, bool):
        raise InputError(
            f"The function returned {problems}. Return a list with {each} for each problem, which "
            "is empty if the check holds."
        )
    return problems


def counted(view: View, state: list[Object] | None = None) -> list[Object]:
    """Return the view's objects, or another state, without a selection's terminating ones."""
    objects = view.objects if state is None else state
    return [obj for obj in objects if view.query.name or not is_terminating(obj)]
