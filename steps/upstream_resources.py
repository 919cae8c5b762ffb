"""The sentences of operator-controller's godog suite on resources, named as kind/name."""

from gherkube import (
    FieldPath,
    InputError,
    Manifest,
    Mismatch,
    Object,
    Scenario,
    Target,
    action,
    check,
    is_terminating,
    rolled_out,
    trial,
)
from gherkube.checks import fields
from gherkube.checks.conditions import has_condition

Table = list[dict[str, str]]

_PAIRS = "\n| key  | value |\n| team | blue  |"


@action(
    "(resource|ClusterObjectSet|ClusterExtension) is applied",
    ignore_case=True,
    example='resource is applied\n"""\n{apiVersion: v1, kind: Secret, metadata: {name: old}}\n"""',
)
def is_applied(scenario: Scenario, manifests: list[Manifest]) -> None:
    scenario.apply_all(manifests)


@trial(
    'resource "address" is removed', ignore_case=True, example='resource "secret/old" is removed'
)
def is_removed(scenario: Scenario, address: str) -> None:
    """Deletes it, and waits until it is gone."""
    scenario.delete(_resource(address))
    scenario.expect_absent(_resource(address))


@check(
    'resource "address" is (state=installed|available)',
    ignore_case=True,
    example='resource "deployment/web" is available',
)
def is_present(scenario: Scenario, address: str, state: str) -> None:
    """It exists and is not terminating. An available Deployment also says so in its status."""

    def present(obj: Object) -> list[Mismatch]:
        if is_terminating(obj):
            return [Mismatch((), "it is terminating")]
        reports_it = state.lower() == "available" and obj["kind"] == "Deployment"
        return has_condition("Available", "True")(obj) if reports_it else []

    scenario.expect(_resource(address), present)


@check(
    'resource "address" is not installed',
    ignore_case=True,
    example='resource "configmap/later" is not installed',
)
def is_not_installed(scenario: Scenario, address: str) -> None:
    """It is absent now. This does not wait for it to go."""
    scenario.expect_absent(_resource(address), now=True)


@check(
    'resource "address" is eventually not found',
    ignore_case=True,
    example='resource "secret/old" is eventually not found',
)
def is_gone(scenario: Scenario, address: str) -> None:
    scenario.expect_absent(_resource(address))


@action(
    '(what=annotations|labels) are added to "address"',
    columns=("key", "value"),
    ignore_case=True,
    example=f'labels are added to "deployment/web"{_PAIRS}',
)
def add_marks(scenario: Scenario, what: str, address: str, table: Table) -> None:
    scenario.patch(_resource(address), _marks(what, table))


@check(
    'resource "address" has (what=annotations|labels)',
    columns=("key", "value"),
    ignore_case=True,
    example=f'resource "deployment/web" has labels{_PAIRS}',
)
def has_marks(scenario: Scenario, address: str, what: str, table: Table) -> None:
    scenario.expect(_resource(address), fields.matches(_marks(what, table)))


@action(
    'rollout restart is performed on "address"',
    ignore_case=True,
    example='rollout restart is performed on "deployment/web"',
)
def restart(scenario: Scenario, address: str) -> None:
    scenario.restart(_resource(address))


@check(
    'deployment "name" pod template has annotation "key"',
    ignore_case=True,
    example='deployment "web" pod template has annotation "kubectl.kubernetes.io/restartedAt"',
)
def template_has_annotation(scenario: Scenario, name: str, key: str) -> None:
    field = FieldPath.of(("spec", "template", "metadata", "annotations", key))
    scenario.expect(Target("Deployment", name), fields.field_present(field), seen=field.locate)


@check(
    'deployment "name" rollout is complete',
    ignore_case=True,
    example='deployment "web" rollout is complete',
)
def rollout_is_complete(scenario: Scenario, name: str) -> None:
    scenario.expect(Target("Deployment", name), rolled_out)


@check(
    'deployment "name" has N replica set[s]',
    ignore_case=True,
    example='deployment "web" has 2 replica sets',
)
def has_replica_sets(scenario: Scenario, name: str, n: int) -> None:
    """And a ready pod."""
    deployment = Target("Deployment", name)
    scenario.expect(deployment, fields.field_greater(FieldPath(".status.readyReplicas"), 0))
    scenario.expect_count(n, "ReplicaSet", owner=deployment)


def _resource(address: str) -> Target:
    kind, _, name = address.partition("/")
    if not (kind and name):
        raise InputError(f'Write "{address}" as kind/name, such as "configmap/settings".')
    return Target(kind, name)


def _marks(what: str, table: Table) -> Object:
    pairs = {row["key"]: row["value"] for row in table}
    if len(pairs) < len(table):
        raise InputError("The table holds a key twice.")
    return {"metadata": {what.lower(): pairs}}
