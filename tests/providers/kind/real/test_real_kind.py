import json
import shutil

import pytest
import yaml
from conformance.copying import copy_conformance
from systems.helpers import scaffold_in

pytestmark = pytest.mark.cluster

NO_SUCH_COMMAND = {"image": "controller:latest", "command": ["/no-such-program"]}


def demo_pods(suite):
    """The name and log of each pod of the system."""
    cluster, query = suite.cluster, {"labelSelector": "app=demo"}
    pods = cluster.client.request("GET", "/api/v1/pods", query=query).json()["items"]
    return {
        pod["metadata"]["name"]: cluster.pod_log(pod, "manager")
        for pod in pods
        if "deletionTimestamp" not in pod["metadata"]
    }


def test_the_features_pass_on_the_kept_cluster(suite):
    name = suite.nodes.name
    output = suite.gherkube("run")
    assert "2 passed" in output
    assert "creating the kind cluster" not in output
    assert suite.nodes.name == name


def test_a_system_restarts_only_when_its_code_changes(suite):
    suite.gherkube("run", "features/collection.feature")
    pods = demo_pods(suite)
    assert "loading" not in suite.gherkube("run", "features/collection.feature")
    assert demo_pods(suite) == pods

    code = suite.directory / "demo/main.sh"
    code.write_text(code.read_text().replace("edition one", "edition two"))
    suite.gherkube("run", "features/collection.feature")
    assert list(demo_pods(suite).values()) == ["edition two started\n"]


@pytest.mark.parametrize(
    ("name", "container", "says"),
    [
        ("unpullable", {"image": "localhost/absent:1"}, ["localhost/absent:1", "`build`"]),
        ("unstartable", NO_SUCH_COMMAND, ["/no-such-program"]),
    ],
)
def test_a_pod_that_cannot_run_ends_the_run_at_once(suite, name, container, says):
    *_, deployment = yaml.safe_load_all((suite.directory / "demo.yaml").read_text())
    deployment = json.loads(json.dumps(deployment).replace("demo", name))
    deployment["spec"]["template"]["spec"]["containers"][0] |= container
    # Only a run that does not wait this out ends within the test's own limit.
    system = {"install": [{"manifests": f"{name}.json"}], "startTimeout": "1h"}
    system["images"] = {"controller": {"build": "demo"}}
    config = {"cluster": {"provider": "kind"}, "systems": {name: system}}
    (suite.directory / f"{name}.json").write_text(json.dumps(deployment))
    (suite.directory / f"{name}.yaml").write_text(json.dumps(config))
    (suite.directory / f"{name}.feature").write_text(
        f'Feature: F\n  Scenario: S\n    Given system "{name}" is installed\n'
        '    Then ServiceAccount "default" exists\n'
    )
    output = suite.gherkube("run", "--config", f"{name}.yaml", f"{name}.feature", status=3)
    for text in says:
        assert text in output


def test_operators_from_a_kustomization_and_a_chart(suite, tmp_path):
    scaffold = scaffold_in(tmp_path / "scaffold").directory
    (scaffold / "gherkube.yaml").rename(scaffold / "scaffold.yaml")
    (scaffold / "features").rename(scaffold / "scaffold-features")
    shutil.copytree(
        scaffold, suite.directory, dirs_exist_ok=True
    )  # the cluster is kept for that one
    arguments = "--cluster=kind", "--config=scaffold.yaml", "scaffold-features"
    assert "3 passed" in suite.gherkube("run", *arguments)


def test_kind_conforms_in_all_that_the_rig_has(suite):
    config = copy_conformance(suite.directory, lacks=["dns", "storage"])
    output = suite.gherkube("run", "--cluster=kind", "--config", config, "conformance")
    assert "9 passed, 13 skipped" in output


def test_down_leaves_nothing(suite):
    nodes = suite.nodes
    assert nodes.name in nodes.engine.run("ps", "--all")
    suite.gherkube("down")
    assert nodes.name not in nodes.engine.run("ps", "--all")
    assert nodes.engine.run("volume", "ls", "--quiet") == ""
    assert nodes.name not in nodes.engine.run("images")
    assert not nodes.directory.exists()
