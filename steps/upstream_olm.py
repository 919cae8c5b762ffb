"""The sentences of operator-controller's godog suite on OLM's own kinds, and its variables."""

import json
import time

from gherkube import (
    FieldPath,
    Mismatch,
    Object,
    Scenario,
    Target,
    action,
    check,
    trial,
)
from gherkube.checks import fields
from gherkube.checks.conditions import has_condition
from steps.catalog import COLUMNS, offer

GROUP = "olm.operatorframework.io"
Table = list[dict[str, str]]

_INSTALLABLE = {
    "": ["configmaps", "persistentvolumeclaims", "persistentvolumes", "pods", "serviceaccounts"],
    "apps": ["deployments"],
    "apiextensions.k8s.io": ["customresourcedefinitions"],
    "rbac.authorization.k8s.io": ["clusterroles", "clusterrolebindings", "roles", "rolebindings"],
    GROUP: ["clusterobjectsets/finalizers"],
}
_SET = 'ClusterObjectSet "${COS_NAME}"'
_REPORTS = 'ClusterObjectSet "name" reports {type} as {status} with Reason {reason}'


@action("OLM is available", installs=["olm"], ignore_case=True, example="OLM is available")
def olm_is_available(scenario: Scenario) -> None:
    """Installs the system "olm", and sets the variables of upstream's suite."""
    scenario.install("olm")
    variables, suffix = scenario.variables, scenario.id
    variables["SCENARIO_ID"], variables["TEST_NAMESPACE"] = suffix, scenario.namespace
    variables["NAME"], variables["COS_NAME"] = f"ce-{suffix}", f"cos-{suffix}"
    for family in ("PACKAGE", "CATALOG"):
        variables.compute(family, lambda name: _unique(scenario, name))


@action(
    "an image registry is available",
    installs=["catalog"],
    ignore_case=True,
    example="an image registry is available",
)
def registry_is_available(scenario: Scenario) -> None:
    """Installs the system "catalog"."""
    scenario.install("catalog")


@action(
    'a catalog "name" with packages:',
    columns=COLUMNS,
    ignore_case=True,
    example="""a catalog "test" with packages:
| package | version | channel | contents   |
| demo    | 1.0.0   | stable  | Deployment |""",
)
def catalog_with_packages(scenario: Scenario, name: str, table: Table) -> None:
    """Their real names are `${CATALOG:name}` and `${PACKAGE:name}`."""
    rows = [row | {"package": _unique(scenario, row["package"])} for row in table]
    offer(scenario, _unique(scenario, name), rows)


@action(
    'ServiceAccount "name" with needed permissions is available in test namespace',
    ignore_case=True,
    example='ServiceAccount "installer" with needed permissions is available in test namespace',
)
def account_is_available(scenario: Scenario, name: str) -> None:
    """It may manage workloads, ConfigMaps, volumes, accounts, roles and CRDs, cluster-wide."""
    rbac, metadata = "rbac.authorization.k8s.io", {"name": _unique(scenario, name)}
    rules = [{"apiGroups": [g], "resources": r, "verbs": ["*"]} for g, r in _INSTALLABLE.items()]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", **metadata},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": scenario.namespace}],
    }
    scenario.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
    for kind, body in (("ClusterRole", {"rules": rules}), ("ClusterRoleBinding", binding)):
        scenario.apply({"apiVersion": f"{rbac}/v1", "kind": kind, "metadata": metadata, **body})
    account = scenario.target("ServiceAccount", name)
    scenario.expect_access(account, "patch", "configmaps", cluster_wide=True)  # RBAC lags


@action(
    "min value for ClusterObjectSet .spec.progressDeadlineMinutes is set to N",
    exclusive=True,
    ignore_case=True,
    example="min value for ClusterObjectSet .spec.progressDeadlineMinutes is set to 1",
)
def lower_least_deadline(scenario: Scenario, n: int) -> None:
    """Changes the CRD until the scenario ends."""
    crd = scenario.target("CustomResourceDefinition", f"clusterobjectsets.{GROUP}")
    path = (
        ".spec.versions[0].schema.openAPIV3Schema"
        ".properties.spec.properties.progressDeadlineMinutes.minimum"
    )
    before = scenario.read_field(crd, path)
    scenario.set_field(crd, path, n)
    scenario.defer(lambda: scenario.set_field(crd, path, before))
    spec = {"revision": 1, "lifecycleState": "Active", "collisionProtection": "Prevent"}
    sample = {
        "apiVersion": f"{GROUP}/v1",
        "kind": "ClusterObjectSet",
        "metadata": {"name": _unique(scenario, "sample")},
        "spec": spec | {"progressDeadlineMinutes": n},
    }
    scenario.expect_accepted([sample])  # the server takes up a new schema a moment late


@check(
    _REPORTS, ignore_case=True, example=f"{_SET} reports Progressing as False with Reason Blocked"
)
def set_reports(scenario: Scenario, name: str, type: str, status: str, reason: str) -> None:
    scenario.expect(_set(name), has_condition(type, status, reason))


@check(
    f"{_REPORTS} and Message[ (partly=includes)]:",
    ignore_case=True,
    example=f"{_SET} reports Progressing as False with Reason Blocked and Message includes:\n"
    '"""\nare not immutable\n"""',
)
def set_reports_message(
    scenario: Scenario,
    name: str,
    type: str,
    status: str,
    reason: str,
    docstring: str,
    partly: str = "",
) -> None:
    """Without `includes`, the whole message. Runs of white space count as one space."""
    includes = has_condition(type, status, reason, docstring)
    field, whole = _entry("conditions", "type", type, "message"), " ".join(docstring.split())

    def equals(obj: Object) -> list[Mismatch]:
        if mismatches := includes(obj):
            return mismatches
        path, message = field.locate(obj)[0]
        return [] if " ".join(message.split()) == whole else [Mismatch(path, "", whole, message)]

    scenario.expect(_set(name), includes if partly else equals, seen=field.locate)


@check(
    'ClusterObjectSet "name" has observed phase "phase" with a non-empty digest',
    ignore_case=True,
    example=f'{_SET} has observed phase "config" with a non-empty digest',
)
def has_observed_phase(scenario: Scenario, name: str, phase: str) -> None:
    field = _entry("observedPhases", "name", phase, "digest")
    scenario.expect(_set(name), fields.field_matches(field, r"\S"), seen=field.locate)


@action(
    'ClusterObjectSet "name" reconciliation is triggered',
    ignore_case=True,
    example=f"{_SET} reconciliation is triggered",
)
def trigger_set(scenario: Scenario, name: str) -> None:
    """Changes an annotation. Only a later check can show that a reconcile followed."""
    scenario.annotate(_set(name), {"example.com/trigger": str(time.time_ns())})


@action(
    'ClusterObjectSet "name" lifecycle is set to "state"',
    ignore_case=True,
    example=f'{_SET} lifecycle is set to "Archived"',
)
def set_lifecycle(scenario: Scenario, name: str, state: str) -> None:
    scenario.set_field(_set(name), ".spec.lifecycleState", state)


@check('ClusterObjectSet "name" is archived', ignore_case=True, example=f"{_SET} is archived")
def set_is_archived(scenario: Scenario, name: str) -> None:
    set_reports(scenario, name, "Progressing", "False", "Archived")


@check("ClusterExtension is rolled out", ignore_case=True, example="ClusterExtension is rolled out")
def extension_is_rolled_out(scenario: Scenario) -> None:
    """The one called `${NAME}`, as in each sentence that names none."""
    scenario.expect(_extension(scenario), has_condition("Progressing", "True", "Succeeded"))


@check("ClusterExtension is available", ignore_case=True, example="ClusterExtension is available")
def extension_is_available(scenario: Scenario) -> None:
    scenario.expect(_extension(scenario), has_condition("Installed", "True"))


@trial(
    "ClusterExtension reconciliation is triggered",
    ignore_case=True,
    example="ClusterExtension reconciliation is triggered",
)
def trigger_extension(scenario: Scenario) -> None:
    """By the config's recipe, since a change to the spec alone never reaches the set."""
    scenario.reconcile(_extension(scenario))


@check(
    "ClusterExtension has been reconciled the latest generation",
    ignore_case=True,
    example="ClusterExtension has been reconciled the latest generation",
)
def extension_is_current(scenario: Scenario) -> None:
    field = _entry("conditions", "type", "Progressing", "observedGeneration")

    def current(obj: Object) -> list[Mismatch]:
        return fields.field_is(field, obj["metadata"]["generation"])(obj)

    scenario.expect(_extension(scenario), current, seen=field.locate)


def _unique(scenario: Scenario, name: str) -> str:
    return f"{name}-{scenario.id}"


def _set(name: str) -> Target:
    return Target("ClusterObjectSet", name)


def _extension(scenario: Scenario) -> Target:
    return Target("ClusterExtension", scenario.expand("${NAME}"))


def _entry(listing: str, key: str, value: str, field: str) -> FieldPath:
    return FieldPath(f".status.{listing}[?(@.{key}=={json.dumps(value)})].{field}")
