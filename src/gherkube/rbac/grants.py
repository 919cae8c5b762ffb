"""What a set of RBAC objects grants, worked out from the objects alone."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from gherkube.checks.selectors import Selector
from gherkube.kube.api import Api
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, name_of, namespace_of, title_of
from gherkube.rbac.permissions import Permission, account_user, grants, groups_of

_GROUP = "rbac.authorization.k8s.io"
CLUSTER_ROLES = Kind(_GROUP, "v1", "ClusterRole", "clusterroles", namespaced=False)
_KINDS = (
    CLUSTER_ROLES,
    Kind(_GROUP, "v1", "Role", "roles", namespaced=True),
    Kind(_GROUP, "v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False),
    Kind(_GROUP, "v1", "RoleBinding", "rolebindings", namespaced=True),
)


@dataclass(frozen=True)
class Grant:
    role: Object
    rule: Object
    namespace: str | None
    """None means cluster-wide."""

    @property
    def is_for_all_names(self) -> bool:
        return not self.rule.get("resourceNames")

    def __str__(self) -> str:
        where = f'in namespace "{self.namespace}"' if self.namespace else "cluster-wide"
        names = "" if self.is_for_all_names else f" for {', '.join(self.rule['resourceNames'])}"
        return f"{title_of(self.role)} grants it {where}{names}"


def stored_rbac(api: Api) -> list[Object]:
    """The cluster's roles and bindings. The authorizer learns of a change to them a little late."""
    return [obj for kind in _KINDS for obj in api.list(kind).items]


def grants_to(
    users: Collection[str], permission: Permission, objects: Sequence[Object]
) -> list[Grant]:
    """Each rule that gives one of the users the permission. Of namesake roles, the first counts."""
    found: list[Grant] = []
    for binding in objects:
        if binding["kind"] in ("RoleBinding", "ClusterRoleBinding") and _binds(binding, users):
            place = _place_of(binding) if binding["kind"] == "RoleBinding" else None
            if role := _role_of(binding, objects):
                found += _grants_of(role, permission, place, objects)
    return found


def grants_of_roles(permission: Permission, objects: Sequence[Object]) -> list[Grant]:
    """As if each role were bound where it lies."""
    return [
        grant
        for role in objects
        if role["kind"] in ("Role", "ClusterRole")
        for grant in _grants_of(
            role, permission, _place_of(role) if role["kind"] == "Role" else None, objects
        )
    ]


def _grants_of(
    role: Object, permission: Permission, place: str | None, objects: Sequence[Object]
) -> Iterator[Grant]:
    for source in _sources_of(role, objects):
        rules = source.get("rules") or []
        yield from (Grant(source, rule, place) for rule in rules if grants(rule, permission))


def _sources_of(role: Object, objects: Sequence[Object]) -> list[Object]:
    """An aggregated role's own rules are a copy, which may be missing or out of date."""
    reached = [role]
    for present in reached:
        for selector in (present.get("aggregationRule") or {}).get("clusterRoleSelectors") or []:
            selects = Selector.of(selector).matches
            parts = (obj for obj in objects if obj["kind"] == "ClusterRole" and selects(obj))
            reached += [part for part in parts if part not in reached]
    return [source for source in reached if not source.get("aggregationRule")]


def _role_of(binding: Object, objects: Sequence[Object]) -> Object | None:
    wanted = binding.get("roleRef") or {}
    for obj in objects:
        is_named = obj["kind"] == wanted.get("kind") and name_of(obj) == wanted.get("name")
        if is_named and (obj["kind"] == "ClusterRole" or _place_of(obj) == _place_of(binding)):
            return obj
    return None


def _binds(binding: Object, users: Collection[str]) -> bool:
    groups = {group for user in users for group in groups_of(user)}
    for subject in binding.get("subjects") or []:
        kind, name = subject.get("kind"), subject.get("name", "")
        if kind == "ServiceAccount":
            name = account_user(subject.get("namespace") or _place_of(binding), name)
        if name in (groups if kind == "Group" else users):
            return True
    return False


def _place_of(obj: Object) -> str:
    return namespace_of(obj) or "default"
