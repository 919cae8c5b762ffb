"""A step reads what its author meant, against the real API server."""

import sys

import pytest

from gherkube import CheckFailed, InputError, Target

WEB, MAP = Target("Deployment", "web"), Target("ConfigMap", "map")
POD = ".spec.template.spec"


def config_map(name="map", **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}}


def deployment(pod=(), **spec):
    pod = {"containers": [{"name": "app", "image": "a"}], **dict(pod)}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": {"a": "b"}}, "template": template, **spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web"},
        "spec": spec,
    }


def meddle(scenario, target, patch):
    """Writes as an operator would, unknown to the scenario."""
    scenario._api.patch(scenario.ref(target), patch)


def is_preserved(scenario, target):
    try:
        with scenario.during(0.01):
            scenario.expect_preserved(target)
    except CheckFailed:
        return False
    return True


def inits(*names):
    return {"initContainers": [{"name": name, "image": name} for name in names]}


def in_pod(fields):
    return {"spec": {"template": {"spec": fields}}}


@pytest.mark.parametrize(
    ("edit", "beside"),
    [
        (lambda s: s.remove_field(WEB, f"{POD}.initContainers[1]"), "xa"),
        (lambda s: s.apply(deployment(inits("a"))), "ax"),
        (lambda s: s.patch(WEB, in_pod(inits("b", "a"))), "bxa"),
        (lambda s: s.apply(deployment(inits("b", "a"))), "xba"),
        (
            lambda s: s.set_field(WEB, f"{POD}.initContainers[1]", {"name": "c", "image": "c"}),
            "xac",
        ),
    ],
)
def test_a_list_edit_is_preserved_until_it_is_undone(scenario, edit, beside):
    scenario.apply(deployment(inits("a", "b")))
    edit(scenario)
    meddle(scenario, WEB, in_pod(inits(*beside)))
    assert is_preserved(scenario, WEB)
    meddle(scenario, WEB, in_pod(inits("a", "b")))
    assert not is_preserved(scenario, WEB)


def test_an_emptied_map_may_hold_the_servers_defaults(scenario):
    scenario.apply(deployment(strategy={"type": "Recreate"}))
    scenario.set_field(WEB, ".spec.strategy", {})
    assert is_preserved(scenario, WEB)
    meddle(scenario, WEB, {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}})
    assert not is_preserved(scenario, WEB)


@pytest.mark.parametrize("key", ["finalizers", "ownerReferences"])
def test_finalizers_and_owners_are_changes(scenario, key):
    scenario.apply(config_map(finalizers=["example.com/theirs"]))
    scenario.apply(config_map("owner"))
    scenario.hold(MAP, "example.com/brief")
    scenario.hold(MAP, "example.com/mine")
    scenario.release(MAP, "example.com/brief")
    scenario.add_owner(MAP, Target("ConfigMap", "owner"))
    meddle(scenario, MAP, {"metadata": {"finalizers": ["example.com/mine"]}})
    assert is_preserved(scenario, MAP)
    meddle(scenario, MAP, {"metadata": {key: None}})
    assert not is_preserved(scenario, MAP)


@pytest.mark.parametrize(
    ("obj", "wrong", "says", "right"),
    [
        (deployment(replicass=5), "spec.replicas", "its kind lacks", "not declared in schema"),
        (deployment(replicas="x"), "spec.replicas", "cannot be decoded", "expected numeric"),
        (config_map(namespace="nowhere"), "namespace", "does not exist", "not found"),
        (config_map("Too_Big"), "Too_Big", "only repeats", "RFC 1123"),
        (deployment(replicas=-7), "-7", "only repeats", "spec.replicas"),
    ],
)
def test_a_rejection_is_the_one_that_was_meant(scenario, obj, wrong, says, right):
    with scenario.within(0.01), pytest.raises(CheckFailed, match=says):
        scenario.expect_rejected([obj], wrong)
    with scenario.within(2):
        scenario.expect_rejected([obj], right)


def test_a_denial_by_rbac_must_be_asked_for(scenario):
    with scenario.acting_as(user="ada"), scenario.within(0.01):
        with pytest.raises(CheckFailed, match="denied by RBAC"):
            scenario.expect_rejected([config_map()], "configmaps")
        for fragment in ("forbidden", "ada"):
            scenario.expect_rejected([config_map()], fragment)


def test_a_webhook_that_is_down_must_be_asked_for(scenario):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    webhook = {
        "name": "v.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {"case": scenario.id}},
        "clientConfig": {"service": {"name": "nothing", "namespace": scenario.namespace}},
        "rules": [rule | {"operations": ["CREATE"]}],
    }
    kind = {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
    }
    scenario.apply(kind | {"metadata": {"name": scenario.id}, "webhooks": [webhook]})
    tried = [config_map(labels={"case": scenario.id})]
    scenario.expect_rejected(tried, "failed calling webhook")
    with scenario.within(0.01), pytest.raises(CheckFailed, match="does not answer"):
        scenario.expect_rejected(tried, "v.example.com")


def test_empty_lists_prove_nothing(scenario):
    for check in (
        lambda: scenario.expect_rejected([], "denied"),
        lambda: scenario.expect_accepted([]),
        lambda: scenario.shipped("demo").expect_manifests([]),
    ):
        with pytest.raises(InputError, match="would prove nothing"):
            check()


def test_a_script_runs_under_its_first_line(scenario):
    assert scenario.run_script("#!/usr/bin/env bash\necho {1..3}") == "1 2 3\n"
    assert scenario.run_script(f"#!{sys.executable} -S\nprint(6 * 7)") == "42\n"
    for first in ("", "#!/bin/bash", "#! /usr/bin/env bash", "#!/bin/bash --posix", "#!/bin/sh -"):
        with pytest.raises(CheckFailed, match="exited with status 1"):
            scenario.run_script(f"{first}\nfalse\ntrue")
    with pytest.raises(InputError, match="names no program"):
        scenario.run_script("#!/no/such/shell\ntrue")


def test_a_word_for_a_built_in_and_a_custom_kind_gets_one_warning(scenario):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "x.example.com",
        "scope": "Namespaced",
        "names": {"kind": "LimitRange", "plural": "limitranges"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    kind = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    scenario.apply(kind | {"metadata": {"name": "limitranges.x.example.com"}, "spec": spec})
    custom = {"apiVersion": "x.example.com/v1", "kind": "LimitRange", "metadata": {"name": "a"}}
    scenario.apply(custom)
    scenario.get(Target("limitranges.x.example.com", "a"))
    core = scenario.target_of(custom | {"apiVersion": "v1"})
    for target in (core, Target("limitranges.v1.", "a"), Target("Event", "a")):
        assert scenario.find(target) is None
    assert scenario._step.warnings == []
    scenario.get(Target("LimitRange", "a"))
    scenario.get(Target("LimitRange", "a"))
    ((code, message),) = scenario._step.warnings
    assert code == "ambiguous-kind"
    assert "`limitranges.v1.` or `limitranges.x.example.com`" in message


def test_a_log_is_masked_before_it_is_shortened(scenario):
    from gherkube.systems.runtime.pods import log_tail

    secret = config_map() | {"kind": "Secret", "stringData": {"k": "hunter2-hunter2-hunter2"}}
    scenario.apply(secret)
    key = "-----BEGIN PRIVATE KEY-----\n" + "keyline\n" * 50 + "-----END PRIVATE KEY-----"
    shown = log_tail(f"{key}\n{'.' * 485} hunter2-hunter2-hunter2", scenario._session.mask)
    assert "hunter2" not in shown
    assert "keyline" not in shown
