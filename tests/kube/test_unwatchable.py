"""A kind that cannot be watched gets no verdict that needs a watch."""

import json
import threading
from pathlib import Path

import pytest
from kube.proxy import Proxy, run_through

from gherkube import Inconclusive, InputError, Location, Scenario, Target
from gherkube.documents.manifests import parse_manifests
from gherkube.scenario.state import open_scenario

MAP = Target("ConfigMap", "map")
MANIFEST = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "map"}}
REVIEW = """
apiVersion: authorization.k8s.io/v1
kind: SubjectAccessReview
spec: {user: nobody, resourceAttributes: {verb: get, resource: secrets}}
"""


def without_watch(path, data):
    if path != "/api":
        return data
    discovery = json.loads(data)
    for resource in discovery["items"][0]["versions"][0]["resources"]:
        if resource["resource"] == "configmaps":
            resource["verbs"].remove("watch")
    return json.dumps(discovery).encode()


@pytest.fixture(params=["by discovery", "by its answer"])
def scenario(request, cluster, tmp_path):
    """Reaches the cluster through a proxy, behind which ConfigMaps cannot be watched."""
    proxy = Proxy(cluster.client)
    proxy.faults += [("GET", "configmaps?watch=true", 405)] * 100
    if request.param == "by discovery":
        proxy.rewrite = without_watch
    run = run_through(proxy, tmp_path)
    with open_scenario(run, Location(Path(__file__))) as state:
        yield Scenario(state)
    run.close()
    proxy.close()


@pytest.mark.cluster
def test_waits_poll_and_windows_and_history_give_no_verdict(scenario, cluster):
    with scenario.during(0.2), pytest.raises(Inconclusive, match="cannot watch this kind"):
        scenario.expect_absent(MAP)
    path = f"/api/v1/namespaces/{scenario.namespace}/configmaps"
    threading.Timer(0.1, cluster.client.request, ("POST", path), {"body": MANIFEST}).start()
    scenario.get(MAP)
    scenario.annotate(MAP, {"note": "mine"})
    for check in (scenario.expect_preserved, scenario.versions):
        with pytest.raises(Inconclusive, match="cannot watch this kind"):
            check(MAP)
    scenario.delete(MAP)
    scenario.expect_absent(MAP)


@pytest.mark.cluster
@pytest.mark.parametrize("scenario", ["by its answer"], indirect=True)
def test_a_review_can_be_created_but_not_read(scenario):
    (review,) = parse_manifests(REVIEW, Location(Path(__file__), 1))
    for write in (scenario.create, scenario.apply):
        assert write(review.obj)["status"]["allowed"] is False
    with pytest.raises(InputError, match="its only verbs are create"):
        scenario.expect_absent(Target("SubjectAccessReview", "any"))
