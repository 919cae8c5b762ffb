"""One session of `gherkube run --watch`, with each kind of change."""

import re
import signal

import psutil
import pytest
from transcript import running

from gherkube.clusters import lifecycle

CONFIG = """
systems:
  demo:
    install: [{manifests: manifests.yaml}]
    images:
      example.com/demo:
        prepare: [python, build.py]
        command: [python, widgets.py]
        sources: ["widg*.py"]
        withoutSandbox:
          ports: {8081: HEALTH_PORT}
          args: [--health-port=$(HEALTH_PORT)]
          env: {BIND_ADDRESS: 127.0.0.1}
"""
BUILD = """
open("builds", "a").write("x")
compile(open("widgets.py").read(), "widgets.py", "exec")
"""
WIDGETS = """
Feature: Widgets
  Background:
    Given system "demo" is installed
    When file "widget.yaml" is applied
  Scenario: ready
    Then Widget "w" has condition "Ready" = "True"
  Scenario: text
    Then Widget "w" has condition "Ready" = "True"
    And within 0.2 seconds, ConfigMap "w" field ".data.text" is "one"
"""
WIDGET = "{apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: w}, spec: {text: one}}"
OTHER = """
Feature: Other
  Scenario: other
    Given system "plain" is installed
    Then ServiceAccount "default" exists
"""


def verdicts(output):
    return re.findall(
        r"\.feature::(\w+)\s[^:]*?(PASSED|FAILED)", re.sub("gherkube: .*", "", output)
    )


@pytest.mark.cluster
def test_each_change_reruns_what_it_touches_and_nothing_is_left(suite):
    suite.with_demo().write("gherkube.yaml", CONFIG + "  plain: {install: [{manifests: p.yaml}]}")
    suite.write("p.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: p}}")
    suite.write("build.py", BUILD)
    suite.write("features/widgets.feature", WIDGETS)
    suite.write("features/widget.yaml", WIDGET)
    suite.write("features/other.feature", OTHER)
    builds = suite.directory / "builds"

    with running(suite, "run", "--watch", "-v") as watch:

        def after(name, old, new):
            file = suite.directory / name
            assert old in file.read_text()
            draft = suite.write(".draft", file.read_text().replace(old, new))
            draft.replace(file)
            return watch.until("watching for changes")

        assert "3 scenarios, 0 failing." in watch.until("watching for changes")

        output = after("features/widgets.feature", "0.2 seconds", "0.3 seconds")
        assert verdicts(output) == [("text", "PASSED")]
        assert builds.read_text() == "x"

        output = after("widgets.py", 'mode == "wrong-text"', "True")
        assert verdicts(output) == [("ready", "PASSED"), ("text", "FAILED")]
        assert 'expected "one", found "wrong"' in output

        output = after("features/other.feature", "Then Service", "Than Service")
        assert "other.feature:4" in output
        assert "Nothing could run" in output
        output = after("features/other.feature", "Than Service", "Then Service")
        assert verdicts(output) == [("other", "PASSED")]
        assert "failing: features/widgets.feature:7: text" in output

        output = after("widgets.py", '"wrong" if True', '"wrong" if if')
        assert "SyntaxError" in output
        assert "2 not run" in output
        output = after("widgets.py", '"wrong" if if', '"wrong" if False')
        assert verdicts(output) == [("text", "PASSED"), ("ready", "PASSED")]

        started = psutil.Process(watch.child.pid).children(recursive=True)
        assert "kube-apiserver" in [each.name() for each in started]
        status, rest = watch.end(signal.SIGINT)

    assert (status, rest) == (130, "")
    assert lifecycle.kept_directories(suite.directory) == []
    psutil.wait_procs(started, timeout=30)
    assert [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
