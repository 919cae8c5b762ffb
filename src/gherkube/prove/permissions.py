"""Sets what a system's roles grant against what its audit log shows."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gherkube.kube.audit import Request
from gherkube.kube.objects import Object, namespace_of, title_of
from gherkube.prove.proof import PermissionUse
from gherkube.rbac.permissions import Permission, account_user, explain_denials
from gherkube.systems.runtime.pods import accounts_of, ref_of
from gherkube.systems.system import System

# Admission asks for these, so no request shows them.
_UNSEEN_VERBS = {"bind", "escalate", "use", "approve", "sign", "attest"}
_UNSEEN_SUBRESOURCE = "/finalizers"


@dataclass(frozen=True)
class Use:
    user: str
    permission: Permission
    namespace: str | None
    name: str | None


@dataclass(frozen=True)
class Grant:
    role: str
    users: frozenset[str]
    permission: Permission
    namespace: str | None
    names: tuple[str, ...]

    def covers(self, use: Use) -> bool:
        granted, asked = self.permission, use.permission
        subresource = asked.resource.partition("/")[2]
        return (
            use.user in self.users
            and granted.verb in ("*", asked.verb)
            and granted.group in ("*", asked.group)
            and granted.resource in ("*", asked.resource, f"*/{subresource}")
            and self.namespace in (None, use.namespace)
            and (not self.names or use.name in self.names)
        )


def permission_use(system: System, requests: Sequence[Request]) -> PermissionUse:
    accounts = accounts_of(system.installation.objects)
    own = [request for request in requests if request.user in accounts]
    grants = list(_grants(system, accounts))
    uses = {use for request in own for use in _uses(request)}
    # A denial of what the roles grant is a scenario's doing.
    refused = [
        request
        for request in own
        if request.denied
        and not request.impersonated
        and not any(grant.covers(_use(request, request.verb)) for grant in grants)
    ]
    denied = re.split(r"\n(?! )", "\n".join(explain_denials(system.name, accounts, refused)))
    return PermissionUse(system.name, unused_lines(grants, uses), list(filter(None, denied)))


def unused_lines(grants: Sequence[Grant], uses: set[Use]) -> list[str]:
    """A line per role and resource. A wildcard is shown with all that it was needed for."""
    unused: dict[tuple[str, str, str], list[str]] = {}
    wide = []
    for grant in grants:
        granted = grant.permission
        if granted.verb in _UNSEEN_VERBS or granted.resource.endswith(_UNSEEN_SUBRESOURCE):
            continue
        covered = {use.permission for use in uses if grant.covers(use)}
        if not covered:
            _add(unused, (grant.role, granted.group, granted.resource), granted.verb)
        elif "*" in str(granted):
            needed: dict[tuple[str, str, str], list[str]] = {}
            for each in sorted(covered, key=lambda p: (p.group, p.resource, p.verb)):
                _add(needed, ("", each.group, each.resource), each.verb)
            listed = "; ".join(str(Permission(", ".join(v), *k[1:])) for k, v in needed.items())
            wide.append(f"{grant.role}: {granted}, beyond {listed}")
    plain = [f"{key[0]}: {Permission(', '.join(verbs), *key[1:])}" for key, verbs in unused.items()]
    return list(dict.fromkeys([*plain, *wide]))


def _add(
    verbs: dict[tuple[str, str, str], list[str]], key: tuple[str, str, str], verb: str
) -> None:
    if verb not in verbs.setdefault(key, []):
        verbs[key].append(verb)


def _grants(system: System, accounts: set[str]) -> Iterator[Grant]:
    for binding in system.installation.objects:
        if binding["kind"] not in ("RoleBinding", "ClusterRoleBinding"):
            continue
        namespace, reference = namespace_of(binding), binding["roleRef"]
        users = frozenset(accounts & set(_users_of(binding)))
        metadata = {"name": reference["name"], "namespace": namespace}
        named = {"apiVersion": binding["apiVersion"], "kind": reference["kind"]}
        # As stored, since a role may be aggregated or built in.
        role = system.session.api.get(ref_of(system.session, named | {"metadata": metadata}))
        for rule in (role.get("rules") or []) if role and users else []:
            parts = (rule.get(key) or [] for key in ("apiGroups", "resources", "verbs"))
            names = tuple(rule.get("resourceNames") or ())
            title = title_of(named | {"metadata": {"name": reference["name"]}})
            title += f' in "{namespace}"' if namespace else ""
            for group, resource, verb in itertools.product(*parts):
                yield Grant(title, users, Permission(verb, group, resource), namespace, names)


def _users_of(binding: Object) -> Iterator[str]:
    for subject in binding.get("subjects") or []:
        if subject["kind"] == "ServiceAccount":
            yield account_user(subject.get("namespace") or namespace_of(binding), subject["name"])
        elif subject["kind"] == "User":
            yield subject["name"]


def _uses(request: Request) -> Iterator[Use]:
    if other := request.impersonated:
        is_account = other.startswith("system:serviceaccount:")
        namespace, name = other.split(":")[-2:] if is_account else (None, other)
        resource = "serviceaccounts" if is_account else "users"
        yield Use(request.user, Permission("impersonate", "", resource), namespace, name)
    elif request.resource and not request.denied:
        yield _use(request, request.verb)
        if request.status == 201:  # an apply that creates needs both verbs
            yield _use(request, "create")


def _use(request: Request, verb: str) -> Use:
    permission = Permission(verb, request.group, request.resource)
    return Use(request.user, permission, request.namespace, request.name)
