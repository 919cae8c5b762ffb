"""`up`, runs and `down`, by a user with a deep cache, a proxy and some other cluster."""

import json
import socket

import psutil
import pytest
from systems.helpers import scaffold_in

from gherkube.clusters.programs import cache_directory

pytestmark = pytest.mark.cluster

DEFECTS = """
systems:
  flawed:
    install: [{manifests: flawed.yaml}]
    knownDefects:
      - {id: D1, says: does not exist, reason: It makes nothing}
      - {id: D2, says: something else}
      - {id: D3, says: does not exist}
  crashing:
    install: [{manifests: crashing.yaml}]
    images: {example.com/crashing: {command: [sh, -c, echo bad flag; exit 2]}}
    startTimeout: 1h
"""
CRASHING = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: crashing}
spec:
  selector: {matchLabels: {app: crashing}}
  template:
    metadata: {labels: {app: crashing}}
    spec: {containers: [{name: main, image: example.com/crashing}]}
"""
DEFECT_FEATURE = """
Feature: Known defects
  Background:
    Given system "flawed" is installed
  @id:D1
  Scenario: fails with its text
    Then within 0.1 seconds, ConfigMap "absent" exists
  @id:D2
  Scenario: fails with another text
    Then within 0.1 seconds, ConfigMap "absent" exists
  @id:D3
  Scenario: passes
    Then ServiceAccount "default" exists
  @id:D1
  Scenario: cannot start
    Given system "crashing" is installed
    Then ServiceAccount "default" exists
"""


class User:
    def __init__(self, home, listener):
        self.home = home
        self.suite = scaffold_in(home / "suite")
        self.cache = home / ("deep-" * 30) / "cache"
        self.cache.mkdir(parents=True)
        (cache_directory() / "programs").mkdir(parents=True, exist_ok=True)
        (self.cache / "programs").symlink_to(cache_directory() / "programs")
        (home / "tmp").mkdir()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        other = {
            "current-context": "other",
            "clusters": [{"name": "other", "cluster": {"server": f"https://{address}"}}],
            "contexts": [{"name": "other", "context": {"cluster": "other"}}],
        }
        (home / "other").write_text(json.dumps(other))
        self.env = {
            "GHERKUBE_CACHE": str(self.cache),
            "TMPDIR": str(home / "tmp"),
            "KUBECONFIG": str(home / "other"),
            **dict.fromkeys(["HTTPS_PROXY", "https_proxy"], f"http://{address}"),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "example.com"),
        }

    def command(self, *arguments, status=0):
        ran = self.suite.command(*arguments, env=self.env)
        assert ran.status == status, ran.output
        return ran.output

    def processes(self):
        """The supervisors of this user's clusters, and all that they have started."""
        roots = [
            each
            for each in psutil.process_iter(["cmdline"])
            if any(str(self.home) in word for word in each.info["cmdline"] or [])
        ]
        return [*roots, *(child for root in roots for child in root.children(recursive=True))]


@pytest.fixture
def user(tmp_path):
    from gherkube.clusters.programs import CONTROL_PLANE, program
    from gherkube.config.model import ClusterSettings

    for name in (*CONTROL_PLANE, "bwrap", "helm", "kubectl", "kustomize"):
        program(name, ClusterSettings())  # a download would rightly take the proxy
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        made = User(tmp_path, listener)
        yield made
        made.command("down")
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_scaffolded_operators_from_up_to_down(user):
    copy = user.home / "copy"
    user.command("up", "--kubeconfig", copy)
    assert "https://127.0.0.1" in copy.read_text()
    assert copy.stat().st_mode & 0o777 == 0o600

    first = user.command("run")
    assert "3 passed" in first
    assert 'installing system "gizmos"' in first
    assert "starting a local cluster" not in first

    features = ("features/gadgets.feature", "features/gizmos.feature")
    for run in [user.suite.spawn("run", feature, env=user.env) for feature in features]:
        output = run.communicate()[0]
        assert run.returncode == 0, output
        assert "installing" not in output
        assert "starting a local cluster" not in output

    code = user.suite.directory / "manager.py"
    code.write_text(
        code.read_text().replace('obj["spec"][SIZE_FIELD', '2 * obj["spec"][SIZE_FIELD')
    )
    edited = user.command("run", "-k", "converts", status=1)
    assert 'reinstalling system "gadgets": its manifests or code have changed' in edited
    assert "size must be at most 5" in edited  # the new code doubles a length of 3

    processes = user.processes()
    assert len(processes) > 3
    user.command("down")
    assert not psutil.wait_procs(processes, timeout=30)[1]
    assert not copy.exists()
    assert not [*(user.cache / "clusters").iterdir(), *(user.home / "tmp").iterdir()]


def test_known_defects_and_a_crash_on_a_cluster_that_a_run_keeps(user):
    suite = user.suite
    suite.write("gherkube.yaml", DEFECTS)
    suite.write("flawed.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: flawed}}")
    suite.write("crashing.yaml", CRASHING)
    suite.write("defects.feature", DEFECT_FEATURE)

    passed = user.command(
        "run", "defects.feature", "-k", "its and text or passes", "--keep", status=1
    )
    assert "1 known defect" in passed
    assert "It passed, but D3 is listed under `knownDefects`" in passed

    ran = suite.run("defects.feature", env=user.env)
    assert ran.status == 3, ran.output
    assert "starting a local cluster" not in ran.output
    assert {name: entry["status"] for name, entry in ran.scenarios.items()} == {
        "fails with its text": "known defect",
        "fails with another text": "failed",
        "passes": "failed",
        "cannot start": "failed",
    }
    assert 'not the known defect D2, which says "something else"' in ran.output
    assert "bad flag" in ran.output


def test_up_overwrites_no_kubeconfig_of_the_users(user):
    before = (user.home / "other").read_text()
    assert "did not write it" in user.command("up", "--kubeconfig", user.home / "other", status=2)
    assert (user.home / "other").read_text() == before
