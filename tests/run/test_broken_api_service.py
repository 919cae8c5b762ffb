"""A broken APIService keeps every namespace from going, which the end of a run does not await."""

import json

import pytest

from gherkube.clusters import lifecycle

BROKEN = {
    "metadata": {"name": "v1.broken.example.com"},
    "spec": {
        "group": "broken.example.com",
        "version": "v1",
        "service": {"namespace": "default", "name": "absent"},
        "insecureSkipTLSVerify": True,
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    },
}
FEATURE = """
Feature: F
  Scenario: S
    Then ServiceAccount "default" exists
"""


@pytest.mark.cluster
def test_the_run_ends_with_the_cause_once_its_namespace_is_empty(suite):
    suite.write("gherkube.yaml", json.dumps({}))
    assert suite.command("up").status == 0
    cluster = lifecycle.cluster_in(lifecycle.kept_directory(suite.directory))
    cluster.client.request("POST", "/apis/apiregistration.k8s.io/v1/apiservices", body=BROKEN)
    ran = suite.run_text(FEATURE, "--cluster=existing", f"--kubeconfig={cluster.kubeconfig}")
    assert ran.scenarios["S"]["status"] == "passed"
    assert "cannot go until the cluster's APIServices work" in ran.output
    assert "broken.example.com" in ran.output
