"""Compares what a system's roles grant with what its audit log shows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gherkube.kube.audit import Request
from gherkube.kube.objects import title_of
from gherkube.rbac.grants import CLUSTER_ROLES, ROLES, Grant, all_grants, stored_rbac
from gherkube.rbac.permissions import Permission, explain_denials
from gherkube.systems.runtime.pods import accounts_of
from gherkube.systems.system import System

# Admission asks for these, so no request shows them.
_UNSEEN_VERBS = {"bind", "escalate", "use", "approve", "sign", "attest"}
_UNSEEN_SUBRESOURCE = "/finalizers"


class Use(NamedTuple):
    """A permission that a request needed, with who sent it and for which object."""

    user: str
    permission: Permission
    namespace: str | None
    name: str | None


@dataclass
class PermissionUse:
    """What a system was granted, what it used of that, and what it was denied."""

    system: str
    grants: list[Grant]
    uses: set[Use]
    denied: list[str]

    @property
    def unused(self) -> list[str]:
        return unused_lines(self.grants, self.uses)

    def add(self, other: PermissionUse) -> None:
        """Add what the same system did on another cluster."""
        self.uses |= other.uses
        self.denied = list(dict.fromkeys(self.denied + other.denied))


def permission_use(system: System, requests: Sequence[Request]) -> PermissionUse:
    """What the system's own bindings grant and no request used, and what it was denied."""
    system.ensure_installed()  # its present release
    objects = system.installation.objects
    accounts = accounts_of(objects)
    own = [request for request in requests if request.user in accounts]
    bindings = [obj for obj in objects if obj["kind"].endswith("RoleBinding")]
    # As stored, since a role may be aggregated or built in.
    roles = stored_rbac(system.session.api, (CLUSTER_ROLES, ROLES))
    grants = list(all_grants(accounts, [*bindings, *roles]))
    uses = {use for request in own for use in _uses(request)}
    # A denial of what the roles grant is a scenario's doing.
    refused = [
        request
        for request in own
        if request.denied
        and not request.impersonated
        and not any(grant.allows(*_use(request, request.verb)) for grant in grants)
    ]
    denied = re.split(r"\n(?! )", "\n".join(explain_denials(system.name, accounts, refused)))
    return PermissionUse(system.name, grants, uses, list(filter(None, denied)))


def unused_lines(grants: Sequence[Grant], uses: set[Use]) -> list[str]:
    """A line of unused verbs per role and resource. A wildcard is shown with what needed it."""
    unused: dict[tuple[str, str, str], list[str]] = {}
    wildcards = []
    for granted, grant in (part for whole in grants for part in whole.split()):
        if granted.verb in _UNSEEN_VERBS or granted.resource.endswith(_UNSEEN_SUBRESOURCE):
            continue
        role = title_of(grant.bound_role) + (f' in "{grant.namespace}"' if grant.namespace else "")
        used = {use.permission for use in uses if grant.allows(*use)}
        if not used:
            unused.setdefault((role, granted.group, granted.resource), []).append(granted.verb)
        elif "*" in str(granted):
            needed: dict[tuple[str, str], list[str]] = {}
            for each in sorted(used, key=lambda p: (p.group, p.resource, p.verb)):
                needed.setdefault((each.group, each.resource), []).append(each.verb)
            listed = "; ".join(_listed(verbs, *key) for key, verbs in needed.items())
            wildcards.append(f"{role}: {granted}, beyond {listed}")
    plain = [f"{role}: {_listed(verbs, *key)}" for (role, *key), verbs in unused.items()]
    return list(dict.fromkeys([*plain, *wildcards]))


def _listed(verbs: list[str], group: str, resource: str) -> str:
    return str(Permission(", ".join(dict.fromkeys(verbs)), group, resource))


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
