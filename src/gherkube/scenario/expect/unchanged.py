"""Checks that an object has not changed, in every version since a write or remembering."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.edits import without_overridden
from gherkube.checks.fields import field_present
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.rollout import pods_left_out, rolled_out
from gherkube.checks.seen import named, values_at
from gherkube.checks.segments import ABSENT, Segments, format_path, value_at
from gherkube.errors import InputError
from gherkube.kube.api import Listing, Ref
from gherkube.kube.objects import Object, is_terminating, resource_version_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.expect.evidence import EvidenceChecks
from gherkube.scenario.expect.remembered import Remembered, RememberedChecks, concrete_path
from gherkube.scenario.target import Target
from gherkube.scenario.written_fields import WrittenField, without


class UnchangedChecks(RememberedChecks, EvidenceChecks):
    """What has not changed."""

    def expect_preserved(self, target: Target, path: str | Segments | None = None) -> None:
        """Check that what the scenario wrote has stayed in every version since. Needs evidence.

        Without a path, that is all that it wrote after creating the object.

        Example:
            scenario.annotate(web, {"note": "mine"})
            scenario.reconcile(widget)
            scenario.expect_preserved(web)
        """
        ref = self.ref(target)
        written = [each for each in self._state.written.on(ref) if not each.at_creation]
        if path is not None:
            field = FieldPath(path) if isinstance(path, str) else FieldPath.of(path)
            written = self._written_at(ref, field)
        if not written:
            raise InputError(
                f"This scenario has not changed {ref} since creating it, so nothing can be "
                "preserved. A script's writes do not count; for those, use `is unchanged`."
            )
        first = min(written, key=lambda each: each.resource_version)
        remembered = Remembered(first.ref, first.stored, first.resource_version)
        view = self._view_from(remembered)
        paths = dict.fromkeys(each.path for each in written)

        def kept(obj: Object) -> list[Mismatch]:
            in_force = [each for each in written if each.is_in_force(view.resource_version)]
            found = [mismatch for each in in_force for mismatch in each.mismatches(obj)]
            if found or (effective := without_overridden(obj)) == obj:
                return found
            return [
                replace(mismatch, problem="a later entry of `env` overrides it")
                for each in in_force
                if not each.mismatches(without_overridden(each.stored))
                for mismatch in each.mismatches(effective)
            ]

        self._expect_always(remembered, view, kept)
        self._note_values(view.objects, lambda obj: named([(p, value_at(obj, p)) for p in paths]))

    def expect_unchanged(self, target: Target, *, except_for: Sequence[str] = ()) -> None:
        """Check that no version differs from the remembered one. Needs evidence.

        Bookkeeping fields such as `resourceVersion` do not count, nor do the paths in `except_for`.

        Example:
            scenario.remember(secret)
            scenario.reconcile(widget)
            scenario.expect_unchanged(secret)
        """
        remembered, exceptions = self._recall(target), [FieldPath(path) for path in except_for]
        self._lookup.validator.require_paths(remembered.ref.kind, exceptions, remembered.obj)

        def comparable(obj: Object) -> Object:
            paths = {where for field in exceptions for where, _ in field.locate(obj)}
            for where in sorted(
                paths, key=lambda p: [(isinstance(s, str), s) for s in p], reverse=True
            ):
                obj = without(obj, where)
            return without_bookkeeping(obj)

        before = comparable(remembered.obj)
        if not any(before.values()):
            raise InputError("`except` leaves nothing to compare, so this would prove nothing.")

        def unchanged(obj: Object) -> list[Mismatch]:
            moved = differences(before, comparable(obj))
            return [Mismatch(path, "it changed", old, new) for path, old, new in moved]

        view = self._view_from(remembered)
        self._expect_always(remembered, view, unchanged)
        first, last = (resource_version_of(obj) for obj in (remembered.obj, view.objects[0]))
        span = f"is still at resourceVersion {last}"
        if first != last:
            span = f"had no other change from resourceVersion {first} to {last}"
        self.note(f"{remembered.ref} {span}")

    def expect_field_unchanged(self, target: Target, path: str) -> None:
        """Check that a field has kept its remembered value in every version. Needs evidence."""
        remembered, field = self._recall(target), FieldPath(path)
        self._lookup.validator.require_paths(remembered.ref.kind, [field], remembered.obj)
        if (before := field.get(remembered.obj)) is ABSENT:
            problem = self._describe(remembered.obj, field_present(field)(remembered.obj))[0]
            raise InputError(
                f"The field was not there when the object was remembered. {problem}\n"
                "To show that it stays away, write `for N seconds, … is absent`."
            )
        where = concrete_path(field, remembered.obj)

        def unchanged(obj: Object) -> list[Mismatch]:
            now = field.get(obj)
            changed = Mismatch(where, "it changed", before, now)
            return [] if same_value(before, now, where) else [changed]

        self._expect_always(remembered, self._view_from(remembered), unchanged)
        self._note_values([remembered.obj], partial(values_at, field))

    def expect_not_recreated(self, target: Target) -> None:
        """Check that the remembered object has not been deleted since. Needs evidence."""
        remembered = self._recall(target)
        self._expect_always(remembered, self._view_from(remembered), lambda _: [])
        self.note(f"{remembered.ref} still has the uid {uid_of(remembered.obj)}")

    def expect_rollouts(self, target: Target, count: int) -> None:
        """Wait until a remembered workload has rolled out exactly so often. Needs evidence."""
        remembered = self._recall(target)
        rolled_out(remembered.obj)  # refuses a kind that has no rollouts
        view, templates = self._view_from(remembered), [remembered.obj["spec"]["template"]]

        def at_most(obj: Object) -> list[Mismatch]:
            if obj["spec"]["template"] != templates[-1] and not obj["spec"].get("paused"):
                templates.append(obj["spec"]["template"])
            if (begun := len(templates) - 1) <= count:
                return []
            moved = differences(templates[-2], templates[-1])
            return [
                Mismatch((), f"expected {count} rollouts, and this change began number {begun}"),
                *(Mismatch(("spec", "template", *path), "", old, new) for path, old, new in moved),
            ]

        def reached() -> list[str]:
            if self._problems_since(remembered, view, at_most)():
                return []  # broken already; reported below
            obj, seen = view.objects[0], len(templates) - 1
            too_few = [Mismatch((), f"expected {count} rollouts, found {seen}")]
            unfinished = rolled_out(obj) if count and seen >= count else []
            return self._describe(obj, too_few if seen < count else unfinished)

        self._waits.eventually_without_gaps(view, reached)
        self._expect_always(remembered, view, at_most)
        self.note(f"{remembered.ref} began {len(templates) - 1} rollout{'s' * (count != 1)}")
        if count and (doubt := pods_left_out(view.objects[0])):
            self.warn("pods-left-out", f"{remembered.ref} {doubt}.")

    def _expect_always(self, remembered: Remembered, view: View, check: Check) -> None:
        with self._with_evidence(self._subject(remembered.obj, since=remembered.moment)):
            self._waits.throughout([view], self._problems_since(remembered, view, check))

    def _problems_since(
        self, remembered: Remembered, view: View, check: Check
    ) -> Callable[[], list[str]]:
        def find_problems() -> list[str]:
            if not view.objects:
                return [f"{remembered.ref} was deleted"]
            obj = view.objects[0]
            if uid_of(obj) != uid_of(remembered.obj):
                return [f"{remembered.ref} was deleted and recreated"]
            if is_terminating(obj) and not is_terminating(remembered.obj):
                return [f"{remembered.ref} is being deleted"]
            return self._describe(obj, check(self._comparable(remembered, obj)))

        return find_problems

    def _view_from(self, remembered: Remembered) -> View:
        start = Listing([remembered.obj], remembered.resource_version)
        return self._lookup.view(Query.of(remembered.ref), start)

    def _written_at(self, ref: Ref, field: FieldPath) -> list[WrittenField]:
        all_written = self._state.written.on(ref)
        paths = [field.plain] if field.plain else []
        if all_written:
            paths = [where for where, _ in field.locate(all_written[-1].stored)] or paths
        written = [
            part for where in paths for each in all_written if (part := each.narrowed(where))
        ]
        if not written:
            listed = ", ".join(sorted({format_path(each.path) for each in all_written})[:12])
            raise InputError(
                f"This scenario never set {field} on {ref}, so it cannot be preserved. "
                + (f"It set {listed}. " if listed else "")
                + "For a field that others set, use `is remembered` and `is unchanged`."
            )
        return written
