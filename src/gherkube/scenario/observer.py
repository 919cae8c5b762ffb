"""Checks of the present: one object, a selection, a count, or partial manifests."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.fields import matches
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.paths import Segments, format_path
from gherkube.checks.selectors import Selector
from gherkube.clusters.base import is_simulated
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.context import Context
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits

Seen = Callable[[Object], Sequence[tuple[Segments, Any]]]
"""Picks the values of an object that a report shows for a step that passed."""

_QUIET_SECONDS = 1.0
_NEEDS_A_RUNNING_POD = {
    "Pod": ("phase", "containerStatuses", "initContainerStatuses"),
    "Job": ("succeeded", "failed", "conditions", "completionTime"),
}


class Observer:
    def __init__(self, context: Context, waits: Waits) -> None:
        self._context = context
        self._waits = waits

    def expect(
        self, target: Target, check: Check, *, seen: Seen | None = None, terminating: bool = False
    ) -> list[Object]:
        """Wait until a check holds for the target, and return the objects that satisfied it.

        A selection leaves out terminating objects, unless `terminating` is set.
        """
        view = self._context.view(self._context.query(target))
        satisfied: list[Object] = []

        def judge() -> list[str]:
            objects = _counted(view, terminating)
            if problem := self._count_problem(target, view, objects):
                return [problem]
            verdicts = [(obj, check(obj)) for obj in objects]
            satisfied[:] = [obj for obj, mismatches in verdicts if not mismatches]
            if target.quantifier == "some" and satisfied:
                return []
            for obj, mismatches in verdicts:
                self._refuse_simulated(obj, mismatches)
            return [line for obj, found in verdicts for line in self._context.describe(obj, found)]

        self._waits.expect([view], judge)
        for obj in satisfied[:3] if seen else ():
            show = self._context.masker.formatter_for(obj)
            self._context.notes += [
                f"{title_of(obj)} {format_path(path)}: {show(path, value)}"
                for path, value in (seen(obj) if seen else ())
            ]
        return satisfied

    def get(self, target: Target) -> Object:
        """The object as it is now, once it exists."""
        if target.name is None and target.quantifier != "the only":
            raise InputError(f'This needs one object. Write "the only" for "{target.quantifier}".')
        view = self._context.view(self._context.query(target))

        def judge() -> list[str]:
            problem = self._count_problem(target, view, _counted(view))
            return [problem] if problem else []

        self._waits.eventually([view], judge)
        self._context.masker.learn(_counted(view)[0])
        return _counted(view)[0]

    def ref(self, target: Target) -> Ref:
        """The address of a named object at once, or of a selected one once there is just one."""
        query = self._context.query(target)
        if query.name is None:
            return Ref.of(query.kind, self.get(target))
        self._context.look_at(query)
        return Ref(query.kind, query.namespace, query.name)

    def expect_absent(self, target: Target) -> None:
        view = self._context.view(self._context.query(target))
        self._waits.expect([view], lambda: [_presence(obj) for obj in _counted(view)])

    def expect_count(
        self,
        count: int,
        kind: str,
        *,
        selector: str | None = None,
        namespace: str | None = None,
        owner: Target | None = None,
    ) -> None:
        context = self._context
        resolved, holder = context.kind(kind), self.get(owner) if owner else None
        if holder and resolved.namespaced and namespace is None:
            namespace = namespace_of(holder)
        labels = None if selector is None else Selector(selector)
        view = context.view(
            Query(resolved, context.namespace_for(resolved, namespace), None, labels)
        )

        def judge() -> list[str]:
            found = [o for o in _counted(view) if not holder or uid_of(holder) in owner_uids(o)]
            names = f": {', '.join(sorted(map(name_of, found)))}" if found else ""
            wrong = f"expected {count} {resolved.plural}, found {len(found)}{names}"
            return [] if len(found) == count else [wrong]

        self._waits.expect([view], judge)

    def expect_manifests(self, expectations: Sequence[Object]) -> None:
        """Each partial manifest matches its namesake or, if nameless, some object of its kind."""
        context = self._context
        wanted = []
        for expected in expectations:
            ref, placed = context.api.locate(expected, context.namespace)
            view = context.view(Query(ref.kind, ref.namespace, ref.name or None))
            wanted.append((view, matches(placed)))

        def problems_of(view: View, check: Check) -> list[str]:
            verdicts = [context.describe(obj, check(obj)) for obj in _counted(view)]
            return min(verdicts, key=len) if verdicts else [self._absence(view)]

        views = [view for view, _ in wanted]
        self._waits.expect(views, lambda: [p for v, check in wanted for p in problems_of(v, check)])

    def expect_settled(self, target: Target) -> None:
        """Wait for a second without a new version; in a window, demand none at all."""
        context = self._context
        ref = Ref.of(context.kind(target.kind), last := self.get(target))
        view = context.view(Query.of(ref))
        if context.window is not None:
            start = view.objects
            self._waits.throughout(
                [view], lambda: [] if view.objects == start else [f"{ref} changed"]
            )
            return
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
            if time.monotonic() - began > context.timeout and changed > began:
                fields = ", ".join(sorted(paths)) or "bookkeeping fields"
                loop = f"{ref} keeps changing: {versions} versions, in {fields}"
                self._waits.time_out([loop if view.objects else self._absence(view)])
            left = changed + _QUIET_SECONDS - time.monotonic()
            self._waits.pause([view], left if view.objects else _QUIET_SECONDS)
            take_arrivals()
            if time.monotonic() - changed >= _QUIET_SECONDS:
                self._waits.catch_up([view], take_arrivals)

    def _count_problem(self, target: Target, view: View, objects: list[Object]) -> str | None:
        if not objects:
            return self._absence(view)
        if len(objects) > 1 and target.quantifier == "the only":
            names = ", ".join(sorted(map(name_of, objects)))
            return (
                f'{len(objects)} {view.query.kind.plural} are labelled "{target.selector}": {names}'
            )
        return None

    def _absence(self, view: View) -> str:
        query = view.query
        where = f' in namespace "{query.namespace}"' if query.namespace else ""
        if query.name:
            return f'{query.kind.name} "{query.name}" does not exist{where}'
        labelled = f' labelled "{query.selector.text}"' if query.selector else ""
        return f"there is no {query.kind.name}{labelled}{where}"

    def _refuse_simulated(self, obj: Object, mismatches: list[Mismatch]) -> None:
        fields = _NEEDS_A_RUNNING_POD.get(obj["kind"], ())
        if not any(m.path[:2] == ("status", field) for m in mismatches for field in fields):
            return
        pods = [obj]
        if obj["kind"] == "Job" and obj.get("status", {}).get("ready"):
            selector = Selector.of(obj["spec"]["selector"]).text
            pods = self._context.api.list(PODS, namespace_of(obj), selector=selector).items
        if pods and all(map(is_simulated, pods)):
            problems = "\n".join(f"  {line}" for line in self._context.describe(obj, mismatches))
            raise Inconclusive(f"{simulation_notice(pods[0])}\n{problems}")


def simulation_notice(pod: Object) -> str:
    return (
        f"This can never hold: {title_of(pod)} is only simulated, so it is Ready without running. "
        "Tag the scenario @requires:real-pods, or give the image a `command` in gherkube.yaml."
    )


def owner_uids(obj: Object) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences") or []]


def _counted(view: View, terminating: bool = False) -> list[Object]:
    """Terminating objects do not count in a selection."""
    return [
        obj for obj in view.objects if view.query.name or terminating or not is_terminating(obj)
    ]


def _presence(obj: Object) -> str:
    if not is_terminating(obj):
        return f"{title_of(obj)} exists"
    finalizers = ", ".join(obj["metadata"].get("finalizers") or [])
    return f"{title_of(obj)} is terminating" + (f", held by {finalizers}" if finalizers else "")
