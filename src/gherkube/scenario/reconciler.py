"""Makes a system reconcile, and verifies that it did."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

from gherkube.checks.conditions import observed_generation
from gherkube.checks.matching import same_value
from gherkube.checks.mismatch import ABSENT, Mismatch
from gherkube.checks.ownership import managers_of
from gherkube.checks.paths import FieldPath, value_at
from gherkube.config.model import Recipe, Tamper
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import CRD, Kind, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.context import Context
from gherkube.scenario.editor import Editor, Put
from gherkube.scenario.observer import Observer
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits
from gherkube.scenario.writer import target_at

_BUILT_IN_MANAGERS = {"kube-controller-manager", "kube-apiserver", "kube-scheduler", "kubelet"}
_DEEPEST_OWNER = 6


class Reconciler:
    def __init__(
        self, context: Context, waits: Waits, observer: Observer, editor: Editor, writes: list[Put]
    ) -> None:
        self._context = context
        self._waits = waits
        self._observer = observer
        self._editor = editor
        self._writes = writes

    def reconcile(self, target: Target) -> None:
        """By the recipe that a system's config gives for the kind."""
        kind = self._context.kind(target.kind)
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
            owned = self._find_owned(self._observer.get(target), tamper)
            is_secret = owned.kind.name == "Secret"
            self._repair(target_at(owned), tamper.path, lambda now: _spoilt(now, tamper, is_secret))

    def reconcile_by_setting(self, target: Target, path: str, value: Any) -> None:
        """The write must raise the generation, and the status must then show it as observed."""
        self._toggle(target, path, lambda _: value)

    def expect_repair(self, target: Target, path: str, value: Any) -> None:
        """Set a field to a wrong value, and wait until the former one is back."""
        self._repair(target, path, lambda _: value)

    def _toggle(self, target: Target, path: str, choose: Callable[[Any], Any]) -> None:
        put = self._editor.put(target, FieldPath(path), choose)
        self._writes.append(put)
        generation = put.after["metadata"].get("generation", 0)
        if generation <= put.before["metadata"].get("generation", 0):
            same = value_at(put.before, put.path) == value_at(put.after, put.path)
            raise Inconclusive(
                f"Setting {path} did not raise the generation of {put.ref}, so no reconcile can be "
                "shown. " + ("It had that value already." if same else "Set a field of its spec.")
            )
        if (early := observed_generation(put.after) or 0) >= generation:
            raise Inconclusive(
                f"The status of {put.ref} showed generation {early} as observed before generation "
                f"{generation} was written, so no reconcile can be shown."
            )

        def observed(obj: Object) -> list[Mismatch]:
            seen = observed_generation(obj)
            if uid_of(obj) != uid_of(put.after):
                return [Mismatch((), "it was deleted and recreated")]
            if seen is not None and seen >= generation:
                return []
            shown = (
                "no observedGeneration" if seen is None else f"only generation {seen} as observed"
            )
            return [
                Mismatch(
                    (), f"generation {generation} was not reconciled; its status shows {shown}"
                )
            ]

        obj = self._observer.expect(target_at(put.ref), observed)[0]
        self._context.notes.append(f"{put.ref}: generation {generation} was observed")
        by = managers_of(obj, ("status", "observedGeneration"))
        self._credit(put.ref, by, is_the_systems=self._is_handled_by_system(put.ref.kind))

    def _repair(self, target: Target, path: str, choose: Callable[[Any], Any]) -> None:
        put = self._editor.put(target, FieldPath(path), choose)
        self._writes.append(put)
        right = value_at(put.before, put.path)
        if same_value(right, value_at(put.after, put.path), put.path):
            cause = (
                "it had that value already" if right == put.value else "the server did not store it"
            )
            raise Inconclusive(f"No repair of {path} on {put.ref} can be shown: {cause}.")

        def repaired(obj: Object) -> list[Mismatch]:
            now = value_at(obj, put.path)
            broken = Mismatch(put.path, "it was not repaired", right, now)
            return [] if same_value(right, now, put.path) else [broken]

        obj = self._observer.expect(target_at(put.ref), repaired)[0]
        by = managers_of(obj, put.path) if right is not ABSENT else []
        self._context.notes.append(
            f"{put.ref} {path} was repaired" + (f" by {', '.join(by)}" if by else "")
        )
        self._credit(put.ref, by, is_the_systems=True)

    def _credit(self, ref: Ref, managers: list[str], *, is_the_systems: bool) -> None:
        context = self._context
        is_built_in = bool(managers) and set(managers) <= _BUILT_IN_MANAGERS
        if context.systems and (is_built_in or not is_the_systems):
            who = "a built-in controller" if is_built_in else "a controller with no recipe here"
            context.evidence.caveat = f"{ref} was reconciled by {who}, not by the system."
        else:
            context.evidence.gave_chance()

    def _is_handled_by_system(self, kind: Kind) -> bool:
        objects = (o for c in self._context.systems.values() for o in c.system.installation.objects)
        is_defined = any(obj["kind"] == CRD and name_of(obj) == kind.resource for obj in objects)
        return is_defined or self._recipe_for(kind) is not None

    def _recipe_for(self, kind: Kind) -> Recipe | None:
        configured = self._context.run.config.systems
        for name in self._context.systems:
            for word, recipe in configured[name].reconcile.items():
                if kind.is_called(word):
                    return recipe
        return None

    def _find_owned(self, owner: Object, tamper: Tamper) -> Ref:
        context, field = self._context, FieldPath(tamper.path)
        kind = context.kind(tamper.kind)
        found: list[Ref] = []

        def judge(view: View) -> list[str]:
            able = [o for o in view.objects if not is_terminating(o) and field.locate(o)]
            owned = (Ref.of(kind, o) for o in sorted(able, key=name_of) if self._owns(owner, o))
            found[:] = filter(None, [next(owned, None)])
            lack = f"{title_of(owner)} owns no {kind.name} with {field} to tamper with"
            return [] if found else [lack]

        namespace = (namespace_of(owner) or context.namespace) if kind.namespaced else None
        view = View(context.journal, Query(kind, namespace, tamper.name))
        if judge(view) and not namespace_of(owner):
            view = View(context.journal, Query(kind, None, tamper.name))
        if not found:
            self._waits.eventually([view], lambda: judge(view))
        return found[0]

    def _owns(self, owner: Object, obj: Object, depth: int = _DEEPEST_OWNER) -> bool:
        references = obj["metadata"].get("ownerReferences") or []
        if any(reference["uid"] == uid_of(owner) for reference in references):
            return True
        for reference in references if depth else ():
            try:
                kind = self._context.api.discovery.of_object(reference, grace=0)
            except UnknownKind:
                continue
            parent = self._context.api.get(Ref(kind, namespace_of(obj), reference["name"]))
            if (
                parent
                and uid_of(parent) == reference["uid"]
                and self._owns(owner, parent, depth - 1)
            ):
                return True
        return False


def _spoilt(value: Any, tamper: Tamper, is_secret: bool) -> Any:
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
