"""Sentences on the parents of locked resources, and on their status."""

import itertools
import uuid
from collections.abc import Sequence

from gherkube import (
    CheckFailed,
    FieldPath,
    Mismatch,
    Object,
    Request,
    Scenario,
    Segments,
    Target,
    action,
    check,
    stale_condition,
    trial,
)
from gherkube.checks.conditions import contains_fragment

SYSTEM = "lockedresource"
REASONS = {
    "ReconcileSuccess": "LastReconcileCycleSucceded",  # as upstream spells it
    "ReconcileError": "LastReconcileCycleFailed",
}


@action(
    'TemplatedEnforcingCRD "name" enforces[, excluding LIST]:',
    example='''TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
  """
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, namespace: "{{ .Namespace }}"}
  data: {a: first, b: second}
  """''',
)
def declare(scenario: Scenario, name: str, docstring: str, items: Sequence[str] = ()) -> None:
    """Creates the parent with this one template, or replaces its templates."""
    template = {"objectTemplate": docstring, "excludedPaths": list(items)}
    scenario.apply(
        {
            "apiVersion": "operator-utils.example.io/v1alpha1",
            "kind": "TemplatedEnforcingCRD",
            "metadata": {"name": name},
            "spec": {"templates": [template]},
        }
    )


@action(
    'the exclusions of TemplatedEnforcingCRD "name" are set to LIST',
    example='the exclusions of TemplatedEnforcingCRD "lock" are set to ".data.b"',
)
def exclude(scenario: Scenario, name: str, items: list[str]) -> None:
    """Those of its first template."""
    parent = scenario.target("TemplatedEnforcingCRD", name)
    scenario.set_field(parent, ".spec.templates[0].excludedPaths", items)


@check(
    "OBJECT reports (outcome=ReconcileSuccess|ReconcileError)[ for OBJECT][, saying LIST]",
    example='TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "settings"',
)
def reports(
    scenario: Scenario,
    target: Target,
    outcome: str,
    other: Target | None = None,
    items: Sequence[str] = (),
) -> None:
    """The opposite outcome may stand beside it, but not with a newer time."""
    path = _conditions_path(scenario, other)

    def reported(parent: Object) -> list[Mismatch]:
        listed = _conditions(parent, path)
        by_type = {condition["type"]: condition for condition in listed}
        if (found := by_type.get(outcome)) is None:
            return [Mismatch(path, f"there is no {outcome}", actual=listed)]
        expected = {"status": "True", "reason": REASONS[outcome]}
        problems = [
            Mismatch(path, "", value, found.get(key), label=f"the {key} of {outcome}")
            for key, value in expected.items()
            if found.get(key) != value
        ]
        problems += [
            Mismatch(path, "", text, found["message"], "a message containing")
            for text in items
            if not contains_fragment(found["message"], text)
        ]
        opposite = by_type.get(next(name for name in REASONS if name != outcome))
        if opposite and opposite["lastTransitionTime"] > found["lastTransitionTime"]:
            problems.append(Mismatch(path, f"it is newer than {outcome}", actual=opposite))
        # An object's conditions carry that object's generation, not the parent's.
        stale = [] if other else stale_condition(parent, (*path, listed.index(found)))
        return problems + stale

    scenario.expect(target, reported)


@check(
    "OBJECT reports nothing but success for OBJECT",
    example='TemplatedEnforcingCRD "lock" reports nothing but success for ConfigMap "settings"',
)
def reports_only_success(scenario: Scenario, target: Target, other: Target) -> None:
    path = _conditions_path(scenario, other)

    def only_success(parent: Object) -> list[Mismatch]:
        listed = _conditions(parent, path)
        outcomes = {condition["type"] for condition in listed} & set(REASONS)
        wrong = Mismatch(path, "expected ReconcileSuccess alone", actual=listed)
        return [] if outcomes == {"ReconcileSuccess"} else [wrong]

    scenario.expect(target, only_success)


@trial(
    "OBJECT is applied again after a poke[, (idle=without a change)]",
    requires="audit",
    example='ConfigMap "settings" is applied again after a poke, without a change',
)
def applies_again(scenario: Scenario, target: Target, idle: str = "") -> None:
    """Annotates it, and awaits the next apply: proves a reconcile that had nothing to repair."""
    ref, system = scenario.ref(target), scenario.system(SYSTEM)
    poker = f"poke-{uuid.uuid4().hex}"  # as a field manager, it marks the poke in the audit log
    with scenario.acting_as(manager=poker):
        poked = scenario.annotate(target, {"example.com/poke": poker})

    def is_write(request: Request) -> bool:
        about = (request.group, request.resource, request.namespace, request.name)
        is_ours = about == (ref.kind.group, ref.kind.plural, ref.namespace, ref.name)
        return is_ours and request.verb != "get" and request.status < 300 and not request.is_dry_run

    def find_problems() -> list[str]:
        writes = filter(is_write, scenario.requests())
        later = itertools.dropwhile(lambda write: poker not in write.uri, writes)
        if any(write.user in system.accounts and "force=true" in write.uri for write in later):
            return []
        return [f"no apply of {ref} has followed the poke"]

    scenario.poll(find_problems)
    before, after = (obj["metadata"]["resourceVersion"] for obj in (poked, scenario.get(target)))
    if idle and after != before:
        raise CheckFailed(
            f"{ref} was written after the poke: its resourceVersion went from {before} to {after}."
        )
    scenario.mark_reconciled()


def _conditions_path(scenario: Scenario, about: Target | None) -> Segments:
    if about is None:
        return ("status", "conditions")
    ref = scenario.ref(about)
    key = f"{ref.kind.api_version}/{ref.kind.name}/{ref.namespace or ''}/{ref.name}"
    return ("status", "lockedResourceStatuses", key)


def _conditions(parent: Object, path: Segments) -> list[Object]:
    listed = FieldPath.of(path).get(parent)
    return listed if isinstance(listed, list) else []
