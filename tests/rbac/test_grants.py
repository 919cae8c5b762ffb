"""Evaluating roles and bindings."""

import pytest

from gherkube.rbac.grants import grants_of_roles, grants_to, revoked, rule_allows
from gherkube.rbac.permissions import VERBS, Permission

WATCH_SCOPES = Permission("watch", "kollect.dev", "kollectclusterscopes")
ACCOUNT = "system:serviceaccount:ops:robot"


def role(name, kind="ClusterRole", labels=None, **fields):
    rule = {"apiGroups": ["kollect.dev"], "resources": ["*"], "verbs": ["watch"]}
    metadata = {"name": name, "namespace": "ops", "labels": labels or {}}
    return {"kind": kind, "metadata": metadata, "rules": [rule], **fields}


def binding(kind, to, subject):
    return {
        "kind": kind,
        "metadata": {"name": "binding", "namespace": "ops"},
        "roleRef": {"kind": to["kind"], "name": to["metadata"]["name"]},
        "subjects": [subject],
    }


@pytest.mark.parametrize(
    ("kind", "subject", "namespaces"),
    [
        ("ClusterRoleBinding", {"kind": "ServiceAccount", "name": "robot"}, [None]),
        ("RoleBinding", {"kind": "ServiceAccount", "name": "robot"}, ["ops"]),
        ("ClusterRoleBinding", {"kind": "Group", "name": "system:serviceaccounts:ops"}, [None]),
        ("ClusterRoleBinding", {"kind": "ServiceAccount", "name": "robot", "namespace": "x"}, []),
    ],
)
def test_a_role_counts_only_where_it_is_bound_to_the_account(kind, subject, namespaces):
    objects = [role("reader"), binding(kind, role("reader"), subject)]
    assert [grant.namespace for grant in grants_to([ACCOUNT], WATCH_SCOPES, objects)] == namespaces


def test_an_aggregated_role_grants_what_its_parts_do():
    whole = role("whole", aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]})
    bound = [whole, binding("ClusterRoleBinding", whole, {"kind": "User", "name": ACCOUNT})]
    assert grants_to([ACCOUNT], WATCH_SCOPES, [*bound, role("part")]) == []
    [grant] = grants_to([ACCOUNT], WATCH_SCOPES, [*bound, role("part", labels={"a": "b"})])
    assert str(grant) == 'ClusterRole "part" grants it cluster-wide'


def test_roles_without_a_workload_count_where_they_lie():
    found = grants_of_roles(WATCH_SCOPES, [role("wide"), role("narrow", "Role")])
    assert [grant.namespace for grant in found] == [None, "ops"]


def test_revoking_takes_one_grant_and_keeps_the_others():
    rule = {"apiGroups": ["", "apps"], "resources": ["pods", "jobs"], "verbs": ["*"]}
    lost = Permission("list", "apps", "jobs")
    rules = revoked(role("all", rules=[rule]), lost)["rules"]
    everything = [
        Permission(verb, group, resource)
        for verb in VERBS
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    ]
    assert [p for p in everything if not any(rule_allows(kept, p) for kept in rules)] == [lost]
