"""A system with webhooks, of which no pod runs."""

import json

import pytest

from gherkube.errors import SetupError

FEATURE = """
Feature: A dependency
  Background:
    Given system "NAME" is installed

  Scenario: Its objects can be made
    When resources are applied:
      '''
      {apiVersion: NAME.example.com/v2, kind: Own, metadata: {name: o}}
      '''
    Then Own "o" exists
    And applying this is accepted:
      '''
      {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
      '''

  Scenario: Its admission shows nothing
    Then applying this is accepted:
      '''
      {apiVersion: NAME.example.com/v1, kind: Own, metadata: {name: o}}
      '''

  Scenario: It gives no evidence
    Given ServiceAccount "default" is remembered
    Then for 1 second, ConfigMap "c" does not exist
    And ServiceAccount "default" is unchanged

  Scenario: Beside a system that runs, its admission is only doubted
    Given system "real" is installed
    Then applying this is accepted:
      '''
      {apiVersion: NAME.example.com/v1, kind: Own, metadata: {name: o}}
      '''
"""


def served_objects(sample, server):
    service = {"namespace": sample.name, "name": "hooks"}
    group, client = f"{sample.name}.example.com", {"clientConfig": {"service": service}}
    crd = sample.crd("Own")
    crd["spec"]["versions"] += [crd["spec"]["versions"][0] | {"name": "v2", "storage": False}]
    webhook = client | {"conversionReviewVersions": ["v1"]}
    crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}
    admission = {"name": group, "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    api = "admissionregistration.k8s.io/v1"
    sample.leftovers.append(f"/apis/{api}/validatingwebhookconfigurations/{sample.name}")
    webhooks = [admission | client | {"rules": [rule]}]
    selector = server["spec"]["selector"]["matchLabels"]
    return [
        crd,
        server,
        sample.object("Service", "hooks", spec={"selector": selector, "ports": [{"port": 443}]}),
        sample.object("ValidatingWebhookConfiguration", sample.name, api, webhooks=webhooks),
    ]


def test_it_installs_says_so_and_earns_no_pass(sample, suite):
    priorities = {"groupPriorityMinimum": 100, "versionPriority": 100}
    spec = {"group": "m.example.com", "version": "v1", "service": {"namespace": "n", "name": "m"}}
    metrics = sample.object(
        "APIService", "v1.m.example.com", "apiregistration.k8s.io/v1", spec=spec | priorities
    )
    sample.directory = suite.directory
    objects = served_objects(sample, sample.workload())
    sample.write_config(
        *objects, metrics, sample.custom("Own", "own"), images={}, ready={"log": "x"}
    )
    manifests = suite.directory / "system.yaml"
    manifests.write_text(manifests.read_text().replace('"kind":', '"kind": "Pod", "kind":', 1))
    config = json.loads((suite.directory / "gherkube.yaml").read_text())
    images = {"example.com/real": {"command": ["sh", "-c"]}}
    config["systems"]["real"] = {"install": [{"manifests": "real.yaml"}], "images": images}
    suite.write("real.yaml", json.dumps(sample.workload(name="real", image="example.com/real")))
    suite.write("gherkube.yaml", json.dumps(config))
    ran = suite.run_text(FEATURE.replace("NAME", sample.name).replace("'''", '"""'))
    statuses = [entry["status"] for entry in ran.scenarios.values()]
    assert statuses == ["passed", "failed", "failed", "passed"], ran.output
    assert "was not called" in json.dumps(ran.scenarios["Its admission shows nothing"]["failure"])
    assert "only simulated" in json.dumps(ran.scenarios["It gives no evidence"]["failure"])
    for text in (ran.output, (ran.report / "summary.md").read_text()):
        assert all(s in text for s in ("admits everything", "converts no fields", "is left out"))
        assert "webhook-not-called" in text
        assert "No system was running" in text
        assert text.count("is given twice") == 1


def test_beside_pods_that_run_a_simulated_webhook_is_an_error(sample):
    server = sample.workload(name="hooks", image="example.com/other")
    with pytest.raises(SetupError, match='behind Service "hooks" are only simulated'):
        sample.install(sample.workload(), *served_objects(sample, server)[1:])
