"""`gherkube init`, and then the suite that it wrote. The demo operator stands in for a Go one."""

import os
import shutil
import sys

import pytest
from kit import TESTS

pytestmark = pytest.mark.cluster


def widget(name, spec):
    return f"""
        apiVersion: demo.example.com/v1
        kind: Widget
        metadata: {{name: {name}, namespace: samples}}
        spec: {spec}
    """


@pytest.mark.usefixtures("sandbox")  # the config that it writes leaves port 8081 as it is
def test_the_first_feature_is_from_a_sample_that_works_beside_other_tests(suite):
    suite.with_demo()
    (suite.directory / "gherkube.yaml").unlink()
    suite.write("config/default/kustomization.yaml", "resources: [manifests.yaml]")
    shutil.move(suite.directory / "manifests.yaml", suite.directory / "config/default")
    suite.write("go.mod", "require sigs.k8s.io/controller-runtime v0.24.1")
    suite.write("main.go", "func main() {}")
    manager = f'#!/bin/sh\nexec {sys.executable} widgets.py "$@"\n'
    go = '#!/bin/sh\ninstall -D manager.sh "$3"\n'
    own = suite.directory / "test/gherkube"
    suite.write(own / "manager.sh", manager)
    for name in ("widgets.py", "operators"):  # the sandbox shows only the suite's directory
        shutil.move(suite.directory / name, own)
    suite.write("tools/go", go).chmod(0o755)
    env = {"PATH": f"{suite.directory / 'tools'}:{os.environ['PATH']}"}
    suite.write("config/samples/a.yaml", widget("invalid", "{foo: bar}"))
    suite.write("config/samples/b.yaml", widget("good", "{text: hello}"))
    suite.write("features/other.feature", "Feature: F\nScenario: S\nGiven a step of godog's")
    suite.write("conftest.py", "raise ImportError('only for the other tests')")
    suite.write("pytest.ini", "[pytest]\naddopts = --cov")

    ran = suite.command("init", env=env)
    assert "config/samples/a.yaml is left out" in ran.output
    feature = (own / "features/first.feature").read_text()
    target = 'Widget "good" in namespace "samples"'
    assert f'Then there is 1 ConfigMap in namespace "samples" owned by {target}' in feature
    assert f'And {target} has condition "Ready" = "True"' in feature

    proved = suite.command("prove", "--strict", env=env)
    assert proved.status == 0, proved.output
    assert "1 scenario: 1 can fail" in proved.output


def test_a_chart_without_a_program_says_that_it_is_simulated(suite):
    suite.write("Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}")
    suite.write("templates/all.yaml", (TESTS / "demo/manifests.yaml").read_text())
    suite.write("examples/widget.yaml", widget("web", "{text: hello}"))

    assert "only simulated" in suite.command("init").output
    feature = (suite.directory / "features/first.feature").read_text()
    assert 'Given file "../examples/widget.yaml" is applied' in feature

    ran = suite.run()
    assert ran.status == 0, ran.output
    assert list(ran.scenarios) == [
        "The manifests make a pod, which the local cluster only simulates"
    ]
