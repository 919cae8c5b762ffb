from gherkube.prove.permissions import Grant, Use, unused_lines
from gherkube.rbac.permissions import Permission


def grant(verb, resource, namespace=None, names=()):
    return Grant("R", frozenset(["me"]), Permission(verb, "", resource), namespace, names)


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
        "R: get pods/log",
        "R: get secrets",
        "R: get services",
        "R: get nodes",
    ]


def test_a_wildcard_is_shown_with_what_it_was_needed_for():
    uses = {use("get", "pods"), use("list", "pods")}
    assert unused_lines([grant("*", "pods")], uses) == ["R: * pods, beyond get, list pods"]
