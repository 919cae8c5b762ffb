"""Watches on a real API server, for an administrator and for an account with only a Role."""

import dataclasses
import secrets

import pytest

from gherkube.kube.api import Api
from gherkube.kube.client import ApiError, Client
from gherkube.kube.discovery import NAMESPACES, Kind
from gherkube.kube.journal import Journal
from gherkube.kube.objects import name_of
from gherkube.kube.polling import poll_until
from gherkube.kube.view import Query, View
from gherkube.kube.wait import wait_for

CONFIG_MAPS = Kind("", "v1", "ConfigMap", "configmaps", namespaced=True)


@pytest.fixture
def namespace(cluster):
    name = f"journal-{secrets.token_hex(4)}"
    cluster.client.request("POST", NAMESPACES.path(), body={"metadata": {"name": name}})
    yield name
    cluster.client.request("DELETE", NAMESPACES.path(name=name))


@pytest.fixture
def journal(cluster, namespace):
    """The journal of a ServiceAccount that may read ConfigMaps in one namespace."""

    def create(path, **fields):
        return cluster.client.request("POST", path, body={"metadata": {"name": "a"}, **fields})

    rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}"
    accounts = f"/api/v1/namespaces/{namespace}/serviceaccounts"
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list", "watch"]}
    subject = {"kind": "ServiceAccount", "name": "a", "namespace": namespace}
    create(accounts)
    create(f"{rbac}/roles", rules=[rule])
    create(f"{rbac}/rolebindings", roleRef={"kind": "Role", "name": "a"}, subjects=[subject])
    token = create(f"{accounts}/a/token", spec={}).json()["status"]["token"]
    client = Client(dataclasses.replace(cluster.connect(), authorization=lambda: f"Bearer {token}"))
    path = CONFIG_MAPS.path(namespace)
    poll_until(lambda: client.request("GET", path, tolerate=(401, 403)).status == 200, "No Role")
    made = Journal(Api(client))
    yield made
    made.close()


def test_one_watch_serves_every_namespace(cluster, namespace):
    journal = Journal(Api(cluster.client))
    try:
        assert journal.watch(CONFIG_MAPS, namespace) is journal.watch(CONFIG_MAPS)
    finally:
        journal.close()


def test_a_role_is_enough_to_see_every_version(cluster, journal, namespace):
    view = View(journal, Query(CONFIG_MAPS, namespace, "brief"))
    cluster.client.request(
        "POST", CONFIG_MAPS.path(namespace), body={"metadata": {"name": "brief"}}
    )
    cluster.client.request("DELETE", CONFIG_MAPS.path(namespace, "brief"))

    def events():
        return [entry.type for entry in view.feed.after(0) if name_of(entry.obj) == "brief"]

    assert wait_for(journal, [view], lambda: len(events()) == 2, 10)
    assert events() == ["ADDED", "DELETED"]


def test_a_namespaces_watch_ends_with_its_scenario(journal, namespace):
    watch = journal.watch(CONFIG_MAPS, namespace)
    assert journal.watch(CONFIG_MAPS, namespace) is watch
    poll_until(lambda: watch.feed.connected_at, "The watch did not connect", 10)
    journal.begin(watch.past_resource_version)
    poll_until(lambda: watch.feed.connected_at is None, "The watch did not end", 10)
    assert journal.watch(CONFIG_MAPS, namespace) is not watch


def test_what_the_role_does_not_cover_is_forbidden(journal, namespace):
    for kind, where in [(CONFIG_MAPS, None), (CONFIG_MAPS, "default"), (NAMESPACES, namespace)]:
        with pytest.raises(ApiError, match="HTTP 403"):
            journal.watch(kind, where)
