"""Sentences on Kollect's cluster scopes, targets and inventories."""

from collections.abc import Sequence
from typing import Any

from gherkube import Check, InputError, Manifest, Mismatch, Object, Scenario, action, check, trial
from gherkube.checks.conditions import has_condition, has_no_condition

VERSION = "kollect.dev/v1alpha1"
SELECTED = "example.com/scenario"
PROFILE = "settings"
KOLLECT = "(kind=KollectClusterScope|KollectClusterTarget|KollectClusterInventory)"
SPEC_EXAMPLE = '\n"""\nincludedNamespaces: ["shop-${ID}"]\n"""'
GROUPS = {"ConfigMap": "", "Service": "", "Deployment": "apps"}
SINK_LISTS = ("snapshotSinkRefs", "databaseSinkRefs", "eventSinkRefs")


@action("the workload namespace[s] LIST", example='the workload namespace "shop-${ID}"')
def create_namespaces(scenario: Scenario, items: Sequence[str]) -> None:
    """Labelled so that this scenario's targets and inventories select them."""
    for name in items:
        metadata = {"name": name, "labels": {SELECTED: scenario.id}}
        scenario.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})


@action(
    'a KollectProfile "name"[ is created] for (kind=ConfigMap|Service|Deployment)s',
    example='a KollectProfile "settings" for ConfigMaps',
)
def create_profile(scenario: Scenario, name: str, kind: str) -> None:
    spec = {
        "targetGVK": {"group": GROUPS[kind], "version": "v1", "kind": kind},
        "attributes": [{"name": "name", "path": "$.metadata.name"}],
    }
    scenario.create(_manifest(scenario, "KollectProfile", name, spec))


@action(
    f'a {KOLLECT} "name"[ is created][ with:]',
    exclusive=True,
    example='a KollectClusterTarget "apps-${ID}" with:' + SPEC_EXAMPLE,
)
def create(scenario: Scenario, kind: str, name: str, document: Any = None) -> None:
    """Takes the spec. A target defaults to the profile "settings" and the workload namespaces."""
    obj = _manifest(scenario, kind, name, document)
    scenario.expect_accepted([obj])  # the webhook may still remember a scope that is gone
    scenario.create(obj)
    if kind == "KollectClusterInventory":
        scenario.defer(lambda: _drop_sinks(scenario, name))


@trial(
    f'a {KOLLECT} is (admitted|refused with "fragment")[ for the spec:]',
    takes_window=True,
    exclusive=True,
    example="a KollectClusterTarget is admitted for the spec:" + SPEC_EXAMPLE,
)
def admission(
    scenario: Scenario, kind: str, fragment: str | None = None, document: Any = None
) -> None:
    """Tries to create one, by dry run. The spec has the same defaults as when one is created."""
    obj = _manifest(scenario, kind, f"tried-{scenario.id}", document)
    if fragment is None:
        scenario.expect_accepted([obj])
    else:
        scenario.expect_rejected([obj], fragment)


@trial(
    'applying this fails closed at webhook "fragment":',
    takes_window=True,
    example='applying this fails closed at webhook ".kb.io":\n"""\n'
    f'{{apiVersion: {VERSION}, kind: KollectClusterInventory, metadata: {{name: fleet}}}}\n"""',
)
def fails_closed(scenario: Scenario, fragment: str, manifests: list[Manifest]) -> None:
    """The webhook denies each object, or does not answer and so has it refused."""
    scenario.expect_rejected([each.obj for each in manifests], fragment, or_unanswered=True)


@check(
    'KollectClusterTarget "name" is Ready[ with N namespace[s]]',
    example='KollectClusterTarget "apps-${ID}" is Ready with 1 namespace',
)
def is_ready(scenario: Scenario, name: str, n: int | None = None) -> None:
    """Ready and Synced are True for Collecting, and Degraded is absent, all in one version."""
    _expect_all(scenario, name, _ready(n))


@check(
    'KollectClusterTarget "name" is Degraded with reason "reason"[ and message containing "text"]',
    example='KollectClusterTarget "apps-${ID}" is Degraded with reason "Suspended"',
)
def is_degraded(scenario: Scenario, name: str, reason: str, text: str | None = None) -> None:
    """Degraded is True, and Ready and Synced are absent, all in one version."""
    checks = [
        has_condition("Degraded", "True", reason, text),
        has_no_condition("Ready"),
        has_no_condition("Synced"),
    ]
    _expect_all(scenario, name, checks)


@check(
    'KollectClusterTarget "name" collects (from LIST|nowhere)',
    example='KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"',
)
def collects(scenario: Scenario, name: str, items: Sequence[str] = ()) -> None:
    """It is Ready, and these are its `effectiveNamespaces`, in this order."""

    def effective(obj: Object) -> list[Mismatch]:
        actual = obj.get("status", {}).get("effectiveNamespaces", [])
        wrong = Mismatch(("status", "effectiveNamespaces"), "", list(items), actual)
        return [] if actual == list(items) else [wrong]

    _expect_all(scenario, name, [effective, *_ready(len(items))])


def _ready(count: int | None) -> list[Check]:
    message = f"{'' if count is None else count} namespace(s) matched"
    return [
        has_condition("Ready", "True", "Collecting", message),
        has_condition("Synced", "True", "Collecting"),
        has_no_condition("Degraded"),
    ]


def _expect_all(scenario: Scenario, name: str, checks: Sequence[Check]) -> None:
    target = scenario.target("KollectClusterTarget", name)
    scenario.expect(target, lambda obj: [found for each in checks for found in each(obj)])


def _drop_sinks(scenario: Scenario, name: str) -> None:
    """Lets an inventory be deleted: its finalizer stays for as long as it names a missing sink."""
    inventory = scenario.target("KollectClusterInventory", name)
    if scenario.find(inventory):
        scenario.patch(inventory, {"spec": dict.fromkeys(SINK_LISTS)})


def _manifest(scenario: Scenario, kind: str, name: str, spec: Any) -> Object:
    if not isinstance(spec, dict | None):
        raise InputError(f"The doc string must be a map: the {kind}'s spec.")
    defaults: Object = {}
    if kind in ("KollectClusterTarget", "KollectClusterInventory"):
        defaults["namespaceSelector"] = {"matchLabels": {SELECTED: scenario.id}}
    if kind == "KollectClusterTarget":
        defaults["profileRef"] = {"name": PROFILE, "namespace": scenario.namespace}
    spec = {key: value for key, value in (defaults | (spec or {})).items() if value is not None}
    return {"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
