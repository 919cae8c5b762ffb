"""Negative checks that hold only to the letter warn, and their sound twins do not."""

import base64

import pytest

from gherkube import InputError
from gherkube.checks.paths import FieldPath
from gherkube.kube.discovery import PODS, Kind
from gherkube.masking.masker import Masker
from gherkube.scenario import near_misses
from gherkube.scenario.events import EventPattern


@pytest.mark.parametrize(
    ("log", "text", "advice"),
    [
        ('{"level":"error"}', "ERROR", "Letter case"),
        ("ok\nError: no", "error", "`Error: no`"),
        ("\x1b[31mFATAL\x1b[0m boom", "FATAL boom", "Colour codes"),
        (r'{"msg":"map \"web\" broke"}', 'map "web" broke', "backslashes"),
        (r'{"pw":"a\u0026b \/ p\u00e4ss"}', "a&b / päss", "backslashes"),
        ('{"debug":true}', '"debug": true', "spaces"),
        ("sync of web failed", "sync of .* failed", "regular expression"),
        ("sync of web done", "sync of .* failed", None),
        ("data: aHVudGVyMg==", "hunter2", "as base64"),
        ("one\ntwo", r"one\ntwo", "backslashes"),
        ("a panic", "error|panic", "literally"),
        ("a PANIC", "(error|panic)", "literally"),
        ('errors: 0 {"error":null} error=nil at pkg/error.go', "ERROR", None),
        ("all is well", "error|panic", None),
        ("main | INFO | up", "main | ERROR", None),
        ("anything", "\x1b[31m", None),
        ("hunter2", "aHVudGVyMg==", None),
    ],
)
def test_a_text(log, text, advice):
    near = near_misses.near_text(log, text, Masker(), "the log")
    assert advice in near if advice else near is None


@pytest.mark.parametrize("value", ["hunter2", "admin"])
def test_a_secrets_decoded_value_is_found_but_not_shown(value):
    masker, encoded = Masker(), base64.b64encode(value.encode()).decode()
    masker.learn_value(encoded, encoded=True)
    near = near_misses.near_text(f"it is {value}", encoded, masker, "the log")
    assert "decoded" in near
    assert value not in near
    assert encoded not in near
    assert near_misses.near_text("it is hidden", encoded, masker, "the log") is None


def test_a_secret_in_another_case_is_not_shown():
    masker = Masker()
    masker.learn_value("hunter2")
    assert "hunter2" not in near_misses.near_text("HUNTER2", "hunter2", masker, "the log").lower()


@pytest.mark.parametrize(
    ("reason", "pattern", "advice"),
    [
        ("RenderFailed", EventPattern("Failed"), 'write "RenderFailed"'),
        ("BackOff", EventPattern("backoff"), 'write "BackOff"'),
        ("BackOff", EventPattern("Failed|BackOff"), 'write "BackOff"'),
        ("BackOff", EventPattern("Warning"), "`has no Warning event`"),
        ("BackOff", EventPattern(message="could not"), "Letter case"),
        ("BackOff", EventPattern(message="BackOff"), '`has no event "BackOff"`'),
        ("BackOff", EventPattern("not render"), "a message, not a reason"),
        ("BackOff", EventPattern("Normal"), None),
        ("NotReady", EventPattern("Ready"), None),
        ("Unhealthy", EventPattern("Healthy"), None),
        ("RenderFailed", EventPattern("Failed", type="Normal"), None),
        ("RenderFailed", EventPattern("Failed", "quota"), None),
        ("RenderFailed", EventPattern("Other", "could not"), None),
    ],
)
def test_an_event(reason, pattern, advice):
    event = {"type": "Warning", "reason": reason, "message": "Could not render"}
    near = near_misses.near_event(pattern, [event], Masker())
    assert advice in near if advice else near is None


@pytest.mark.parametrize("name", ["we*", "we?", " web", "web "])
def test_a_name_that_only_some_kinds_can_have(name):
    with pytest.raises(InputError, match="No Pod can be named"):
        near_misses.require_possible_name(PODS, name)
    roles = Kind("rbac.authorization.k8s.io", "v1", "Role", "roles", namespaced=True)
    near_misses.require_possible_name(roles, name)


@pytest.mark.parametrize(
    ("manager", "operation", "is_near"),
    [
        ("widget", None, True),
        ("kubectl", None, True),
        ("widget", "Update", False),
        ("widgetz", None, False),
        ("intruder", None, False),
    ],
)
def test_a_manager(manager, operation, is_near):
    entries = [
        {"manager": name, "operation": "Apply", "fieldsV1": {"f:data": {f"f:{key}": {}}}}
        for name, key in [("widgets", "a"), ("kubectl-edit", "a"), ("widgetz", "b")]
    ]
    metadata = {"name": "web", "managedFields": entries}
    obj = {"kind": "ConfigMap", "metadata": metadata, "data": {"a": "1", "b": "2"}}
    assert bool(near_misses.near_manager(obj, FieldPath(".data.a"), manager, operation)) == is_near


def test_each_sentence_warns_and_its_twin_does_not(demo):
    ran = demo.run_text(
        '''
        Feature: F
          @exclusive
          Scenario: S
            Given system "demo" is installed
            And resources are applied:
              """
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: w}, spec: {text: A}}
              ---
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: d}
              spec:
                selector: {matchLabels: {app: d}}
                template:
                  metadata: {labels: {app: d}}
                  spec: {containers: [{name: main, image: example.com/d}]}
              """
            And Widget "w" has event "Rendered"
            And Widget "w" has condition "Ready" = "True"
            And Deployment "d" finishes rolling out
            Then for 0.1 seconds, Widget "w" has no event "Normal"
            And Widget "w" has no event "Warning"
            And ConfigMap "w" has no event "Rendered"
            And ConfigMap "w" has no event "Failed"
            And system "demo" log does not contain "RECONCILING"
            And system "demo" log does not contain "RECONCILED NOTHING"
            And system "demo" sent no "update" request for ConfigMap "w"
            And system "demo" sent a "patch" request for ConfigMap "w"
            And system "demo" sent no "update" request for any ConfigMap
            And ConfigMap "W" does not exist
            And ConfigMap "Other" does not exist
            And there are 0 Pods owned by Deployment "d"
            And there are 0 Pods owned by Widget "w"
            And ConfigMap "w" field ".data.text" is not owned by manager "widget"
            And ConfigMap "w" field ".data.text" is not owned by manager "kubectl"
        '''
    )
    assert ran.status == 0, ran.output
    output = " ".join(ran.output.split())
    for found in (
        '"Normal" is a type',
        'its owner Widget "w" has this one',
        'Nearly "RECONCILING" is in the log',
        'sent no "update", but it sent',
        'ConfigMap "w" exists',
        'Deployment "d" owns Pod',
        'but "widgets" owns .data.text',
    ):
        assert found in output
    assert "7 warnings" in output
