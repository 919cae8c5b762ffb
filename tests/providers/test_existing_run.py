"""A whole run with `--cluster existing`, on the local cluster standing in as someone else's."""

import os
import subprocess
import sys

from gherkube.kube.polling import poll_until

CONFIG = """
systems:
  visitor:
    install: [{manifests: visitor.yaml}]
"""
MANIFEST = """
{apiVersion: v1, kind: Namespace, metadata: {name: bystanders}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: bystanders}, data: {a: new}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: visitor, namespace: bystanders}}
"""
FEATURE = """
Feature: A visitor
  Scenario: It makes objects of its own
    Given system "visitor" is installed
    When resources are applied:
      \"\"\"
      {apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}
      ---
      {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: visitor-role}}
      \"\"\"
    Then ConfigMap "NAME" in namespace "bystanders" key "a" is "new"
"""
THEIRS = "/api/v1/namespaces/bystanders"
ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/visitor-role"


def test_bystanders_and_the_kubeconfig_are_unchanged_and_nothing_is_left(cluster, tmp_path):
    def get(path):
        return cluster.client.request("GET", path, tolerate=(404,)).json()

    def namespaces():
        listed = [each["metadata"] for each in get("/api/v1/namespaces")["items"]]
        return {each["name"] for each in listed if "deletionTimestamp" not in each}

    def run(name):
        (tmp_path / "gherkube.yaml").write_text(CONFIG)
        (tmp_path / "visitor.yaml").write_text(MANIFEST.replace("NAME", name))
        (tmp_path / "visitor.feature").write_text(FEATURE.replace("NAME", name))
        command = [sys.executable, "-m", "gherkube", "run", "--cluster=existing", "visitor.feature"]
        env = {**os.environ, "KUBECONFIG": str(kubeconfig)}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    def snapshot():
        return get(THEIRS), get(f"{THEIRS}/configmaps")["items"], kubeconfig.read_bytes()

    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_bytes(cluster.kubeconfig.read_bytes())
    cluster.client.request("POST", "/api/v1/namespaces", body={"metadata": {"name": "bystanders"}})
    theirs = {"metadata": {"name": "theirs"}, "data": {"a": "old"}}
    cluster.client.request("POST", f"{THEIRS}/configmaps", body=theirs)
    poll_until(lambda: "data" in get(f"{THEIRS}/configmaps/kube-root-ca.crt"), "no root CA", 30)
    before, namespaces_before = snapshot(), namespaces()

    done = run("visitors")
    assert done.returncode == 0, done.stdout + done.stderr
    assert cluster.client.server in done.stderr
    assert snapshot() == before
    assert namespaces() <= namespaces_before
    assert get(ROLE).get("code") == 404

    clash = run("theirs")
    assert clash.returncode == 3, clash.stdout + clash.stderr
    assert 'ConfigMap "theirs"' in clash.stdout + clash.stderr
    assert snapshot() == before
