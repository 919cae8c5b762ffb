"""Which checks wait, and which warn. verdicts/settling.feature has the verdicts."""

import contextlib

import pytest
from kit import TESTS

from gherkube import CheckFailed, FieldPath, Location, Scenario, Target
from gherkube.checks.fields import field_is, key_is
from gherkube.scenario.events import EventPattern
from gherkube.scenario.state import open_scenario

MAP, WIDGET = Target("ConfigMap", "web"), Target("Widget", "web")
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "own"}}


@pytest.fixture
def open_with(run, monkeypatch):
    """Opens a scenario with a ready Widget, under another settling time."""

    def open_(settling_time):
        config = run.config.model_copy(update={"settling_time": settling_time, "timeout": 3600})
        monkeypatch.setattr(run, "config", config)
        state = stack.enter_context(open_scenario(run, Location(TESTS / "verdicts" / "test.py")))
        scenario = Scenario(state)
        scenario.install("demo")
        scenario.apply_all(scenario.read("widget.yaml"))
        scenario.expect_condition(WIDGET, "Ready", "True")
        return scenario, state.steps.current.warnings

    with contextlib.ExitStack() as stack:
        yield open_


def test_a_result_is_not_kept_waiting(open_with):
    scenario, warnings = open_with(3600)  # so any needless wait ends at the test's own limit
    scenario.expect_absent(Target("Secret", "none"))  # after a check that awaited the answer
    scenario.set_field(WIDGET, ".spec.text", "two")
    scenario.expect_absent(Target("Secret", "none"))  # until the status shows the generation
    assert scenario.find(MAP)["data"] == {"text": "two"}
    secret = scenario.target_of(scenario.apply(SECRET))
    scenario.set_key(secret, "a", "b")
    scenario.expect(secret, key_is("a", "b"))  # the action's own doing
    scenario.delete(secret)
    scenario.expect_absent(secret)  # it existed, and went
    assert warnings == []


def test_a_status_that_stays_behind_is_warned_of(open_with):
    scenario, warnings = open_with(0.02)
    scenario.set_field(WIDGET, ".spec.misbehave", "ignore")
    scenario.expect(WIDGET, field_is(FieldPath(".spec.text"), "hello"))
    ((code, message),) = warnings
    assert code == "status-behind"
    assert 'Widget "web" still reports on an earlier generation' in message


def test_a_count_of_none_warns_of_an_object_that_a_finalizer_keeps(open_with):
    scenario, warnings = open_with(0.02)
    scenario.hold(secret := scenario.target_of(scenario.apply(SECRET)))
    scenario.delete(secret)
    scenario.expect_count(0, "Secret")
    assert [code for code, _ in warnings] == ["terminating-not-counted"]


@pytest.mark.parametrize(
    ("misbehave", "is_when", "count"),
    [
        ("ignore", True, 2),
        ("ignore", False, 0),
        ("", True, 0),
    ],
)
def test_what_came_before_the_when_is_warned_of(open_with, misbehave, is_when, count):
    scenario, _ = open_with(0.02 if misbehave else 3600)
    state = scenario._state
    scenario.set_field(WIDGET, ".spec.misbehave", "ignore")
    with scenario.during(0.3):  # so that no reconcile is under way
        scenario.expect_absent(Target("Secret", "none"))
    with state.last_action.step(is_when=is_when):
        scenario.set_field(WIDGET, ".spec.text", "two")
        scenario.set_field(WIDGET, ".spec.misbehave", misbehave)
    state.steps.begin(at := state.steps.current.at, at, is_then=True)
    scenario.expect_events(WIDGET, EventPattern("Rendered"))
    scenario.expect_request("demo", "patch", MAP)
    assert [code for code, _ in state.steps.current.warnings].count("before-action") == count


def test_editing_a_returned_object_leaves_the_baseline_alone(open_with):
    scenario, _ = open_with(0.02)
    scenario.remember(MAP)["metadata"]["annotations"] = {"note": "mine"}
    scenario.annotate(MAP, {"note": "mine"})
    with pytest.raises(CheckFailed, match="annotations"), scenario.during(0.05):
        scenario.expect_unchanged(MAP)


def test_a_grant_by_name_is_a_near_miss(open_with):
    scenario, warnings = open_with(0.02)
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "a"}}
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"], "resourceNames": ["top"]}
    subject = {"kind": "ServiceAccount", "name": "a", "namespace": scenario.namespace}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "a"}
    scenario.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}})
    scenario.apply(rbac | {"kind": "Role", "rules": [rule]})
    scenario.apply(rbac | {"kind": "RoleBinding", "roleRef": role, "subjects": [subject]})
    for verb in ("delete", "get"):
        scenario.expect_access(Target("ServiceAccount", "a"), verb, "secrets", allowed=False)
    ((code, message),) = warnings
    assert (code, message[-8:]) == ("near-miss", "for top.")


def test_a_missing_namespace_is_warned_of_unless_the_fragment_names_it(open_with):
    scenario, warnings = open_with(0.02)
    lost = SECRET | {"metadata": {"name": "own", "namespace": "nowhere"}}
    scenario.expect_rejected([lost], 'namespaces "nowhere" not found')
    assert warnings == []
    scenario.expect_rejected([lost], "not found")
    assert [code for code, _ in warnings] == ["missing-namespace"]


def test_a_status_that_apply_ignores_is_warned_of(open_with):
    scenario, warnings = open_with(0.02)
    widget = {"apiVersion": "demo.example.com/v1", "kind": "Widget", "metadata": {"name": "b"}}
    scenario.apply(widget | {"spec": {"text": "a"}, "status": {}})
    assert warnings == []
    scenario.apply(widget | {"spec": {"text": "a"}, "status": {"observedGeneration": 9}})
    assert [code for code, _ in warnings] == ["status-ignored"]


def test_an_empty_map_that_matches_a_filled_one_exactly_is_warned_of(open_with):
    scenario, warnings = open_with(0.02)
    scenario.expect_match(MAP, {"data": {}})
    scenario.expect_match(MAP, {"data": {"text": "hello"}}, exactly=True)
    assert warnings == []
    scenario.expect_match(MAP, {"data": {}}, exactly=True)
    assert [code for code, _ in warnings] == ["near-miss"]
