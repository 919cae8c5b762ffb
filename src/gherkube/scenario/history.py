"""Memory, and claims that something did not happen: judged on every version, with evidence."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gherkube.checks.differences import differences, without_bookkeeping
from gherkube.checks.fields import field_present, key_bytes
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import ABSENT, Check, Mismatch
from gherkube.checks.paths import FieldPath, Segments, format_path, value_at, with_value
from gherkube.checks.rollout import rolled_out
from gherkube.clusters.base import is_simulated
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.api import Listing, Ref
from gherkube.kube.objects import Object, is_terminating, resource_version_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.claims import Claim, Claims
from gherkube.scenario.context import Context
from gherkube.scenario.editor import Put
from gherkube.scenario.observer import Observer, simulation_notice
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits
from gherkube.scenario.writer import target_at


@dataclass(frozen=True)
class Baseline:
    ref: Ref
    obj: Object
    resource_version: int
    moment: int = 0
    """On the evidence's clock."""


class History:
    def __init__(self, context: Context, waits: Waits, observer: Observer, claims: Claims) -> None:
        self._context = context
        self._waits = waits
        self._observer = observer
        self._claims = claims
        self._baselines: dict[object, Baseline] = {}
        self.recipe_writes: list[Put] = []
        """Writes that prove a reconcile; these are not changes."""

    def remember(self, target: Target) -> Object:
        """Make the object as it is now the starting point for the claims below."""
        context = self._context
        known_until = context.journal.watch(context.kind(target.kind)).past_resource_version
        ref = Ref.of(context.kind(target.kind), obj := self._observer.get(target))
        resource_version = max(resource_version_of(obj), known_until)
        baseline = Baseline(ref, obj, resource_version, context.evidence.now())
        self._baselines[ref.key] = self._baselines[target] = baseline
        return obj

    def read_field(self, target: Target, path: str) -> Any:
        """A field's value, once it has one."""
        field = FieldPath(path)
        return field.get(self._observer.expect(target, field_present(field), seen=field.locate)[0])

    def digest_of_field(self, target: Target, path: str) -> str:
        """SHA-256 of a string's UTF-8; of any other value's compact JSON with sorted keys."""
        value = self.read_field(target, path)
        if not isinstance(value, str):
            value = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(value.encode()).hexdigest()

    def digest_of_key(self, target: Target, key: str) -> str:
        """SHA-256 of the decoded value of a Secret's or ConfigMap's key."""
        in_data = field_present(FieldPath.of(("data", key)))
        found = self._observer.expect(
            target, lambda o: in_data(o) if key_bytes(o, key) is None else []
        )
        return hashlib.sha256(key_bytes(found[0], key) or b"").hexdigest()

    def expect_changed(self, target: Target, path: str) -> None:
        baseline, field = self._baseline(target), FieldPath(path)
        before = field.get(baseline.obj)

        def changed(obj: Object) -> list[Mismatch]:
            now = field.get(self._without_recipes(baseline, obj))
            place = _place(field, baseline.obj)
            if not same_value(before, now, place):
                return []
            return field_present(field)(obj) or [Mismatch(place, "it has not changed", actual=now)]

        self._observer.expect(target_at(baseline.ref), changed, seen=field.locate)

    def expect_preserved(self, target: Target, path: str | Segments | None = None) -> None:
        """A field as the scenario last set it; without a path, all that it set after creation."""
        ref = self._observer.ref(target)
        claims = [claim for claim in self._claims.on(ref) if not claim.at_creation]
        if path is not None:
            claims = self._claims_on(
                ref, FieldPath(path) if isinstance(path, str) else FieldPath.of(path)
            )
        if not claims:
            raise InputError(
                f"This scenario has not changed {ref} since creating it, so nothing can be "
                "preserved. A script's writes do not count; for those, use `is unchanged`."
            )
        first = min(claims, key=lambda claim: claim.resource_version)
        baseline = Baseline(first.ref, first.stored, first.resource_version)
        view = self._view_from(baseline)
        by_path = list(dict.fromkeys(format_path(claim.path) for claim in claims))

        def kept(obj: Object) -> list[Mismatch]:
            in_force = [claim for claim in claims if claim.is_in_force(view.resource_version)]
            return [mismatch for claim in in_force for mismatch in claim.mismatches(obj)]

        self._expect_always(baseline, view, kept)
        self._context.notes.append(f"{ref} kept {', '.join(by_path)}")

    def expect_unchanged(self, target: Target, *, except_for: Sequence[str] = ()) -> None:
        """The whole object, bookkeeping fields aside."""
        baseline, exceptions = self._baseline(target), [FieldPath(path) for path in except_for]

        def comparable(obj: Object) -> Object:
            places = {place for field in exceptions for place, _ in field.locate(obj)}
            for place in sorted(
                places, key=lambda p: [(isinstance(s, str), s) for s in p], reverse=True
            ):
                obj = _without(obj, place)
            return without_bookkeeping(obj)

        before = comparable(baseline.obj)

        def unchanged(obj: Object) -> list[Mismatch]:
            moved = differences(before, comparable(obj))
            return [Mismatch(path, "it changed", old, new) for path, old, new in moved]

        self._expect_always(baseline, self._view_from(baseline), unchanged)

    def expect_field_unchanged(self, target: Target, path: str) -> None:
        baseline, field = self._baseline(target), FieldPath(path)
        if (before := field.get(baseline.obj)) is ABSENT:
            problem = self._context.describe(baseline.obj, field_present(field)(baseline.obj))[0]
            raise InputError(
                f"The field was not there when the object was remembered. {problem}\n"
                "To show that it stays away, write `for N seconds, … is absent`."
            )
        place = _place(field, baseline.obj)

        def unchanged(obj: Object) -> list[Mismatch]:
            now = field.get(obj)
            return (
                []
                if same_value(before, now, place)
                else [Mismatch(place, "it changed", before, now)]
            )

        self._expect_always(baseline, self._view_from(baseline), unchanged)
        shown = self._context.masker.formatter_for(baseline.obj)(place, before)
        self._context.notes.append(f"{baseline.ref} {field} stayed {shown}")

    def expect_not_recreated(self, target: Target) -> None:
        baseline = self._baseline(target)
        self._expect_always(baseline, self._view_from(baseline), lambda _: [])

    def expect_rollouts(self, target: Target, count: int) -> None:
        """Its pod template changed exactly so often, and the last rollout finished."""
        baseline = self._baseline(target)
        rolled_out(baseline.obj)  # refuses a kind that has no rollouts
        view, templates = self._view_from(baseline), [baseline.obj["spec"]["template"]]

        def at_most(obj: Object) -> list[Mismatch]:
            if obj["spec"]["template"] != templates[-1]:
                templates.append(obj["spec"]["template"])
            if len(templates) - 1 <= count:
                return []
            moved = differences(templates[-2], templates[-1])
            return [
                Mismatch(
                    (),
                    f"expected {count} rollouts, and this change began number {len(templates) - 1}",
                ),
                *(Mismatch(("spec", "template", *path), "", old, new) for path, old, new in moved),
            ]

        def reached() -> list[str]:
            if self._judge(baseline, view, at_most)():
                return []  # broken already; reported below
            obj, seen = view.objects[0], len(templates) - 1
            too_few = [Mismatch((), f"expected {count} rollouts, found {seen}")]
            return self._context.describe(
                obj, too_few if seen < count else rolled_out(obj) if count else []
            )

        self._waits.eventually_without_gaps(view, reached)
        self._expect_always(baseline, view, at_most)

    def require_evidence(self, since: int = 0) -> None:
        """Fail unless the system has had its chance to do what is said not to have happened."""
        evidence = self._context.evidence
        controls = self._context.systems.values()
        pods = [pod for control in controls for pod in control.pods.live]
        if pods and all(map(is_simulated, pods)) and not any(c.system.is_stopped for c in controls):
            raise Inconclusive(simulation_notice(pods[0]))
        if not evidence.had_chance(since):
            raise Inconclusive(
                "No verdict: no reconcile was observed since the last "
                f"action or remembering. {evidence.caveat}".strip()
                + "\nPut `OBJECT is reconciled` "
                "or a repair before this step, or begin it with `for N seconds,`."
            )

    def _expect_always(self, baseline: Baseline, view: View, check: Check) -> None:
        self._waits.throughout([view], self._judge(baseline, view, check))
        self.require_evidence(baseline.moment)

    def _judge(self, baseline: Baseline, view: View, check: Check) -> Callable[[], list[str]]:
        def judge() -> list[str]:
            if not view.objects:
                return [f"{baseline.ref} was deleted"]
            obj = view.objects[0]
            if uid_of(obj) != uid_of(baseline.obj):
                return [f"{baseline.ref} was deleted and recreated"]
            if is_terminating(obj) and not is_terminating(baseline.obj):
                return [f"{baseline.ref} is being deleted"]
            return self._context.describe(obj, check(self._without_recipes(baseline, obj)))

        return judge

    def _view_from(self, baseline: Baseline) -> View:
        return self._context.view(
            Query.of(baseline.ref), Listing([baseline.obj], baseline.resource_version)
        )

    def _baseline(self, target: Target) -> Baseline:
        baseline = self._baselines.get(target) if target.name is None else None
        baseline = baseline or self._baselines.get(self._observer.ref(target).key)
        if baseline is None:
            raise InputError(
                f"There is nothing to compare with. Add `{target} is remembered` earlier."
            )
        return baseline

    def _claims_on(self, ref: Ref, field: FieldPath) -> list[Claim]:
        all_claims = self._claims.on(ref)
        places = [field.plain] if field.plain else []
        if all_claims:
            places = [place for place, _ in field.locate(all_claims[-1].stored)] or places
        claims = [
            part for place in places for claim in all_claims if (part := claim.narrowed(place))
        ]
        if not claims:
            written = ", ".join(sorted({format_path(claim.path) for claim in all_claims})[:12])
            raise InputError(
                f"This scenario never set {field} on {ref}, so it cannot be preserved. "
                + (f"It set {written}. " if written else "")
                + "For a field that others set, use `is remembered` and `is unchanged`."
            )
        return claims

    def _without_recipes(self, baseline: Baseline, obj: Object) -> Object:
        for put in reversed(self.recipe_writes):
            is_between = (
                baseline.resource_version
                < resource_version_of(put.after)
                <= resource_version_of(obj)
            )
            is_ours = put.ref.key == baseline.ref.key and is_between
            if is_ours and value_at(obj, put.path) == value_at(put.after, put.path):
                old = value_at(put.before, put.path)
                obj = _without(obj, put.path) if old is ABSENT else with_value(obj, put.path, old)
        return obj


def _without(obj: Object, path: Segments) -> Object:
    """Also drops the maps that this leaves empty, as the server would not have made them."""
    obj = with_value(obj, path, ABSENT)
    while len(path := path[:-1]) > 0 and isinstance(path[-1], str) and value_at(obj, path) == {}:
        obj = with_value(obj, path, ABSENT)
    return dict(obj)


def _place(field: FieldPath, obj: Object) -> Segments:
    hits = field.locate(obj)
    return hits[0][0] if hits else field.plain or (field.root,)
