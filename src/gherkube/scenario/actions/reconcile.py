"""Makes a system reconcile, and verifies that it did."""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from gherkube.checks.conditions import observed_generation
from gherkube.checks.field_managers import managers_of
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.progress import has_reconciled
from gherkube.checks.segments import ABSENT, value_at
from gherkube.config.model import Recipe, Tamper
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.actions.fields import FieldActions
from gherkube.scenario.evidence import Evidence
from gherkube.scenario.target import Target

_BUILT_IN_MANAGERS = {"kube-controller-manager", "kube-apiserver", "kube-scheduler", "kubelet"}
_NO_END = (
    "its status shows that a reconcile of generation {} has begun, but not that it has ended. If "
    "it never will, give its recipe a `tamper` and no `toggle`, or use `for N seconds,` instead"
)


class ReconcileActions(FieldActions):
    """Reconciles, which give evidence."""

    def reconcile(self, target: Target) -> None:
        """Make the object's system reconcile it, and wait for proof that it has.

        It follows the recipe for the kind under `reconcile:` in the system's config.

        Example:
            scenario.reconcile(scenario.target("Widget", "web"))
        """
        kind = self._lookup.kind(target.kind)
        recipe = self._recipe_for(kind)
        if recipe is None:
            raise InputError(
                f"No installed system has a recipe for reconciling a {kind.name}. Add one under "
                "`reconcile:` in gherkube.yaml, or write "
                '`is reconciled after setting "path" to VALUE`.'
            )
        self._record(self._follow(recipe, target), lambda: self._follow(recipe, target))

    def reconcile_by_setting(self, target: Target, path: str, value: Any) -> None:
        """Set a field, which must raise the generation, and wait for a result of that one."""
        recipe = self._recipe_for(self._lookup.kind(target.kind))

        def repeat() -> None:
            assert recipe and recipe.toggle
            self._toggle(target, recipe.toggle, partial(_other_value, recipe))
            if FieldPath(recipe.toggle).plain == FieldPath(path).plain:
                self._toggle(target, path, lambda _: value)

        found = [self._toggle(target, path, lambda _: value)]
        self._record(found, repeat if recipe and recipe.toggle else None)

    def expect_repair(self, target: Target, path: str, value: Any) -> None:
        """Set a field to a wrong value, and wait until the former one is back."""
        actor = self._step.actor

        def repair() -> Evidence | None:
            with self._state.steps.prefixed(actor=actor):
                return self._repair(target, path, lambda _: value)

        self._record([repair()], repair)

    def _follow(self, recipe: Recipe, target: Target) -> list[Evidence | None]:
        found = []
        if recipe.toggle:
            found.append(self._toggle(target, recipe.toggle, partial(_other_value, recipe)))
        if tamper := recipe.tamper:
            owned = self._find_owned(self.get(target), tamper)
            choose = partial(_tampered, tamper=tamper, is_secret=owned.kind.name == "Secret")
            found.append(self._repair(Target.of(owned), tamper.path, choose))
        return found

    def _record(self, found: list[Evidence | None], repeat: Callable[[], object] | None) -> None:
        """Record the first proof that was the system's. `repeat` would show that it has ended."""
        if evidence := next(filter(None, found), None):
            evidence = replace(evidence, moment=self._evidence.now())
            evidence.repeat = self._on_this_cluster(repeat) if repeat else None
            evidence.cluster = self._state.run.cluster_name
            evidence.reaching = self._state.systems.reaching()
            self._evidence.record(evidence)

    def _toggle(self, target: Target, path: str, choose: Callable[[Any], Any]) -> Evidence | None:
        write = self._replace_field(target, FieldPath(path), choose)
        self._state.written.record_reconcile_write(write)
        generation = write.after["metadata"].get("generation", 0)
        if generation <= write.before["metadata"].get("generation", 0):
            same = value_at(write.before, write.path) == value_at(write.after, write.path)
            raise Inconclusive(
                f"Setting {path} did not raise the generation of {write.ref}, so no reconcile can "
                "be shown. "
                + ("It had that value already." if same else "Set a field of its spec.")
            )
        if (early := observed_generation(write.after) or 0) >= generation:
            raise Inconclusive(
                f"The status of {write.ref} showed generation {early} as observed before "
                f"generation {generation} was written, so no reconcile can be shown."
            )

        def reconciled(obj: Object) -> list[Mismatch]:
            seen = observed_generation(obj)
            if uid_of(obj) != uid_of(write.after):
                return [Mismatch((), "it was deleted and recreated")]
            if has_reconciled(obj, generation):
                return []
            if seen is not None and seen >= generation:
                return [Mismatch((), _NO_END.format(generation))]
            shown = (
                "no observedGeneration" if seen is None else f"only generation {seen} as observed"
            )
            problem = f"generation {generation} was not reconciled; its status shows {shown}"
            return [Mismatch((), problem)]

        obj = self._await(Target.of(write.ref), reconciled)[0]
        self.note(f"{write.ref}: generation {generation} was observed")
        systems = self._state.systems.reconciling(write.ref.kind)
        managers = managers_of(obj, ("status", "observedGeneration"))
        if not self._is_by_system(write.ref, managers, is_its_kind=bool(systems)):
            return None
        self._last_action.record_answered(write.ref, write.after, write.resource_version)
        owner = write.ref.kind.resource, uid_of(obj)
        return Evidence(0, f"{write.ref} was reconciled", systems, reconciled=[owner])

    def _repair(self, target: Target, path: str, choose: Callable[[Any], Any]) -> Evidence | None:
        write = self._replace_field(target, FieldPath(path), choose)
        self._state.written.record_reconcile_write(write)
        right = value_at(write.before, write.path)
        if same_value(right, value_at(write.after, write.path), write.path):
            was_same = right == write.value
            cause = "it had that value already" if was_same else "the server did not store it"
            raise Inconclusive(f"No repair of {path} on {write.ref} can be shown: {cause}.")

        def repaired(obj: Object) -> list[Mismatch]:
            now = value_at(obj, write.path)
            broken = Mismatch(write.path, "it was not repaired", right, now)
            return [] if same_value(right, now, write.path) else [broken]

        obj = self._await(Target.of(write.ref), repaired)[0]
        by = managers_of(obj, write.path) if right is not ABSENT else []
        self.note(f"{write.ref} {path} was repaired" + (f" by {', '.join(by)}" if by else ""))
        if not self._is_by_system(write.ref, by, is_its_kind=True):
            return None
        self._last_action.record_answered(write.ref, write.after, write.resource_version)
        owners = list(self._lookup.owners(obj))
        systems = [name for kind, _ in owners for name in self._state.systems.reconciling(kind)]
        uids = [(kind.resource, uid) for kind, uid in owners]
        return Evidence(0, f"{write.ref} was repaired", systems, reconciled=uids)

    def _is_by_system(self, ref: Ref, managers: list[str], *, is_its_kind: bool) -> bool:
        """Whether a reconcile counts. With no system installed, anybody's does."""
        is_built_in = bool(managers) and set(managers) <= _BUILT_IN_MANAGERS
        if self._state.systems and (is_built_in or not is_its_kind):
            who = "a built-in controller" if is_built_in else "a controller with no recipe here"
            self._evidence.ignore(f"{ref} was reconciled by {who}, not by the system.")
            return False
        return True

    def _recipe_for(self, kind: Kind) -> Recipe | None:
        here = self._state.run.cluster_name
        for monitor in sorted(self._state.systems, key=lambda each: each.cluster != here):
            for word, recipe in monitor.system.settings.reconcile.items():
                if kind.is_called(word):
                    return recipe
        return None

    def _find_owned(self, owner: Object, tamper: Tamper) -> Ref:
        field = FieldPath(tamper.path)
        kind = self._lookup.kind(tamper.kind)
        found: list[Ref] = []

        def find_problems(view: View) -> list[str]:
            candidates = [o for o in view.objects if not is_terminating(o) and field.locate(o)]
            candidates.sort(key=name_of)
            owned = (Ref.of(kind, obj) for obj in candidates if self._owns(owner, obj))
            found[:] = filter(None, [next(owned, None)])
            lack = f"{title_of(owner)} owns no {kind.name} with {field} to tamper with"
            return [] if found else [lack]

        namespace = (namespace_of(owner) or self.namespace) if kind.namespaced else None
        view = View(self._session.journal, Query(kind, namespace, tamper.name))
        if find_problems(view) and not namespace_of(owner):
            view = View(self._session.journal, Query(kind, None, tamper.name))
        if not found:
            self._waits.eventually([view], lambda: find_problems(view))
        return found[0]

    def _owns(self, owner: Object, obj: Object) -> bool:
        return any(uid == uid_of(owner) for _, uid in self._lookup.owners(obj))


def _other_value(recipe: Recipe, present: Any) -> Any:
    return next(value for value in recipe.values if value != present)


def _tampered(value: Any, tamper: Tamper, is_secret: bool) -> Any:
    if tamper.value is not None:
        return tamper.value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if not isinstance(value, str):
        raise InputError(
            f"{tamper.path} holds no plain value, so give the recipe's tamper a `value`."
        )
    words = ["tampered", "tampered-again"]
    if is_secret and tamper.path.lstrip("$.").startswith("data"):
        words = [base64.b64encode(word.encode()).decode() for word in words]
    return next(word for word in words if word != value)
