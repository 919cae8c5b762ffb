"""Denials explain failures; lost permissions come back; forms are read with their faults."""

import pytest
from kit import TESTS

from gherkube.config.loading import load_config
from gherkube.errors import InputError
from gherkube.rbac.grants import grants_of_roles, grants_to
from gherkube.rbac.permissions import VERBS, Permission, grants, revoked
from gherkube.systems.manifests.forms import read_form, with_bundles_unpacked
from gherkube.systems.runtime.pods import accounts_of

WATCH_SCOPES = Permission("watch", "kollect.dev", "kollectclusterscopes")
ACCOUNT = "system:serviceaccount:ops:robot"


def test_a_denial_leads_the_failure_and_the_permission_comes_back(demo):
    ran = demo.run_text('''
        Feature: Denials
          Background:
            Given system "demo" is installed

          Scenario: times out
            Given system "demo" loses permission to "update" "widgets/status"
            When resources are applied:
              """
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {}}
              """
            Then system "demo" log contains "is forbidden"
            And within 0.3 seconds, Widget "web" has condition "Ready" = "True"

          Scenario: afterwards
            Then for 0.1 seconds, system "demo" can "update" "widgets/status"

          Scenario: crashes
            Given system "demo" is stopped
            And system "demo" loses permission to "list" "configmaps"
            When system "demo" is started without waiting
            Then system "demo" crashes with status 9
        ''')
    results = ran.scenarios
    first, rule, *_ = results["times out"]["failure"]["message"].splitlines()
    assert first.startswith('System "demo" was denied: update widgets.demo.example.com/status in')
    assert (
        rule
        == '  - {apiGroups: ["demo.example.com"], resources: [widgets/status], verbs: [update]}'
    )
    assert first in ran.output
    assert results["afterwards"]["status"] == "passed", ran.output
    message = results["crashes"]["failure"]["message"]
    assert message.startswith('System "demo" was denied: list configmaps cluster-wide')
    assert "Failed to run manager" in message


def test_a_crash_ends_a_wait_at_once(demo):
    ran = demo.run_text('''
        Feature: Crashes
          @exclusive
          Scenario: waits
            Given system "demo" is installed
            When resources are applied:
              """
              apiVersion: demo.example.com/v1
              kind: Widget
              metadata: {name: web}
              spec: {misbehave: crash}
              """
            Then within 60 seconds, ConfigMap "never" exists
        ''')
    result = ran.scenarios["waits"]
    assert result["failure"]["message"].startswith('System "demo" crashed.'), ran.output
    assert "exited with status 3" in ran.output
    assert "cannot go on with web" in ran.output
    assert result["steps"][-1]["seconds"] < 60


def test_a_denial_leads_when_it_keeps_the_system_from_starting(suite):
    manifests = suite.with_demo().directory / "manifests.yaml"
    text = manifests.read_text().replace("[get, list, watch, patch]", "[get, patch]")
    manifests.write_text(text.replace("--cache-sync-timeout=2", "--cache-sync-timeout=0.5"))
    ran = suite.run_text("""
        Feature: Starting
          Scenario: starts
            Given system "demo" is installed
        """)
    assert ran.status == 3, ran.output
    message = ran.scenarios["starts"]["failure"]["message"]
    assert message.startswith(
        'System "demo" was denied: list widgets.demo.example.com cluster-wide'
    )
    assert '{apiGroups: ["demo.example.com"], resources: [widgets], verbs: [list]}' in ran.output
    assert "keeps crashing" in message


def test_a_quiet_scenario_waits_for_earlier_clean_up(suite):
    ran = suite.run_text('''
        Feature: Quiet
          Scenario: leaves a namespace terminating
            Given resources are applied:
              """
              {apiVersion: v1, kind: Namespace, metadata: {name: "n-${ID}", labels: {left: "yes"}}}
              """
            When Namespace "n-${ID}" is deleted

          Scenario: meets it
            Then some Namespace labelled "left" is terminating

          @quiet
          Scenario: quiet
            Then within 0.1 seconds, some Namespace labelled "left" is terminating
        ''')
    results = ran.scenarios
    assert results["meets it"]["status"] == "passed", ran.output
    assert 'there is no Namespace labelled "left"' in results["quiet"]["failure"]["message"]


@pytest.fixture(scope="module")
def config():
    return load_config(TESTS.parent / "gherkube.yaml")


@pytest.mark.parametrize(
    ("fault", "places"),
    [
        (None, {None: [None], "chart": [None], "tenant-chart": [], "bundle": [None]}),
        ("rbac-without-watch", {None: [], "bundle": [None]}),
        ("bundle-rbac-drift", {None: [None], "chart": [None], "bundle": []}),
        ("tenant-role-widened", {None: [None], "tenant-chart": ["team"]}),
    ],
)
def test_a_fault_changes_only_the_form_that_it_names(config, fault, places):
    seeded = config.systems["clusterscope"].faults.get(fault)
    for form, expected in places.items():
        objects = with_bundles_unpacked(read_form("clusterscope", form, config, seeded))
        found = grants_to(accounts_of(objects), WATCH_SCOPES, objects)
        assert [grant.namespace for grant in found] == expected, form


def test_a_fault_cannot_name_an_unknown_form(suite):
    file = suite.write(
        "gherkube.yaml",
        """
        systems:
          app:
            install: [manifests: app.yaml]
            faults:
              drift: {patch: [{form: chart, kind: Role, with: {rules: []}}]}
        """,
    )
    with pytest.raises(InputError, match='patches the form "chart"'):
        load_config(file)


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
    ("kind", "subject", "places"),
    [
        ("ClusterRoleBinding", {"kind": "ServiceAccount", "name": "robot"}, [None]),
        ("RoleBinding", {"kind": "ServiceAccount", "name": "robot"}, ["ops"]),
        ("ClusterRoleBinding", {"kind": "Group", "name": "system:serviceaccounts:ops"}, [None]),
        ("ClusterRoleBinding", {"kind": "ServiceAccount", "name": "robot", "namespace": "x"}, []),
    ],
)
def test_a_role_counts_only_where_it_is_bound_to_the_account(kind, subject, places):
    objects = [role("reader"), binding(kind, role("reader"), subject)]
    assert [grant.namespace for grant in grants_to([ACCOUNT], WATCH_SCOPES, objects)] == places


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
    assert [p for p in everything if not any(grants(kept, p) for kept in rules)] == [lost]
