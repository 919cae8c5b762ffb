"""Finding the write that made a change."""

from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

from kit import TESTS

from gherkube.diagnostics.actors import Actors
from gherkube.diagnostics.attribution import candidate_writes, writes_by_manager
from gherkube.kube.audit import Request
from gherkube.report.entries import ObjectChange

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()


def write(second, manager, verb="patch"):
    when, uri = f"2026-03-04T12:00:0{second}Z", f"/a?fieldManager={manager}"
    return Request(when, manager, None, verb, "", "configmaps", "n", "a", uri, 200, False, None)


def test_a_removal_is_not_blamed_on_a_write_that_made_another_version():
    writes = [write(1, "test"), write(2, "operator"), write(3, "test"), write(6, "late")]
    # The watch lagged, so all three versions arrived after the third write.
    changes = [ObjectChange(NOON + 5, "A", "changed", by, ["~"]) for by in (["test"], [], ["test"])]
    assert list(candidate_writes(changes, writes)) == [[], [writes[1]], []]


def test_a_removal_is_found_when_its_author_puts_the_field_back():
    writes = [write(1, "operator"), write(3, "operator")]
    changes = [
        ObjectChange(NOON + 2, "A", "changed", [], ["-"]),
        ObjectChange(NOON + 4, "A", "changed", ["operator"], ["+"]),
    ]
    assert list(candidate_writes(changes, writes)) == [[writes[0]], []]


def test_two_writers_of_one_name_are_told_apart_or_both_named():
    one, two, idle = (replace(write(n, "manager"), user=f"user {n}") for n in (1, 2, 3))
    changes = [ObjectChange(NOON + 5, "A", "changed", ["manager"], [line]) for line in "~+"]
    assert writes_by_manager(changes, [one, two]) == [{"manager": [one]}, {"manager": [two]}]
    # One of three changed nothing, and the log does not say which.
    assert writes_by_manager(changes, [one, two, idle])[0] == {"manager": [one, two, idle]}


def test_the_changes_of_a_hot_loop_are_not_each_compared_with_each_write():
    writes = [write(1, "manager") for _ in range(30)]
    changes = [ObjectChange(NOON + 5, "A", "changed", ["manager"], [f"~ {n}"]) for n in range(20)]
    assert writes_by_manager(changes, writes) == [{"manager": writes[:1]}] * 20


def test_without_an_audit_log_a_guess_says_that_it_is_one():
    actors = Actors(SimpleNamespace(systems=SimpleNamespace(reaching=lambda: ["demo"])))
    assert actors.of_manager("kopf", None) == 'manager "kopf" (probably system "demo")'
    assert actors.of_manager("helm", None) == 'manager "helm"'
    assert actors.of_manager("gherkube", None) == "the scenario"
    assert actors.of_manager("kube-controller-manager", "Job") == "Kubernetes' job controller"


EVERYONE = '''
Feature: f
  Scenario: s
    Given system "demo" is installed
    And resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: one}}
      """
    And file "deployment.yaml" is applied
    And Widget "web" has event "Rendered"
    And Deployment "web" finishes rolling out
    And some ReplicaSet labelled "app" exists
    And some Pod labelled "app" exists
    When as manager "alice", ConfigMap "web" is annotated with "a" = "b"
    And the script runs:
      """
      kubectl label configmap web c=d
      """
    And Widget "web" is deleted
    Then ConfigMap "web" does not exist
    And within 0.1 seconds, Secret "none" exists
'''


def test_a_timeline_names_each_actor(demo):
    demo.write("actors/deployment.yaml", (TESTS / "verdicts/deployment.yaml").read_text())
    ran = demo.run(demo.write("actors/a.feature", EVERYONE))
    result = ran.scenarios["s"]
    assert result["failure"]["step"] == len(result["steps"]) - 1, ran.output
    seen = {
        (change["subject"].split()[0], change["what"], *change["managers"])
        for change in result["evidence"]["changes"]
    }
    assert seen >= {
        ("Widget", "created", "the scenario"),
        ("Widget", "changed", 'system "demo"'),
        ("Widget", "deleted", "the scenario"),
        ("ConfigMap", "created", 'system "demo"'),
        ("ConfigMap", "changed", 'the scenario as manager "alice"'),
        ("ConfigMap", "changed", "the scenario's script"),
        ("ConfigMap", "deleted", "Kubernetes' garbage collector"),
        ("ReplicaSet", "created", "Kubernetes' deployment controller"),
        ("ReplicaSet", "changed", "Kubernetes' replicaset controller"),
        ("Pod", "changed", "the kubelet"),
    }
    # The log has no name for a new pod, so that of another controller may be named too.
    assert any(row[:2] == ("Pod", "created") and "replicaset" in row[2] for row in seen)
    events = [e["source"] for e in result["evidence"]["sightings"] if "Rendered:" in e["text"]]
    assert set(events) == {'system "demo"'}


def test_a_deletion_that_the_log_lacks_is_blamed_on_nobody():
    deleted = [ObjectChange(NOON + 5, "A", "deleted", [], [])]
    assert list(candidate_writes(deleted, [write(1, "operator")])) == [[]]
