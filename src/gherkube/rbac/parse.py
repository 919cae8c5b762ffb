"""Parses `"verb" "resource.group"`, and rejects a misspelling, which would just be denied."""

from collections.abc import Collection, Iterator, Sequence

from gherkube.errors import InputError, suggest
from gherkube.kube.api import Api
from gherkube.kube.discovery import CRD, Kind
from gherkube.kube.objects import Object
from gherkube.rbac.permissions import VERBS, Permission

# Roles name these, though no API serves them.
_UNSERVED_KINDS = (
    Kind("", "", "User", "users", namespaced=False),
    Kind("", "", "Group", "groups", namespaced=False),
    Kind("authentication.k8s.io", "", "UID", "uids", namespaced=False),
    Kind("certificates.k8s.io", "", "Signer", "signers", namespaced=False),
)
_UNSERVED_SUBRESOURCES = {"nodes": ("configz", "healthz", "log", "metrics", "pods", "stats")}


def parse_permission(
    api: Api, verb: str, resource: str, manifests: Sequence[Object] = ()
) -> tuple[Permission, Kind]:
    """Parse and validate a verb and a resource.

    The resource is a kind as kubectl takes it, of the cluster or of a CRD in `manifests`.
    A subresource follows a slash: `deployments.apps/scale`, or `deployments/scale.apps`.
    """
    if verb not in VERBS:
        advice = suggest(verb, VERBS) or f" The verbs are {', '.join(VERBS)}."
        raise InputError(f'"{verb}" is not a verb of Kubernetes\' authorizer.{advice}')
    word, slash, rest = resource.partition("/")
    part, dot, group = rest.partition(".")
    word += dot + group
    declared = {**dict.fromkeys(_UNSERVED_KINDS, ()), **dict(_declared(manifests))}
    named = [kind for kind in declared if word and kind.is_called(word)]
    kind = named[-1] if named else api.discovery.resolve(word)
    if slash:
        parts = ["finalizers", *(declared[kind] if named else _served_subresources(api, kind))]
        if part not in parts:
            advice = suggest(part, parts) or f" It has {', '.join(sorted(parts))}."
            raise InputError(f'{kind.resource} has no subresource "{part}".{advice}')
    return Permission(verb, kind.group, kind.plural + slash + part), kind


def _declared(manifests: Sequence[Object]) -> Iterator[tuple[Kind, Collection[str]]]:
    for spec in (obj["spec"] for obj in manifests if obj["kind"] == CRD):
        names, versions = spec["names"], spec["versions"]
        identity = (spec["group"], versions[0]["name"], names["kind"], names["plural"])
        short_names = tuple(names.get("shortNames") or ())
        kind = Kind(*identity, namespaced=spec["scope"] == "Namespaced", short_names=short_names)
        yield kind, {part for version in versions for part in version.get("subresources") or {}}


def _served_subresources(api: Api, kind: Kind) -> list[str]:
    served = api.client.request("GET", kind.path().rpartition("/")[0]).json()["resources"]
    names = (entry["name"].partition("/") for entry in served)
    parts = [part for plural, _, part in names if plural == kind.plural and part]
    return [*parts, *_UNSERVED_SUBRESOURCES.get(kind.resource, ())]
