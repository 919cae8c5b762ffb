"""A provider is one file in `gherkube/providers/`; `lab.py` is dropped into a copy of it."""

import json
import shutil
from pathlib import Path

import gherkube

FEATURE = """
Feature: A new provider
  @requires:real-pods
  Scenario: It runs
    When resources are applied:
      \"""
      {apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {a: b}}
      \"""
    Then ConfigMap "mine" key "a" is "b"
"""


def test_one_file_makes_a_provider(cluster, suite, tmp_path):
    package = shutil.copytree(Path(gherkube.__file__).parent, tmp_path / "site" / "gherkube")
    shutil.copy(Path(__file__).with_name("lab.py"), package / "providers")
    env = {"PYTHONPATH": str(package.parent), "LAB_KUBECONFIG": str(cluster.kubeconfig)}

    ran = suite.run_text(FEATURE, "--cluster=lab", env=env)
    assert ran.status == 0, ran.output
    assert ran.scenarios["It runs"]["status"] == "passed"

    schema = json.loads(suite.command("schema", env=env).output)
    names = schema["$defs"]["ClusterSettings"]["properties"]["provider"]["enum"]
    assert names == ["local", "kind", "existing", "lab"]

    suite.write("gherkube.yaml", "cluster: {provider: lab}")
    env["KUBECONFIG"], env["PATH"] = str(tmp_path / "none"), ""  # no real engine or cluster
    assert "lab (configured): can run" in suite.command("doctor", env=env).output
