"""Plain pytest tests that call each documented name, with its parameters as keywords."""

import hashlib

import pytest

from gherkube import (
    ABSENT,
    ApiError,
    Check,
    CheckFailed,
    FieldPath,
    Inconclusive,
    InputError,
    Manifest,
    Mismatch,
    Object,
    Scenario,
    Target,
)
from gherkube.checks import conditions, fields
from gherkube.config.model import Variation
from gherkube.scenario.events import EventPattern

WIDGET, WEB = Target("Widget", "web"), Target("ConfigMap", "web")


def config_map(name: str, **data: str) -> Object:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def apply_file(scenario: Scenario, name: str) -> Target:
    (manifest,) = scenario.read(pattern=f"features/{name}.yaml", partial=False)
    assert isinstance(manifest, Manifest)
    scenario.apply(obj=manifest.obj, force=True)
    return scenario.target_of(obj=manifest.obj)


@pytest.fixture
def system(scenario):
    installed = scenario.install(name="demo")
    apply_file(scenario, "widget")
    scenario.expect(WIDGET, conditions.has_condition("Ready", "True"))
    return installed


def test_names(scenario):
    assert isinstance(scenario, Scenario)
    assert scenario.expand(text="${NAMESPACE} ${ID}") == f"{scenario.namespace} {scenario.id}"
    assert scenario.variables["colour"] == "blue"
    assert scenario.target(kind="Pod", name="a", namespace="b") == Target("Pod", "a", "b")


def test_objects_and_edits(scenario):
    first = scenario.create(obj=config_map("web"))
    second = scenario.recreate(target=WEB, obj=config_map("web", old="1"))
    assert first["metadata"]["uid"] != second["metadata"]["uid"]
    with scenario.acting_as(manager="mine", user=None):
        patched = scenario.patch(target=WEB, patch={"data": {"a": "1"}}, status=False)
    assert "mine" in [entry["manager"] for entry in patched["metadata"]["managedFields"]]
    scenario.set_field(target=WEB, path=".data.b", value="2")
    scenario.set_key(target=WEB, key="c", value="3")
    scenario.remove_field(target=WEB, path=".data.old")
    scenario.annotate(target=WEB, annotations={"note": "mine"})
    scenario.label(target=WEB, labels={"app": "web"})
    assert scenario.get(target=WEB)["data"] == {"a": "1", "b": "2", "c": "3"}
    scenario.expect_count(1, "ConfigMap", selector="app=web", namespace=scenario.namespace)
    scenario.expect_manifests(expectations=[config_map("web", a="1")])
    with scenario.during(seconds=0.01):
        scenario.expect_settled(target=WEB)
    scenario.delete(target=WEB)
    scenario.expect_absent(target=WEB)


def test_checks_and_errors(scenario):
    scenario.apply(config_map("web", a="1"))

    def wrong(obj: Object) -> list[Mismatch]:
        assert FieldPath(".data.b").get(obj) is ABSENT
        return [Mismatch(path=("data", "b"), problem="", expected="2", actual=ABSENT)]

    check: Check = wrong
    with scenario.within(seconds=0.05), pytest.raises(CheckFailed, match='expected "2"'):
        scenario.expect(target=WEB, check=check)
    (found,) = scenario.expect(WEB, lambda obj: [], seen=None, terminating=False)
    assert found["data"] == {"a": "1"}
    answers = [[], ["not yet"]]
    scenario.poll(judge=answers.pop)
    assert not answers
    with pytest.raises(Inconclusive):
        scenario.require_evidence()
    with pytest.raises(InputError):
        scenario.system(name="nobody")
    with pytest.raises(ApiError) as refused:
        scenario.create(config_map("web"))
    assert refused.value.status == 409


def test_built_in_checks():
    ready = {"type": "Ready", "status": "True", "reason": "Done", "message": "All done"}
    obj = config_map("web", text="hello") | {"n": 2, "status": {"conditions": [ready]}}
    obj["metadata"] |= {"labels": {"a": "b"}, "annotations": {"c": "d"}}
    n, text = FieldPath(".n"), FieldPath(".data.text")
    for true, false in [
        (fields.field_is(path=n, value=2), fields.field_is_not(path=n, value=2)),
        (fields.field_greater(path=n, value=1), fields.field_less(path=n, value=1)),
        (fields.field_contains(path=text, value="ell"), fields.field_matches(path=text, regex="x")),
        (fields.field_present(path=n), fields.field_absent(path=n)),
        (fields.has_label(key="a", value="b"), fields.has_annotation(key="a", value="b")),
        (fields.key_is(key="text", value="hello"), fields.matches(expected={"n": 3}, exactly=True)),
        (
            conditions.has_condition(type="Ready", status="True", reason="Done", message="done"),
            conditions.has_no_condition(type="Ready"),
        ),
    ]:
        assert true(obj) == []
        assert isinstance(false(obj)[0], Mismatch)
    assert fields.key_bytes(obj=obj, key="text") == b"hello"


def test_memory_and_evidence(scenario):
    deployment = apply_file(scenario, "deployment")
    scenario.apply(config_map("web", a="1", b="2"))
    scenario.expect(deployment, conditions.has_condition("Available", "True"))
    scenario.remember(target=deployment)
    scenario.remember(target=WEB)
    digest = hashlib.sha256(b"1").hexdigest()
    assert scenario.read_field(target=WEB, path=".data.a") == "1"
    assert scenario.digest_of_field(target=WEB, path=".data.a") == digest
    assert scenario.digest_of_key(target=WEB, key="a") == digest
    scenario.set_key(WEB, "a", "3")
    scenario.restart(target=deployment)
    scenario.expect_changed(target=WEB, path=".data.a")
    with scenario.during(0.01):
        scenario.expect_preserved(target=WEB, path=".data.a")
    scenario.require_evidence(since=0)
    scenario.expect_unchanged(target=WEB, except_for=[".data.a"])
    scenario.expect_field_unchanged(target=WEB, path=".data.b")
    scenario.expect_not_recreated(target=WEB)
    scenario.expect_rollouts(target=deployment, count=1)


def test_seeding(scenario):
    owner = scenario.target_of(scenario.seed(obj=config_map("owner")))
    scenario.create(config_map("") | {"metadata": {"generateName": "child-"}})
    name = scenario.name_of_only(kind="cm", prefix="child-", namespace=None, owner=None)
    child = scenario.target("ConfigMap", name)
    scenario.add_owner(target=child, owner=owner)
    scenario.expect_count(count=1, kind="ConfigMap", owner=owner)
    scenario.hold(target=child, finalizer="example.com/hold")
    scenario.delete(child)
    scenario.release(target=child, finalizer="example.com/hold")
    scenario.expect_absent(child)


def test_trials(scenario, system):
    scenario.reconcile_by_setting(target=WIDGET, path=".spec.text", value="other")
    scenario.expect_repair(target=WEB, path=".data.text", value="wrong")
    scenario.annotate(WEB, {"note": "mine"})
    scenario.reconcile(target=WIDGET)
    scenario.expect_preserved(WEB)
    scenario.expect_accepted(objects=[config_map("good")])
    with scenario.acting_as(user="nobody"):
        scenario.expect_rejected(objects=[config_map("good")], fragment="nobody", force=True)
    assert scenario.run_script(script="echo $colour", is_action=False).strip() == "blue"
    scenario.expect_script_output(fragment="blue")


def test_events(scenario, system):
    pattern = EventPattern(reason="Rendered", message="hello", type="Normal")
    (event,) = scenario.expect_events(WIDGET, pattern)
    assert event["reason"] == "Rendered"
    with scenario.during(0.01):
        scenario.expect_no_event(target=WIDGET, pattern=EventPattern(type="Warning"))


@pytest.mark.quiet
def test_requests(scenario, system):
    (request, *_) = scenario.expect_request(
        system="demo",
        verb="patch",
        about=WEB,
        count=None,
        body={"kind": "ConfigMap"},
        status=False,
        refused=False,
    )
    assert (request.verb, request.resource, request.name) == ("patch", "configmaps", "web")
    assert request in system.requests(partial=False)
    scenario.count_requests_from_now(system="demo")
    with scenario.during(0.01):
        scenario.expect_no_request(system="demo", verb="delete", about=WEB, status=False)
        scenario.expect_no_writes(system="demo", except_for=["cm", "widgets", "events"])
    (widget,) = scenario.read("features/widget.yaml")
    first, second = Target("ConfigMap", "first"), Target("ConfigMap", "second")
    for each in (first, second):
        spec = {"misbehave": "recreate"}
        scenario.apply(widget.obj | {"metadata": {"name": each.name}, "spec": spec})
        scenario.annotate(each, {"a": "b"})
        scenario.expect_request("demo", "delete", each)
    scenario.expect_deletion_order(system="demo", first=first, second=second)


@pytest.mark.exclusive
def test_system_logs_and_crashes(scenario, system):
    scenario.expect_no_restart(system=scenario.system(name="demo"))
    system.stop()
    system.reconfigure(variation=Variation(env={"GREETING": " ahoy"}, args=[], patch=[]))
    scenario.mark_log(system="demo")
    system.start(wait=True)
    scenario.expect_log(system="demo", text="ahoy", since_mark=True)
    assert "ahoy" in system.log(since_mark=True)
    system.restart()
    with scenario.during(0.01):
        scenario.expect_not_in_log(system="demo", text="ahoy", except_for=["web"], since_mark=True)
    pod = Target("Pod", namespace="demo-system", selector="app=demo")
    scenario.expect_pod_log(target=pod, text="ahoy", container="manager")
    scenario.expect_served(system="demo", path="/metrics", text="reconcile_total", port=8081)
    scenario.expect_crashes()
    scenario.set_field(WIDGET, ".spec.misbehave", "crash")
    scenario.expect_crash(system=system, status=3)


def test_permissions(scenario):
    system = scenario.install("demo")
    assert str(scenario.permission(verb="get", resource="cm")) == "get configmaps"
    scenario.expect_access(who=system, verb="get", resource="configmaps", cluster_wide=True)
    account = Target("ServiceAccount", "default")
    scenario.expect_access(account, "get", "secrets", allowed=False, namespace="default")
    shipped = scenario.shipped(system="demo", form="plain")
    shipped.expect_grant(verb="get", resource="secrets", granted=False, cluster_wide=True)
    shipped.expect_none(kind="Secret")
    shipped.expect_manifests(expectations=[{"kind": "Deployment", "metadata": {"name": "demo"}}])
    assert "Deployment" in [obj["kind"] for obj in shipped.objects]


@pytest.fixture
def undone():
    names = []
    yield names
    assert names == ["web", "last"]


def test_notes_and_clean_up(undone, scenario):
    scenario.apply(config_map("web"))
    scenario.note(text="a note")
    scenario.defer(undo=lambda: undone.append(scenario.get(WEB)["metadata"]["name"]))
    scenario.defer(undo=lambda: undone.append("last"), last=True)
