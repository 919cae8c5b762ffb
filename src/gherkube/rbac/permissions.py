"""Access reviews, roles without one grant, and what a system was denied."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gherkube.kube.api import Api
from gherkube.kube.audit import Request
from gherkube.kube.objects import Object

STANDARD_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
VERBS = (*STANDARD_VERBS, "approve", "attest", "bind", "escalate", "impersonate", "sign", "use")


@dataclass(frozen=True)
class Permission:
    verb: str
    group: str
    resource: str
    """The plural, with any subresource after a slash."""

    def __str__(self) -> str:
        plural, slash, subresource = self.resource.partition("/")
        return f"{self.verb} {plural}{'.' if self.group else ''}{self.group}{slash}{subresource}"

    @property
    def rule(self) -> str:
        """As a role would hold it."""
        return (
            f'{{apiGroups: ["{self.group}"], resources: [{self.resource}], verbs: [{self.verb}]}}'
        )


def account_user(namespace: str | None, name: str) -> str:
    return f"system:serviceaccount:{namespace}:{name}"


def groups_of(user: str) -> list[str]:
    groups = ["system:authenticated"]
    if user.startswith("system:serviceaccount:"):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    return groups


def is_allowed(api: Api, user: str, permission: Permission, namespace: str | None) -> bool:
    """Asks the API server. A namespace of None means cluster-wide."""
    plural, _, subresource = permission.resource.partition("/")
    attributes = {
        "verb": permission.verb,
        "group": permission.group,
        "resource": plural,
        "subresource": subresource,
        "namespace": namespace or "",
    }
    review = {"spec": {"user": user, "groups": groups_of(user), "resourceAttributes": attributes}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return bool(api.client.request("POST", path, body=review).json()["status"]["allowed"])


def grants(rule: Object, permission: Permission) -> bool:
    _, slash, subresource = permission.resource.partition("/")
    wanted = {
        "verbs": {permission.verb},
        "apiGroups": {permission.group},
        "resources": {permission.resource, f"*{slash}{subresource}"},
    }
    return all({*names, "*"} & set(rule.get(key) or []) for key, names in wanted.items())


def revoked(obj: Object, permission: Permission) -> Object:
    """A role without one grant and with all its others. A rule for all resources cannot be cut."""
    if obj["kind"] not in ("Role", "ClusterRole") or not obj.get("rules"):
        return obj
    rules = []
    for rule in copy.deepcopy(obj["rules"]):
        if not grants(rule, permission) or "*" in "".join(rule["resources"] + rule["apiGroups"]):
            rules.append(rule)
            continue
        group, resource = [permission.group], [permission.resource]
        verbs = VERBS if "*" in rule["verbs"] else rule["verbs"]
        parts = [
            rule | {"apiGroups": [g for g in rule["apiGroups"] if g not in group]},
            rule
            | {
                "apiGroups": group,
                "resources": [r for r in rule["resources"] if r not in resource],
            },
            rule
            | {
                "apiGroups": group,
                "resources": resource,
                "verbs": [v for v in verbs if v != permission.verb],
            },
        ]
        rules += [
            part for part in parts if part["apiGroups"] and part["resources"] and part["verbs"]
        ]
    return {**obj, "rules": rules}


def explain_denials(
    system: str, accounts: Collection[str], requests: Iterable[Request]
) -> list[str]:
    """For each resource that the system was denied: the verbs, and the rule that grants them."""
    denied: dict[tuple[str, str, str], list[Request]] = {}
    for request in requests:
        if request.denied and request.user in accounts and request.resource:
            identity = request.impersonated or request.user
            denied.setdefault((identity, request.group, request.resource), []).append(request)
    lines = []
    for (identity, group, resource), refusals in denied.items():
        lacking = Permission(", ".join(sorted({r.verb for r in refusals})), group, resource)
        namespaces = {request.namespace for request in refusals}
        named = ", ".join(f'"{namespace}"' for namespace in sorted(filter(None, namespaces)))
        where = "cluster-wide" if None in namespaces else f"in namespace {named}"
        lines += [
            f'System "{system}" was denied: {lacking} {where}, as {identity}. '
            "This rule would grant it:",
            f"  - {lacking.rule}",
        ]
    return lines
