"""Permissions: asking the API server about one, and explaining those that were denied."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gherkube.kube.api import Api
from gherkube.kube.audit import Request
from gherkube.kube.rights import Right

STANDARD_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
VERBS = (*STANDARD_VERBS, "approve", "attest", "bind", "escalate", "impersonate", "sign", "use")
REVIEW_ACCESS = Right("create", "authorization.k8s.io", "subjectaccessreviews")


@dataclass(frozen=True)
class Permission:
    """One verb on one resource of one API group."""

    verb: str
    group: str
    resource: str
    """The plural, with any subresource after a slash."""

    def __str__(self) -> str:
        plural, slash, subresource = self.resource.partition("/")
        return f"{self.verb} {plural}{'.' if self.group else ''}{self.group}{slash}{subresource}"

    @property
    def rule(self) -> str:
        """The rule that grants it, as YAML for a role."""
        return (
            f'{{apiGroups: ["{self.group}"], resources: [{self.resource}], verbs: [{self.verb}]}}'
        )


def account_user(namespace: str | None, name: str) -> str:
    """The user name of a ServiceAccount."""
    return f"system:serviceaccount:{namespace}:{name}"


def groups_of(user: str) -> list[str]:
    """The groups that the API server puts an authenticated user in."""
    groups = ["system:authenticated"]
    if user.startswith("system:serviceaccount:"):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    return groups


def is_allowed(api: Api, user: str, permission: Permission, namespace: str | None) -> bool:
    """Ask the API server with a SubjectAccessReview. A namespace of None means cluster-wide."""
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
    if namespace and not api.rights.allow(REVIEW_ACCESS):  # a namespace's admin may ask this way
        path = f"/apis/authorization.k8s.io/v1/namespaces/{namespace}/localsubjectaccessreviews"
    return bool(api.client.request("POST", path, body=review).json()["status"]["allowed"])


def explain_denials(
    system: str, accounts: Collection[str], requests: Iterable[Request]
) -> list[str]:
    """Two lines for each denied resource: the verbs, and the rule that would grant them."""
    denied: dict[tuple[str, str, str], list[Request]] = {}
    for request in requests:
        if request.denied and request.user in accounts and request.resource:
            identity = request.impersonated or request.user
            denied.setdefault((identity, request.group, request.resource), []).append(request)
    lines = []
    for (identity, group, resource), denials in denied.items():
        missing = Permission(", ".join(sorted({r.verb for r in denials})), group, resource)
        namespaces = {request.namespace for request in denials}
        named = ", ".join(f'"{namespace}"' for namespace in sorted(filter(None, namespaces)))
        where = "cluster-wide" if None in namespaces else f"in namespace {named}"
        lines += [
            f'System "{system}" was denied: {missing} {where}, as {identity}. '
            "This rule would grant it:",
            f"  - {missing.rule}",
        ]
    return lines
