"""From a registry+v1 bundle to plain objects, sorted into phases."""

import copy
from collections.abc import Iterator

from operators.olm.api import SERVICE_ACCOUNT, Retrying
from operators.runtime import Kind, Object, annotations, dig

RBAC = "rbac.authorization.k8s.io"
CLUSTER_ROLE = Kind(f"{RBAC}/v1", "ClusterRole")
CLUSTER_ROLE_BINDING = Kind(f"{RBAC}/v1", "ClusterRoleBinding")
DEPLOYMENT = Kind("apps/v1", "Deployment")

PHASES = {
    "policies": {"NetworkPolicy", "PodDisruptionBudget", "PriorityClass"},
    "identity": {"ServiceAccount"},
    "configuration": {"ConfigMap", "Secret"},
    "crds": {"CustomResourceDefinition"},
    "roles": {"ClusterRole", "Role"},
    "bindings": {"ClusterRoleBinding", "RoleBinding"},
    "infrastructure": {"Service"},
    "deploy": {"Deployment"},
}
CLUSTER_SCOPED = {"ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "PriorityClass"}


def _probe(group: str, kind: str, condition: str, *more: Object) -> Object:
    is_true = {"type": "ConditionEqual", "conditionEqual": {"type": condition, "status": "True"}}
    selector = {"type": "GroupKind", "groupKind": {"group": group, "kind": kind}}
    return {"selector": selector, "assertions": [*more, is_true]}


_ALL_UPDATED = {"fieldA": "status.updatedReplicas", "fieldB": "status.replicas"}
PROBES = [
    _probe("apiextensions.k8s.io", "CustomResourceDefinition", "Established"),
    _probe("apps", "Deployment", "Available", {"type": "FieldsEqual", "fieldsEqual": _ALL_UPDATED}),
]


def render(manifests: list[Object], package: str, namespace: str) -> list[Object]:
    """The objects of an installation that watches all namespaces."""
    descriptions = [obj for obj in manifests if obj["kind"] == "ClusterServiceVersion"]
    if len(descriptions) != 1:
        raise Retrying(f"a bundle needs one ClusterServiceVersion; it has {len(descriptions)}")
    csv = descriptions[0]
    if {"type": "AllNamespaces", "supported": True} not in csv["spec"].get("installModes", []):
        raise Retrying("unsupported bundle: bundle does not support AllNamespaces install mode")
    strategy = dig(csv, "spec", "install", "spec") or {}
    objects = [copy.deepcopy(obj) for obj in manifests if obj is not csv]
    objects += _access(strategy, package, namespace)
    objects += [_deployment(entry, csv) for entry in strategy.get("deployments") or []]
    for obj in objects:
        obj.pop("status", None)
        if obj["kind"] not in CLUSTER_SCOPED:
            obj["metadata"]["namespace"] = namespace
    return objects


def into_phases(objects: list[Object]) -> dict[str, list[Object]]:
    phases: dict[str, list[Object]] = {name: [] for name in PHASES}
    for obj in objects:
        name = next((name for name, kinds in PHASES.items() if obj["kind"] in kinds), "deploy")
        phases[name].append(obj)
    return {name: members for name, members in phases.items() if members}


def _access(strategy: Object, package: str, namespace: str) -> Iterator[Object]:
    """Watching all namespaces makes namespaced permissions cluster-wide too."""
    grants = (strategy.get("permissions") or []) + (strategy.get("clusterPermissions") or [])
    for account in sorted({grant["serviceAccountName"] for grant in grants} - {"default"}):
        yield SERVICE_ACCOUNT.new(account)
    for index, grant in enumerate(grants):
        account = grant["serviceAccountName"]
        name = f"{package}-{account}-{index}"
        yield CLUSTER_ROLE.new(name, rules=grant["rules"])
        yield CLUSTER_ROLE_BINDING.new(
            name,
            roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
            subjects=[{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
        )


def _deployment(entry: Object, csv: Object) -> Object:
    spec = copy.deepcopy(entry["spec"]) | {"revisionHistoryLimit": 1}
    notes = annotations(csv) | annotations(spec["template"]) | {"olm.targetNamespaces": ""}
    spec["template"].setdefault("metadata", {})["annotations"] = notes
    deployment = DEPLOYMENT.new(entry["name"], spec=spec)
    deployment["metadata"]["labels"] = entry.get("label", {})
    return deployment
