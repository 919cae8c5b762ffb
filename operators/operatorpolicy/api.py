"""The kinds that a policy is about, and what its spec asks for."""

from __future__ import annotations

from dataclasses import dataclass

from operators.runtime import Kind, Object

POLICY = Kind("policy.open-cluster-management.io/v1beta1", "OperatorPolicy")
GROUP = Kind("operators.coreos.com/v1", "OperatorGroup")
SUBSCRIPTION = Kind("operators.coreos.com/v1alpha1", "Subscription")
PLAN = Kind("operators.coreos.com/v1alpha1", "InstallPlan")
CSV = Kind("operators.coreos.com/v1alpha1", "ClusterServiceVersion")
CATALOG = Kind("operators.coreos.com/v1alpha1", "CatalogSource")
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition")
DEPLOYMENT = Kind("apps/v1", "Deployment")

_REMOVAL_FIELDS = {
    GROUP: "operatorGroups",
    SUBSCRIPTION: "subscriptions",
    CSV: "clusterServiceVersions",
    CRD: "customResourceDefinitions",
}
_NEEDED_IN_SUBSCRIPTION = ("name", "namespace", "channel", "source", "sourceNamespace")
_SUBSCRIPTION_FIELDS = {*_NEEDED_IN_SUBSCRIPTION, "startingCSV", "config"}
_GROUP_FIELDS = {
    "name",
    "namespace",
    "targetNamespaces",
    "selector",
    "serviceAccountName",
    "staticProvidedAPIs",
    "upgradeStrategy",
}


class InvalidSpec(Exception):
    """A fault in the free-form parts of a spec, which the CRD cannot catch."""


@dataclass(frozen=True)
class Wish:
    """A valid spec."""

    spec: Object

    def __post_init__(self) -> None:
        subscription, group = self.spec["subscription"], self.spec.get("operatorGroup")
        if "installPlanApproval" in subscription:
            raise InvalidSpec("installPlanApproval is prohibited in spec.subscription")
        _validate("subscription", subscription, _NEEDED_IN_SUBSCRIPTION, _SUBSCRIPTION_FIELDS)
        if group is not None:
            _validate("operatorGroup", group, ("name",), _GROUP_FIELDS)
            if (group.get("namespace") or self.namespace) != self.namespace:
                raise InvalidSpec("spec.operatorGroup must match the namespace of the subscription")

    @property
    def name(self) -> str:
        return str(self.spec["subscription"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.spec["subscription"]["namespace"])

    @property
    def enforces(self) -> bool:
        return str(self.spec.get("remediationAction")).lower() == "enforce"

    @property
    def label(self) -> str:
        return operator_label(self.name, self.namespace)

    def keeps(self, kind: Kind) -> bool:
        return bool(self.spec["removalBehavior"][_REMOVAL_FIELDS[kind]] == "Keep")

    def allows(self, csv: str) -> bool:
        return not self.spec.get("versions") or csv in self.spec["versions"]

    def group(self) -> Object:
        wanted = self.spec.get("operatorGroup")
        if wanted is None:
            metadata = {"generateName": f"{self.namespace}-", "namespace": self.namespace}
            return GROUP.new("", spec={}) | {"metadata": metadata}
        spec = {key: value for key, value in wanted.items() if key not in ("name", "namespace")}
        return GROUP.new(wanted["name"], self.namespace, spec=spec)

    def is_its_group(self, group: Object) -> bool:
        wanted = self.group()["metadata"]
        key = "name" if "name" in wanted else "generateName"
        return bool(group["metadata"].get(key) == wanted[key])

    def subscription(self) -> Object:
        spec = {k: v for k, v in self.spec["subscription"].items() if k != "namespace"}
        is_free = self.spec["upgradeApproval"] == "Automatic" and not self.spec.get("versions")
        if self.enforces:
            spec["installPlanApproval"] = "Automatic" if is_free else "Manual"
        return SUBSCRIPTION.new(self.name, self.namespace, spec=spec)


def operator_label(name: str, namespace: str) -> str:
    """The label key that OLM puts on an operator's CSVs and CRDs."""
    return "operators.coreos.com/" + f"{name}.{namespace}"[:63].rstrip("._-")


def _validate(part: str, given: Object, needed: tuple[str, ...], known: set[str]) -> None:
    for key in needed:
        if not (isinstance(given.get(key), str) and given[key]):
            raise InvalidSpec(f"{key} is required in spec.{part}")
    if unknown := sorted(given.keys() - known):
        raise InvalidSpec(f'the policy spec.{part} is invalid: unknown field "{unknown[0]}"')
