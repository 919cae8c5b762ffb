"""Evaluates roles and bindings without the authorizer, and takes a permission out of a role."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from gherkube.checks.selectors import Selector
from gherkube.kube.api import Api
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, name_of, namespace_of, title_of
from gherkube.kube.rights import Right
from gherkube.rbac.permissions import VERBS, Permission, account_user, groups_of

_GROUP = "rbac.authorization.k8s.io"
CLUSTER_ROLES = Kind(_GROUP, "v1", "ClusterRole", "clusterroles", namespaced=False)
ROLES = Kind(_GROUP, "v1", "Role", "roles", namespaced=True)
_BINDINGS = (
    Kind(_GROUP, "v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False),
    Kind(_GROUP, "v1", "RoleBinding", "rolebindings", namespaced=True),
)


@dataclass(frozen=True)
class Grant:
    """One rule of a role, with where and for whom it applies."""

    role: Object
    """The role in which the rule is written."""
    bound_role: Object
    """The role that the binding names: `role`, or one that aggregates it."""
    rule: Object
    namespace: str | None
    """None means cluster-wide."""
    users: frozenset[str] = frozenset()

    @property
    def is_for_all_names(self) -> bool:
        return not self.rule.get("resourceNames")

    def allows(
        self, user: str, permission: Permission, namespace: str | None, name: str | None
    ) -> bool:
        """Whether it authorizes a user's request for an object."""
        return (
            user in self.users
            and self.namespace in (None, namespace)
            and (self.is_for_all_names or name in self.rule["resourceNames"])
            and rule_allows(self.rule, permission)
        )

    def split(self) -> Iterator[tuple[Permission, Grant]]:
        """Each permission that the rule lists, wildcards as written, with a grant of it alone."""
        lists = (self.rule.get(key) or [] for key in ("apiGroups", "resources", "verbs"))
        for group, resource, verb in itertools.product(*lists):
            rule = self.rule | {"apiGroups": [group], "resources": [resource], "verbs": [verb]}
            yield Permission(verb, group, resource), replace(self, rule=rule)

    def __str__(self) -> str:
        where = f'in namespace "{self.namespace}"' if self.namespace else "cluster-wide"
        names = "" if self.is_for_all_names else f" for {', '.join(self.rule['resourceNames'])}"
        return f"{title_of(self.role)} grants it {where}{names}"


def stored_rbac(
    api: Api,
    kinds: Sequence[Kind] = (CLUSTER_ROLES, ROLES, *_BINDINGS),
    *,
    namespace: str | None = None,
) -> list[Object]:
    """The cluster's roles and bindings. The authorizer learns of a change to them a little late.

    For a user who may not list them all, those of `namespace`.
    """
    objects = []
    for kind in kinds:
        if api.rights.allow(*Right.on(kind, None, "list")):
            objects += api.list(kind).items
        elif kind.namespaced:
            objects += api.list(kind, namespace).items
    return objects


def all_grants(users: Collection[str], objects: Sequence[Object]) -> Iterator[Grant]:
    """Each rule that is bound to one of the users, by name or through a group.

    Of two roles with the same name, the first counts.
    """
    for binding in objects:
        if binding["kind"] in ("RoleBinding", "ClusterRoleBinding"):
            bound = frozenset(user for user in users if _binds(binding, user))
            if bound and (role := _role_of(binding, objects)):
                yield from _grants_of(role, _scope_of(binding), bound, objects)


def grants_to(
    users: Collection[str], permission: Permission, objects: Sequence[Object]
) -> list[Grant]:
    """Each rule that gives one of the users the permission."""
    return [grant for grant in all_grants(users, objects) if rule_allows(grant.rule, permission)]


def grants_of_roles(permission: Permission, objects: Sequence[Object]) -> list[Grant]:
    """Each rule that would give the permission if every role were bound in its own scope."""
    return [
        grant
        for role in objects
        if role["kind"] in ("Role", "ClusterRole")
        for grant in _grants_of(role, _scope_of(role), frozenset(), objects)
        if rule_allows(grant.rule, permission)
    ]


def rule_allows(rule: Object, permission: Permission) -> bool:
    """Whether a rule lists the permission or a wildcard for it. Ignores `resourceNames`."""
    _, slash, subresource = permission.resource.partition("/")
    wanted = {
        "verbs": {permission.verb},
        "apiGroups": {permission.group},
        "resources": {permission.resource, f"*{slash}{subresource}"},
    }
    return all({*names, "*"} & set(rule.get(key) or []) for key, names in wanted.items())


def revoked(obj: Object, permission: Permission) -> Object:
    """A role without one permission. A rule with a wildcard resource or group stays as it is."""
    if obj["kind"] not in ("Role", "ClusterRole") or not obj.get("rules"):
        return obj
    return {**obj, "rules": [kept for rule in obj["rules"] for kept in _without(rule, permission)]}


def _without(rule: Object, permission: Permission) -> Iterator[Object]:
    """Up to three rules: for the other groups, the other resources and the other verbs."""
    if not rule_allows(rule, permission) or "*" in "".join(rule["resources"] + rule["apiGroups"]):
        yield rule
        return
    lost = {
        "apiGroups": permission.group,
        "resources": permission.resource,
        "verbs": permission.verb,
    }
    for key, name in lost.items():
        listed = VERBS if "*" in rule[key] else rule[key]
        if others := [other for other in listed if other != name]:
            yield rule | {key: others}
        rule = rule | {key: [name]}


def _grants_of(
    role: Object, namespace: str | None, users: frozenset[str], objects: Sequence[Object]
) -> Iterator[Grant]:
    for source in _sources_of(role, objects):
        for rule in source.get("rules") or []:
            yield Grant(source, role, rule, namespace, users)


def _sources_of(role: Object, objects: Sequence[Object]) -> list[Object]:
    """The role, or those that it aggregates: its own copy of their rules may be out of date."""
    reached = [role]
    for current in reached:
        for selector in (current.get("aggregationRule") or {}).get("clusterRoleSelectors") or []:
            selects = Selector.of(selector).matches
            parts = (obj for obj in objects if obj["kind"] == "ClusterRole" and selects(obj))
            reached += [part for part in parts if part not in reached]
    return [source for source in reached if not source.get("aggregationRule")]


def _role_of(binding: Object, objects: Sequence[Object]) -> Object | None:
    wanted = binding.get("roleRef") or {}
    for obj in objects:
        is_named = obj["kind"] == wanted.get("kind") and name_of(obj) == wanted.get("name")
        if is_named and _scope_of(obj) in (None, _scope_of(binding)):
            return obj
    return None


def _binds(binding: Object, user: str) -> bool:
    for subject in binding.get("subjects") or []:
        kind, name = subject.get("kind"), subject.get("name", "")
        if kind == "ServiceAccount":
            namespace = subject.get("namespace") or namespace_of(binding) or "default"
            name = account_user(namespace, name)
        if name in (groups_of(user) if kind == "Group" else [user]):
            return True
    return False


def _scope_of(obj: Object) -> str | None:
    """The namespace of a role or binding, or None for a cluster-wide one."""
    return None if obj["kind"].startswith("Cluster") else namespace_of(obj) or "default"
