"""Whole runs with `--namespace`, by a user who has rights in that namespace only."""

import json
from pathlib import Path

HERE = Path(__file__).parent
OLDER = """
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, labels: {app: web}}, data: {text: old}}
---
{apiVersion: v1, kind: Secret, metadata: {name: theirs}}
"""
GOING = "{apiVersion: v1, kind: ConfigMap, metadata: {name: going, finalizers: [example.com/hold]}}"
WIDE = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}}
"""
KILLED_RUNS_LEASE = """
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: gherkube-turn, labels: {gherkube/run: killed}}
spec: {holderIdentity: killed, leaseDurationSeconds: 1}
"""
STATUSES = {"passes": "passed", "fails": "failed", "skipped": "skipped"}


def codes(scenario):
    return {warning["code"] for warning in scenario["warnings"]} - {"no-check"}


def test_the_least_role_is_enough_and_workers_take_turns(team):
    team.give_least_role()
    before = team.objects()
    team.apply(KILLED_RUNS_LEASE)

    ran = team.run("least.feature", "-n2", "--fail-on-warning")

    assert ran.status == 0, ran.output
    assert [each["status"] for each in ran.scenarios.values()] == ["passed"] * 3
    assert "waiting for run killed" in ran.output
    assert team.objects() == before
    assert team.denied() == []
    elsewhere = {r.resource for r in team.requests() if r.namespace != team.name}
    assert elsewhere <= {"", "selfsubjectaccessreviews", "selfsubjectreviews"}


def test_an_admin_gets_right_verdicts_and_leaves_the_namespace_as_it_was(team):
    team.make_admin()
    team.apply(OLDER)
    team.api.delete(team.api.locate(team.apply(GOING), team.name)[0])
    wide = team.suite.write("wide.yaml", WIDE)
    team.config["systems"] |= {
        "local": {"install": [{"manifests": str(HERE / "local.yaml")}]},
        "wide": {"install": [{"manifests": str(wide)}]},
    }
    before = team.objects()

    ran = team.run("admin.feature", "--set=COLLEAGUES=meanwhile")

    found = ran.scenarios
    expected = {name: STATUSES[name.partition(":")[0]] for name in found}
    assert {name: each["status"] for name, each in found.items()} == expected, ran.output
    for name, each in found.items():
        if each["status"] == "skipped":
            assert f"needs the right to {name.removeprefix('skipped: ')}" in each["reason"]
        if each["status"] == "failed":
            assert each["failure"]["step"] == len(each["steps"]) - 1, ran.output
            assert not each["cleanup_failure"]
    assert 'ConfigMap "theirs" was in namespace' in ran.output
    assert "applying would overwrite it" in ran.output
    passed = {name: codes(each) for name, each in found.items() if each["status"] == "passed"}
    assert {name: warned for name, warned in passed.items() if warned} == {
        "passes: a colleague works meanwhile": {"left-behind"},
        "passes: nothing shows that the hidden system runs": {"system-unseen"},
    }
    assert f"--namespace {team.name}" in ran.output
    after = team.objects()
    assert after.pop('ConfigMap "meanwhile"')
    # The garbage collector may still be at the pods of the system that was uninstalled.
    assert {k: v for k, v in after.items() if '"local-' not in k} == before
    assert team.denied() == []


def test_an_unforeseen_denial_skips_and_clean_up_takes_no_older_object_along(team):
    team.make_admin()
    team.apply(OLDER)
    team.config["namespace"] = {"labels": {"tier": "test"}}

    ran = team.run("harm.feature")

    taken_over, script, binding = ran.scenarios.values()
    assert 'has come to own ConfigMap "theirs"' in taken_over["cleanup_failure"], ran.output
    assert {'ConfigMap "theirs"', 'Widget "theirs"'} <= team.objects().keys()
    assert codes(taken_over) == {"namespace-labels"}
    assert script["reason"] == "needs the right to list nodes cluster-wide"
    assert binding["reason"].startswith("needs the rights that it grants")
    # So the other tests would see a denied read or write, too.
    assert {verb for verb, _ in team.denied()} == {"list", "patch"}


def test_a_spoke_in_one_namespace_beside_a_local_hub(team):
    team.make_admin()
    team.apply(OLDER)
    install = {"manifests": str(HERE / "local.yaml")}
    older = {"kind": "Deployment", "with": {"spec": {"replicas": 2}}}
    releases = {"1": {"install": [install | {"patch": [older]}]}}
    config = {
        "settlingTime": "0.1s",
        "clusters": {"edge": {"provider": "existing", "kubeconfig": str(team.kubeconfig)}},
        "systems": {"local": {"cluster": "edge", "install": [install], "releases": releases}},
    }
    team.suite.write("gherkube.yaml", json.dumps(config))
    file = team.suite.write("test_spoke.py", (HERE / "spoke.py").read_text())
    before = team.objects()

    ran = team.suite.run(file, f"--namespace={team.name}", env={"EDGE": str(team.kubeconfig)})

    assert [each["status"] for each in ran.scenarios.values()] == ["passed"] * 3, ran.output
    after = {k: v for k, v in team.objects().items() if '"local-' not in k}
    assert after.pop('ConfigMap "delivered"')
    assert after.pop('ConfigMap "wanted"')
    assert after == before
    assert team.denied() == []


def test_a_namespace_without_rights_ends_the_run(team):
    ran = team.run("least.feature")

    assert ran.status == 3, ran.output
    assert f'Namespace "{team.name}" cannot be used: needs the right to create leases' in ran.output
    assert team.denied() == []


def test_an_impossible_name_is_bad_input(suite):
    ran = suite.command("run", "--namespace=My_Team")

    assert ran.status == 2
    assert '--namespace: "My_Team" is no namespace name' in ran.output
