"""The list of unused permissions."""

import pytest
from systems.helpers import SampleSystem

from gherkube.prove.permissions import Use, permission_use, unused_lines
from gherkube.rbac.grants import Grant
from gherkube.rbac.permissions import Permission

ROLE = {"kind": "Role", "metadata": {"name": "R"}}


def grant(verb, resource, namespace=None, names=()):
    rule = {"apiGroups": [""], "resources": [resource], "verbs": [verb], "resourceNames": names}
    return Grant(ROLE, ROLE, rule, namespace, frozenset(["me"]))


def use(verb, resource, namespace="here", name="x", user="me"):
    return Use(user, Permission(verb, "", resource), namespace, name)


def test_a_use_counts_only_for_a_grant_that_covers_it():
    grants = [
        grant("get", "pods"),
        grant("get", "pods/log"),
        grant("get", "secrets", namespace="there"),
        grant("get", "services", names=("y",)),
        grant("get", "nodes"),
    ]
    uses = {use("get", name) for name in ("pods", "secrets", "services")}
    assert unused_lines(grants, uses | {use("get", "nodes", user="other")}) == [
        'Role "R": get pods/log',
        'Role "R" in "there": get secrets',
        'Role "R": get services',
        'Role "R": get nodes',
    ]


def test_a_wildcard_is_shown_with_what_it_was_needed_for():
    uses = {use("get", "pods"), use("list", "pods")}
    assert unused_lines([grant("*", "pods")], uses) == ['Role "R": * pods, beyond get, list pods']


@pytest.fixture
def sample(cluster, tmp_path):
    made = SampleSystem(cluster, tmp_path)
    yield made
    made.close()


def test_what_is_granted_through_a_group_is_listed(sample):
    rbac = "rbac.authorization.k8s.io/v1"
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list"]}
    binding = sample.object(
        "RoleBinding",
        "reader",
        rbac,
        roleRef={"kind": "Role", "name": "reader"},
        subjects=[{"kind": "Group", "name": f"system:serviceaccounts:{sample.name}"}],
    )
    role = sample.object("Role", "reader", rbac, rules=[rule])
    system = sample.install(sample.workload(), role, binding)
    assert permission_use(system, []).unused == [
        f'Role "reader" in "{sample.name}": get, list secrets'
    ]
