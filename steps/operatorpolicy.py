"""Sentences on OperatorPolicies and on the OLM v0 objects that make up an operator."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from fixtures.olmv0 import objects as olm
from gherkube import Check, FieldPath, InputError, Mismatch, Object, Scenario, Target, action, check
from gherkube.checks.conditions import has_condition
from gherkube.checks.fields import field_matches, matches

CATALOG = "catalog"
CSV, CRD = olm.CSV.name, olm.CRD.name
REMOVABLE = (olm.GROUP.name, olm.SUBSCRIPTION.name, CSV, CRD)
UNHEALTHY = "CatalogSourcesUnhealthy"
PARTS = (
    "ValidPolicySpec",
    *(f"{kind}Compliant" for kind in (*REMOVABLE, "InstallPlan", "Deployment")),
    UNHEALTHY,
)


class State(NamedTuple):
    status: str
    message: str
    compliant: str | None
    """Of the related object, as is the reason."""
    reason: str


STATES = {
    "NotPresent": State("True", "the {} is not present", "Compliant", "not found as expected"),
    "Present": State("False", "the {} is present", "NonCompliant", "found but should not exist"),
    "Kept": State("True", "specifies to keep the {}", None, "does not need to be removed"),
    "Deleting": State("False", "the {} has a deletion timestamp", "NonCompliant", "being deleted"),
}
NO_CRDS = State("True", "no CRDs were found", "Inapplicable", "No relevant")


@action(
    'operator "name" is present[ (beside=beside it)][ with CRD[s] LIST]',
    example='operator "greeter" is present with CRD "greetings.${ID}.example.com"',
)
def operator_is_present(
    scenario: Scenario, name: str, beside: str = "", items: Sequence[str] = ()
) -> None:
    """Seeds and remembers what OLM would have made. `beside it` shares the group and catalog."""
    operator = olm.Operator(name, scenario.namespace)
    catalog = olm.CATALOG.new(CATALOG, spec={"sourceType": "grpc"}, status=olm.READY)
    shared = [] if beside else [catalog, _part(operator, olm.GROUP.name)]
    seeded = [scenario.seed(obj) for obj in shared]
    subscription = scenario.seed(_part(operator, olm.SUBSCRIPTION.name))
    csv = scenario.seed(_part(operator, CSV))
    plan = operator.plan(subscription, approved=True) | {"status": {"phase": "Complete"}}
    rest = [plan, operator.deployment(csv), *map(operator.crd, items)]
    for obj in [*seeded, subscription, csv, *map(scenario.seed, rest)]:
        scenario.remember(scenario.target_of(obj))


@action(
    f'a[n] (kind={"|".join(REMOVABLE)}) "name" of operator "package" appears',
    example='a ClusterServiceVersion "greeter.v1" of operator "greeter" appears',
)
def part_appears(scenario: Scenario, kind: str, name: str, package: str) -> None:
    """Seeds that one object, labelled as OLM would."""
    operator = olm.Operator(package, scenario.namespace)
    obj = operator.crd(name) if kind == CRD else _part(operator, kind)
    scenario.seed(obj | {"metadata": obj["metadata"] | {"name": name}})


@action(
    'a CatalogSource offers operator "name"[ with CRD[s] LIST]',
    example='a CatalogSource offers operator "greeter" with CRD "greetings.${ID}.example.com"',
)
def catalog_offers(scenario: Scenario, name: str, items: Sequence[str] = ()) -> None:
    """The stand-in for OLM installs it for a Subscription. Clean-up deletes these CRDs."""
    catalog = olm.CATALOG.new(CATALOG, spec={"sourceType": "grpc"})
    catalog["metadata"]["annotations"] = {olm.PACKAGES: json.dumps({name: list(items)})}
    scenario.create(catalog)
    for crd in (scenario.target(CRD, name) for name in items):
        if scenario.find(crd):
            raise InputError(f"{crd} exists already. Put ${{ID}} in its name.")
        scenario.defer(partial(scenario.delete, crd, missing_ok=True))


_CREATED = (
    'OperatorPolicy "name" is created as (type=musthave|mustnothave) in {mode} mode'
    "[, owned by OBJECT]"
)
_ENFORCED = 'OperatorPolicy "greeter" is created as mustnothave in enforce mode'


@action(_CREATED, example=_ENFORCED)
def create_policy(
    scenario: Scenario, name: str, type: str, mode: str, target: Target | None = None
) -> None:
    """For the operator and the OperatorGroup of the same name, in this namespace."""
    create_policy_with(scenario, name, type, mode, {}, target)


@action(
    f"{_CREATED}[,] with:",
    example=f'{_ENFORCED} with:\n"""\nremovalBehavior: {{subscriptions: Keep}}\n"""',
)
def create_policy_with(
    scenario: Scenario, name: str, type: str, mode: str, document: Any, target: Target | None = None
) -> None:
    """The doc string is merged into the spec; null removes a field."""
    if not isinstance(document, dict):
        raise InputError("The doc string must be a map of the policy's spec fields.")
    spec = {
        "complianceType": type,
        "remediationAction": mode,
        "upgradeApproval": "None",
        "operatorGroup": {"name": name},
        "subscription": _subscribed(name, scenario.namespace) | {"namespace": scenario.namespace},
    }
    owners = [{"kind": target.kind, "name": scenario.ref(target).name}] if target else []
    policy = {
        "apiVersion": "policy.open-cluster-management.io/v1beta1",
        "kind": "OperatorPolicy",
        "metadata": {"name": name, "ownerReferences": owners},
        "spec": _merged(spec, document),
    }
    scenario.seed(policy)


@check(
    'OperatorPolicy "name" is (verdict=Compliant|NonCompliant)',
    example='OperatorPolicy "greeter" is Compliant',
)
def has_verdict(scenario: Scenario, name: str, verdict: str) -> None:
    """In `status.compliant`, and in the status, reason and message of the condition."""
    _expect(scenario, name, _verdict(verdict))


@check(
    'OperatorPolicy "name" is (verdict=Compliant|NonCompliant) and reports:',
    columns=("kind", "state", "name?"),
    example='OperatorPolicy "greeter" is NonCompliant and reports:\n'
    "| kind         | state   | name    |\n| Subscription | Present | greeter |",
)
def reports(scenario: Scenario, name: str, verdict: str, table: list[dict[str, str]]) -> None:
    """All in one version of the status: each kind's condition and its related objects."""
    checks = [each for row in table for each in _state(**row)]
    _expect(scenario, name, _verdict(verdict), *checks)


@check(
    'OperatorPolicy "name" sums up its conditions',
    example='OperatorPolicy "greeter" sums up its conditions',
)
def sums_up(scenario: Scenario, name: str) -> None:
    """It is Compliant only if all eight are good, and the message holds each of theirs."""

    def agrees(obj: Object) -> list[Mismatch]:
        parts = {c["type"]: c for c in obj.get("status", {}).get("conditions", [])}
        if lacking := [type_ for type_ in PARTS if type_ not in parts]:
            return [Mismatch(("status", "conditions"), f"it lacks {', '.join(lacking)}")]
        is_good = all(parts[t]["status"] == str(t != UNHEALTHY) for t in PARTS)
        quotes = [
            has_condition("Compliant", str(is_good), None, parts[t]["message"]) for t in PARTS
        ]
        verdict = _verdict("Compliant" if is_good else "NonCompliant")
        return verdict(obj) or [mismatch for quote in quotes for mismatch in quote(obj)]

    _expect(scenario, name, agrees)


def _expect(scenario: Scenario, name: str, *checks: Check) -> None:
    policy = scenario.target("OperatorPolicy", name)
    scenario.expect(policy, lambda obj: [mismatch for each in checks for mismatch in each(obj)])


def _verdict(verdict: str) -> Check:
    condition = has_condition("Compliant", str(verdict == "Compliant"), verdict, None)
    summary = matches({"status": {"compliant": verdict}})
    # Anchored, since "NonCompliant" contains "Compliant".
    message = FieldPath('.status.conditions[?(@.type=="Compliant")].message')
    return lambda obj: (
        condition(obj) or summary(obj) or field_matches(message, f"^{verdict}; ")(obj)
    )


def _state(kind: str, state: str, name: str = "") -> list[Check]:
    if kind not in REMOVABLE or state not in STATES:
        raise InputError(
            f'"{kind}" cannot be "{state}". The kinds are {", ".join(REMOVABLE)}; '
            f"the states are {', '.join(STATES)}."
        )
    no_crds = (kind, state) == (CRD, "NotPresent")
    status, message, compliant, reason = NO_CRDS if no_crds else STATES[state]
    names = [each.strip() for each in name.split(",") if each.strip()]
    fragment: str | None = message.format(kind)
    if kind == CSV and status == "False":
        fragment = message.format(f"{CSV} ({names[0]})") if len(names) == 1 else None

    def has_related(obj: Object) -> list[Mismatch]:
        listed = obj.get("status", {}).get("relatedObjects", [])
        entries = [entry for entry in listed if entry["object"]["kind"] == kind]
        found = sorted(entry["object"]["metadata"]["name"] for entry in entries)
        place = ("status", "relatedObjects")
        if not entries or (names and state != "NotPresent" and found != sorted(names)):
            return [Mismatch(place, f"by the names of kind {kind}", names or "some", found)]
        return [
            Mismatch(place, "", {"compliant": compliant, "reason": reason}, entry, "an entry like")
            for entry in entries
            if entry.get("compliant") != compliant or reason not in entry["reason"]
        ]

    why = "RelevantCRDNotFound" if no_crds else kind + state
    return [has_condition(f"{kind}Compliant", status, why, fragment), has_related]


def _part(operator: olm.Operator, kind: str) -> Object:
    if kind == olm.GROUP.name:
        return olm.GROUP.new(operator.package, spec={})
    if kind == CSV:
        return operator.csv() | {"status": olm.SUCCEEDED}
    spec = _subscribed(operator.package, operator.namespace)
    status = {"currentCSV": operator.version, "installedCSV": operator.version}
    return olm.SUBSCRIPTION.new(operator.package, spec=spec, status=status)


def _subscribed(name: str, namespace: str) -> Object:
    return {"name": name, "channel": "stable", "source": CATALOG, "sourceNamespace": namespace}


def _merged(base: Object, changes: Object) -> Object:
    merged = base | changes
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
    return {key: value for key, value in merged.items() if value is not None}
