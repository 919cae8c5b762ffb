"""Sentences on ClusterObjectSets, the Secrets that store their objects, and their digests."""

import base64
import gzip
import json
from typing import Any

from gherkube import (
    ABSENT,
    ApiError,
    CheckFailed,
    InputError,
    Mismatch,
    Object,
    Scenario,
    Target,
    action,
    check,
    memory,
    trial,
)
from steps.digest_oracle import expected_digest

GROUP = "olm.operatorframework.io"
SET_DEFAULTS: Object = {"revision": 1, "lifecycleState": "Active", "collisionProtection": "Prevent"}
OBSERVED = ("status", "observedPhases")
STORED_EXAMPLE = '''
  """
  settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  """'''


@action(
    '(an|a) (mutability=immutable|mutable) Secret "name" (is created with|with)'
    "[ these (packing=gzipped)]:",
    example=f'an immutable Secret "content" with:{STORED_EXAMPLE}',
)
def store(scenario: Scenario, mutability: str, name: str, document: Any, packing: str = "") -> None:
    """Each key's manifest is stored as JSON, by default for this namespace; text as it stands."""
    secret = _secret(scenario, name, document, gzipped=bool(packing))
    scenario.create(secret | {"immutable": True} if mutability == "immutable" else secret)


@action(
    'Secret "name" is swapped for one with:',
    example=f'Secret "content" is swapped for one with:{STORED_EXAMPLE}',
)
def swap(scenario: Scenario, name: str, document: Any) -> None:
    """Deletes the Secret, and creates an immutable namesake."""
    secret = _secret(scenario, name, document) | {"immutable": True}
    scenario.recreate(scenario.target("Secret", name), secret)


@action(
    'a ClusterObjectSet "name" is created with:',
    example='''a ClusterObjectSet "app-${ID}" is created with:
  """
  phases: [{name: config, objects: [ref: {name: content, key: settings}]}]
  """''',
)
def create_set(scenario: Scenario, name: str, document: Any) -> None:
    """Takes the spec. Refs and objects default to this namespace; the account is `installer`."""
    spec = SET_DEFAULTS | _as_map(document, "the set's spec")
    for phase in spec.get("phases", []):
        for entry in phase.get("objects", []):
            if "ref" in entry:
                entry["ref"].setdefault("namespace", scenario.namespace)
            if "object" in entry:
                entry["object"] = _in_namespace(scenario, entry["object"])
    account = {
        f"{GROUP}/service-account-name": "installer",
        f"{GROUP}/service-account-namespace": scenario.namespace,
    }
    metadata = {"name": name, "annotations": account}
    identity = {"apiVersion": f"{GROUP}/v1", "kind": "ClusterObjectSet", "metadata": metadata}
    # An apply, since the server stalls a create while its CRD is new; and under a manager of its
    # own, so that the scenario's later applies can be partial.
    with scenario.acting_as(manager="set-author"):
        scenario.apply(identity | {"spec": spec})


@check(
    "OBJECT has recorded the digest of every phase",
    example='ClusterObjectSet "app-${ID}" has recorded the digest of every phase',
)
def has_digests(scenario: Scenario, target: Target) -> None:
    """Computes each digest from the set's objects and what its Secrets hold now."""
    expected = _digests(scenario, target)

    def recorded(obj: Object) -> list[Mismatch]:
        found = {p["name"]: p["digest"] for p in obj.get("status", {}).get("observedPhases", [])}
        pairs = {n: (expected.get(n, ABSENT), found.get(n, ABSENT)) for n in expected | found}
        return [
            Mismatch(OBSERVED, "", want, got, label=f'the digest of phase "{name}"')
            for name, (want, got) in pairs.items()
            if want != got
        ]

    scenario.expect(target, recorded)
    for name, digest in expected.items():
        scenario.note(f'phase "{name}": {digest}')


@memory(
    'the digest of phase "phase" of OBJECT is remembered as "name"',
    example='the digest of phase "config" of ClusterObjectSet "app-${ID}" is remembered as "old"',
    defines="name",
)
def remember_digest(scenario: Scenario, phase: str, target: Target, name: str) -> None:
    """The digest of what the phase resolves to now, whatever the set has recorded."""
    digests = _digests(scenario, target)
    if phase not in digests:
        raise InputError(f'{target} has no phase "{phase}". It has: {", ".join(digests)}.')
    scenario.variables[name] = digests[phase]


@check(
    "OBJECT had its digests when it first succeeded",
    example='ClusterObjectSet "app-${ID}" had its digests when it first succeeded',
)
def had_digests_in_time(scenario: Scenario, target: Target) -> None:
    """Replays every version since the scenario began, up to the first that shows success."""

    def first_success() -> Object | None:
        for obj in scenario.versions(target):
            conditions = obj.get("status", {}).get("conditions", [])
            if any((c["type"], c["status"]) == ("Succeeded", "True") for c in conditions):
                return obj
        return None

    scenario.poll(lambda: [] if first_success() else [f"{target} has not succeeded"])
    first = first_success() or {}
    version, phases = first["metadata"]["resourceVersion"], first["status"].get("observedPhases")
    if not phases:
        raise CheckFailed(
            f"{target} showed Succeeded without .status.observedPhases, in version {version}."
        )
    scenario.note(f"in version {version}, the first with Succeeded: {json.dumps(phases)}")


@trial(
    'OBJECT refuses this status with "fragment":',
    example='''ClusterObjectSet "app-${ID}" refuses this status with "is immutable":
  """
  observedPhases: [{name: config, digest: "sha256:00"}]
  """''',
)
def refuses_status(scenario: Scenario, target: Target, fragment: str, document: Any) -> None:
    try:
        scenario.patch(target, {"status": document}, status=True)
    except ApiError as error:
        if not (fragment.strip() and fragment in error.message):
            raise CheckFailed(f"It was refused with other words: {error.message}") from error
        scenario.note(error.message)
    else:
        raise CheckFailed(f"{target} accepted the status.")


def _digests(scenario: Scenario, target: Target) -> dict[str, str]:
    def stored(ref: dict[str, str]) -> str:
        secret = scenario.target("Secret", ref["name"], ref.get("namespace"))
        data: dict[str, str] = scenario.get(secret).get("data", {})
        if ref["key"] not in data:
            raise CheckFailed(f'{secret} has no key "{ref["key"]}", so its phase has no digest.')
        return data[ref["key"]]

    if not (phases := scenario.get(target).get("spec", {}).get("phases")):
        raise CheckFailed(f"{target} has no phases, so it has no digests.")
    return {phase["name"]: expected_digest(phase, stored) for phase in phases}


def _secret(scenario: Scenario, name: str, document: Any, *, gzipped: bool = False) -> Object:
    data = {}
    for key, value in _as_map(document, "a map from keys to manifests or text").items():
        text = value if isinstance(value, str) else json.dumps(_in_namespace(scenario, value))
        content = gzip.compress(text.encode()) if gzipped else text.encode()
        data[key] = base64.b64encode(content).decode()
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}


def _in_namespace(scenario: Scenario, manifest: Any) -> Object:
    if not isinstance(manifest, dict) or not {"apiVersion", "kind", "metadata"} <= set(manifest):
        raise InputError("An object needs an apiVersion, a kind and metadata.")
    return scenario.with_namespace(manifest)


def _as_map(document: Any, what: str) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise InputError(f"The doc string must be {what}.")
    return document
