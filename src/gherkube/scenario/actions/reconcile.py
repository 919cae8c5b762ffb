"""Makes a system reconcile, and verifies that it did."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

from gherkube.checks.conditions import observed_generation
from gherkube.checks.field_managers import managers_of
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import ABSENT, value_at
from gherkube.config.model import Recipe, Tamper
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import CRD, Kind, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.actions.fields import FieldActions
from gherkube.scenario.target import Target

_BUILT_IN_MANAGERS = {"kube-controller-manager", "kube-apiserver", "kube-scheduler", "kubelet"}
_DEEPEST_OWNER = 6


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
        if recipe.toggle:
            values = recipe.values
            self._toggle(target, recipe.toggle, lambda now: next(v for v in values if v != now))
        if tamper := recipe.tamper:
            owned = self._find_owned(self.get(target), tamper)
            is_secret = owned.kind.name == "Secret"
            self._repair(
                Target.of(owned), tamper.path, lambda now: _tampered(now, tamper, is_secret)
            )

    def reconcile_by_setting(self, target: Target, path: str, value: Any) -> None:
        """Set a field, which must raise the generation, and wait until that one is observed."""
        self._toggle(target, path, lambda _: value)

    def expect_repair(self, target: Target, path: str, value: Any) -> None:
        """Set a field to a wrong value, and wait until the former one is back."""
        self._repair(target, path, lambda _: value)

    def _toggle(self, target: Target, path: str, choose: Callable[[Any], Any]) -> None:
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

        def observed(obj: Object) -> list[Mismatch]:
            seen = observed_generation(obj)
            if uid_of(obj) != uid_of(write.after):
                return [Mismatch((), "it was deleted and recreated")]
            if seen is not None and seen >= generation:
                return []
            shown = (
                "no observedGeneration" if seen is None else f"only generation {seen} as observed"
            )
            problem = f"generation {generation} was not reconciled; its status shows {shown}"
            return [Mismatch((), problem)]

        obj = self.expect(Target.of(write.ref), observed)[0]
        self.note(f"{write.ref}: generation {generation} was observed")
        by = managers_of(obj, ("status", "observedGeneration"))
        is_the_systems = self._is_handled_by_system(write.ref.kind)
        self._record_reconcile(write.ref, by, is_the_systems=is_the_systems)

    def _repair(self, target: Target, path: str, choose: Callable[[Any], Any]) -> None:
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

        obj = self.expect(Target.of(write.ref), repaired)[0]
        by = managers_of(obj, write.path) if right is not ABSENT else []
        self.note(f"{write.ref} {path} was repaired" + (f" by {', '.join(by)}" if by else ""))
        self._record_reconcile(write.ref, by, is_the_systems=True)

    def _record_reconcile(self, ref: Ref, managers: list[str], *, is_the_systems: bool) -> None:
        is_built_in = bool(managers) and set(managers) <= _BUILT_IN_MANAGERS
        if self._state.systems and (is_built_in or not is_the_systems):
            who = "a built-in controller" if is_built_in else "a controller with no recipe here"
            self._reconciles.record_ignored(f"{ref} was reconciled by {who}, not by the system.")
        else:
            self._reconciles.record_evidence()

    def _is_handled_by_system(self, kind: Kind) -> bool:
        objects = self._state.systems.objects
        is_defined = any(obj["kind"] == CRD and name_of(obj) == kind.resource for obj in objects)
        return is_defined or self._recipe_for(kind) is not None

    def _recipe_for(self, kind: Kind) -> Recipe | None:
        configured = self._state.run.config.systems
        for name in self._state.systems.names:
            for word, recipe in configured[name].reconcile.items():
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

    def _owns(self, owner: Object, obj: Object, depth: int = _DEEPEST_OWNER) -> bool:
        references = obj["metadata"].get("ownerReferences") or []
        if any(reference["uid"] == uid_of(owner) for reference in references):
            return True
        for reference in references if depth else ():
            try:
                kind = self._api.discovery.of_object(reference, grace=0)
            except UnknownKind:
                continue
            parent = self._api.get(Ref(kind, namespace_of(obj), reference["name"]))
            uid = reference["uid"]
            if parent and uid_of(parent) == uid and self._owns(owner, parent, depth - 1):
                return True
        return False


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
