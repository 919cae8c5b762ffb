"""Charts, rendered for the cluster."""

import pytest
from systems.helpers import write_chart

from gherkube.errors import InputError, SetupError
from gherkube.systems.manifests.sources import read_system

SEES = """
apiVersion: v1
kind: ConfigMap
metadata: {name: sees, labels: {revision: "{{ .Release.Revision }}"}}
data:
  version: {{ .Capabilities.KubeVersion.Version }}
  upgrade: "{{ .Release.IsUpgrade }}"
  found: {{ (lookup "v1" "Namespace" "" "kube-system").metadata.uid }}
  {{- range list "policy/v1/PodDisruptionBudget" "policy/v1beta1" "GROUP/v1/Own" "GROUP/v1/Early" }}
  {{ base . }}: "{{ $.Capabilities.APIVersions.Has . }}"
  {{- end }}
"""
RANDOM = """
{{- if not (lookup "v1" "Secret" .Release.Namespace "once") }}
{apiVersion: v1, kind: Secret, metadata: {name: once}, stringData: {a: "{{ randAlpha 9 }}"}}
{{- end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dice}, data: {a: "{{ randAlpha 9 }}"}}
"""


def test_a_chart_sees_the_cluster_and_the_crds_before_it(sample, monkeypatch):
    monkeypatch.setenv("HELM_KUBECONTEXT", "the-users-own")
    files = {
        "crds/own.yaml": [sample.crd("Own")],
        "templates/sees.yaml": SEES.replace("GROUP", f"{sample.name}.example.com"),
        "templates/own.yaml": [sample.custom("Own", "o")],
        "templates/unknown.yaml": [sample.object("Route", "r", "route.example.com/v1")],
    }
    sample.chart(files, before=[sample.crd("Early")], skip=[{"kind": "Route"}])
    system = sample.install()
    session = system.session
    assert system.installation.warnings == []
    get = sample.cluster.client.request
    assert sample.get("configmaps/sees")["data"] == {
        "version": get("GET", "/version").json()["gitVersion"].partition("+")[0],
        "upgrade": "false",
        "found": get("GET", "/api/v1/namespaces/kube-system").json()["metadata"]["uid"],
        "PodDisruptionBudget": "true",
        "v1beta1": "false",
        "Own": "true",
        "Early": "true",
    }
    assert sample.names("own/owns") == ["o"]
    objects = read_system(sample.name, session.config, session=session, action="rollback")
    assert [obj["data"]["upgrade"] for obj in objects if "data" in obj] == ["true"]
    assert [(each.code, each.line) for each in objects.warnings] == [("release-revision", 4)]


def test_a_chart_may_insist_on_its_own_crd(sample):
    lookup = f'{{{{ $_ := lookup "{sample.name}.example.com/v1" "Own" "" "" }}}}'
    files = {"crds/own.yaml": [sample.crd("Own")], "templates/a.yaml": lookup}
    sample.chart(files | {"templates/own.yaml": [sample.custom("Own", "o")]})
    sample.install()
    assert sample.names("own/owns") == ["o"]


def test_only_a_change_of_its_files_reinstalls_a_chart_that_renders_anew_each_time(sample):
    def install():
        digest = sample.install().installation.manifests_digest
        return digest, sample.get("configmaps/dice")["data"], sample.get("secrets/once")["data"]

    patch = [{"name": "once", "with": {"type": "example.com/patched"}}]
    sample.chart({"templates/all.yaml": RANDOM}, patch=patch)
    first = install()
    assert install() == first
    write_chart(sample.directory / "chart", {"values.yaml": "a: b"})
    digest, dice, once = install()
    assert (digest == first[0], dice == first[1], once == first[2]) == (False, False, True)


def test_a_refusal_does_not_echo_a_secret_that_the_chart_made_up(sample, suite):
    secret = sample.object("Secret", "s", stringData={"a": ["hush-{{ randAlpha 9 }}"]})
    sample.directory = suite.directory
    sample.chart({"templates/s.yaml": [secret]})
    ran = suite.run_text(
        f'Feature: f\n Scenario: s\n  Given system "{sample.name}" is installed\n'
        '  Then ServiceAccount "default" exists'
    )
    assert 'Secret "s" was refused' in ran.output
    assert "<secret: 14 bytes" in ran.output
    assert "hush" not in ran.output + (ran.report / "results.jsonl").read_text()


def test_a_skip_that_matches_nothing_on_any_occasion_is_an_error(sample):
    sample.chart({"templates/all.yaml": RANDOM}, skip=[{"name": "dyce"}])
    with pytest.raises((InputError, SetupError), match='Did you mean "dice"'):
        sample.install()
