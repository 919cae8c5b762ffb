"""A hub operator and its spoke, on two local clusters, and on a local and an existing one."""

import json
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest
import yaml
from kit import TESTS, Suite

from gherkube.clusters import lifecycle

pytestmark = pytest.mark.cluster

WAITING = """
    Feature: f
      Scenario: waits
        Given on cluster "edge", the script runs:
          '''
          touch waiting
          '''
        Then on cluster "shared", within 10 minutes, ConfigMap "never" exists
    """.replace("'''", '"""')


def with_hub(suite, **changes):
    suite.with_demo()
    shutil.copytree(TESTS / "hub", suite.directory, dirs_exist_ok=True)
    config = yaml.safe_load((TESTS / "hub" / "gherkube.yaml").read_text())
    suite.write("gherkube.yaml", json.dumps(config | changes))
    return suite


def namespaces_of(cluster):
    items = cluster.client.request("GET", "/api/v1/namespaces").json()["items"]
    return {item["metadata"]["name"] for item in items if item["status"]["phase"] == "Active"}


def processes_in(directory):
    every = psutil.process_iter(["cmdline"])
    return [p for p in every if str(directory) in " ".join(p.info["cmdline"] or ())]


def eventually(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """The hub's suite, with both clusters kept."""
    suite = with_hub(Suite(tmp_path_factory.mktemp("hub") / "suite"))
    try:
        up = suite.command("up")
        assert up.status == 0, up.output
        assert 'cluster "edge" is up' in up.output
        kept = lifecycle.kept_directories(suite.directory)
        assert len(kept) == 2
        yield suite
    finally:
        down = suite.command("down")
    assert "Removing the 2 clusters" in down.output
    assert not lifecycle.kept_directories(suite.directory)
    assert not processes_in(kept[0])


@pytest.fixture(scope="module")
def ran(hub):
    return hub.run("hub.feature")


@pytest.mark.parametrize(
    "name",
    [
        "delivered and recalled",
        "the hub's reconcile is evidence about the spoke",
        "two hops",
        "a script and an account on the spoke",
    ],
)
def test_what_holds_passes(ran, name):
    result = ran.scenarios[name]
    assert (result["status"], result["warnings"]) == ("passed", []), ran.output


@pytest.mark.parametrize(
    ("name", "kind", "says"),
    [
        ("reverted", "CheckFailed", "annotations.note"),
        ("early", "CheckFailed", '"two"'),
        ("a request to the spoke", "CheckFailed", 'System "hub" sent'),
        ("a write to any cluster", "CheckFailed", '(HTTP 201) on cluster "edge"'),
        ("a stranger's requests", "Inconclusive", 'no user of cluster "default"'),
        ("the spoke's reconcile is no evidence about the hub", "Inconclusive", "by no system that"),
        ("remembered elsewhere", "InputError", 'earlier on cluster "edge"'),
        ("a crash on the spoke", "SystemCrashed", 'System "demo" crashed'),
    ],
)
def test_what_does_not_hold_fails_at_its_last_step(ran, name, kind, says):
    result = ran.scenarios[name]
    failure = result["failure"] or {}
    assert (failure.get("kind"), failure.get("step")) == (kind, len(result["steps"]) - 1), failure
    assert says in failure["message"]
    assert result["cleanup_failure"] is None


def test_reports_say_where_each_thing_happened(ran):
    diagnostics = ran.scenarios["early"]["evidence"]
    places = {(change["subject"], change["cluster"]) for change in diagnostics["changes"]}
    assert {('Parcel "web"', "default"), ('ConfigMap "web"', "edge")} <= places
    assert 'ConfigMap "web" on cluster "edge"' in diagnostics["objects"]
    assert 'ConfigMap "web" changed on cluster "edge" by system "hub"' in ran.output
    summary = (ran.report / "summary.md").read_text()
    assert "Cluster edge" in summary
    assert "System demo on cluster" in summary
    assert list(ran.report.rglob("cluster-edge/pods/*"))


def test_the_kubeconfig_is_masked_everywhere(ran):
    texts = [file.read_text(errors="replace") for file in ran.report.rglob("*") if file.is_file()]
    assert any("the kubeconfig is <secret" in text for text in texts)
    for text in (ran.output, *texts):
        assert "certificate-authority-data" not in text
        assert "its token ey" not in text


def test_a_secret_that_another_cluster_had_before_is_masked_in_the_reports(hub):
    client = lifecycle.cluster_in(lifecycle.kept_directory(hub.directory, "edge")).client
    secret = {"metadata": {"name": "older"}, "stringData": {"key": "on-the-edge-42"}}
    client.request("POST", "/api/v1/namespaces/default/secrets", body=secret)
    client.close()
    feature = '''
        Feature: f
          Scenario: looks
            Then on cluster "edge", ServiceAccount "default" exists
          Scenario: prints
            When the script runs:
              """
              echo on-the-edge-$((6*7)); false
              """
        '''
    record = (hub.run_text(feature, "--parallel=2").report / "results.jsonl").read_text()
    assert "<secret: 14 bytes" in record
    assert "on-the-edge-42" not in record


def test_each_cluster_is_cleaned_up(hub, ran):
    for directory in lifecycle.kept_directories(hub.directory):
        left = namespaces_of(lifecycle.cluster_in(directory)) - {"gherkube-access"}
        assert not [name for name in left if name.startswith("gherkube-")]


def test_python_under_xdist(hub):
    file = hub.write(
        "python/test_edge.py",
        """
        import pytest
        from gherkube import InputError

        def test_on_cluster(scenario):
            target, seen = scenario.target("ConfigMap", "c"), []
            scenario.defer(lambda: seen == [True] or 1 / 0)
            with scenario.on_cluster("edge"):
                scenario.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}})
                scenario.defer(lambda: seen.append(bool(scenario.find(target))))
            assert scenario.find(target) is None

        def test_mistakes(scenario):
            with pytest.raises(InputError, match='mean "edge"'), scenario.on_cluster("egde"):
                pass
            with pytest.raises(InputError, match="is on cluster"), scenario.on_cluster("edge"):
                scenario.install("hub")
        """,
    )
    ran = hub.run(file, "-n2")
    assert (ran.status, len(ran.scenarios)) == (0, 2), ran.output


def test_an_existing_cluster_gets_a_system_and_loses_all_of_it(suite, cluster):
    with_hub(
        suite, clusters={"edge": {"provider": "existing", "kubeconfig": str(cluster.kubeconfig)}}
    )
    feature = """
        Feature: f
          Scenario: s
            Given on cluster "edge", the kubeconfig of cluster "default" is stored in Secret "hub" in namespace "demo-system" under key "config"
            And system "demo" is installed
            Then on cluster "edge", Secret "hub" in namespace "demo-system" exists
        """  # noqa: E501
    before = namespaces_of(cluster)
    ran = suite.run_text(feature)
    assert ran.status == 0, ran.output
    assert [w["code"] for w in ran.scenarios["s"]["warnings"]] == ["loopback-kubeconfig"]
    assert namespaces_of(cluster) <= before


@pytest.mark.usefixtures("sandbox")
def test_a_local_hub_mounts_the_kubeconfig_of_an_existing_spoke(suite, cluster, tmp_path):
    # By name, the server is reached as one on another machine is: through a relay.
    kubeconfig = suite.write(
        "edge", cluster.kubeconfig.read_text().replace("127.0.0.1", "localhost")
    )
    clusters = {
        "edge": {"provider": "existing", "kubeconfig": str(kubeconfig)},
        "unused": {"provider": "existing", "kubeconfig": "missing"},
    }
    with_hub(suite, clusters=clusters)
    *rest, deployment = yaml.safe_load_all((suite.directory / "hub.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "edge", "secret": {"secretName": "edge"}}]
    pod["containers"][0]["volumeMounts"] = [{"name": "edge", "mountPath": "/etc/edge"}]
    pod["containers"][0]["env"] = [{"name": "SPOKE", "value": "/etc/edge/config"}]
    suite.write("hub.yaml", yaml.safe_dump_all([*rest, deployment]))
    feature = """
        Feature: f
          Scenario: delivered
            Given the kubeconfig of cluster "edge" is stored in Secret "edge" in namespace "hub-system" under key "config"
            And system "hub" is installed
            When file "../parcel.yaml" is applied
            Then on cluster "edge", ConfigMap "web" exists
          Scenario: requests
            Given system "hub" is installed
            Then on cluster "edge", for 1 second, system "hub" sent no writes
        """  # noqa: E501
    before, scratch = namespaces_of(cluster), tmp_path / "tmp"
    scratch.mkdir()
    ran = suite.run_text(feature, env={"TMPDIR": str(scratch)})
    assert ran.scenarios["delivered"]["status"] == "passed", ran.output
    assert 'the existing cluster "edge" lacks' in ran.scenarios["requests"]["reason"]
    assert namespaces_of(cluster) <= before
    assert not list(scratch.glob("gherkube-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_an_ended_run_leaves_nothing_on_any_cluster(suite, cluster, tmp_path, number):
    shared = {"provider": "existing", "kubeconfig": str(cluster.kubeconfig)}
    suite.write("gherkube.yaml", json.dumps({"clusters": {"edge": {}, "shared": shared}}))
    before, scratch = namespaces_of(cluster), tmp_path / "tmp"
    scratch.mkdir()
    env = {"TMPDIR": str(scratch)}
    with suite.spawn("run", suite.write("f.feature", WAITING), env=env) as child:
        try:
            eventually(
                lambda: Path(suite.directory, "waiting").exists() or child.poll() is not None
            )
            assert child.poll() is None, child.communicate()[0]
            assert namespaces_of(cluster) - before
        finally:
            child.send_signal(number)
        child.communicate()
    eventually(lambda: not processes_in(scratch))
    if number == signal.SIGKILL:
        assert "Removing a killed run's objects" in suite.command("down", env=env).output
    assert namespaces_of(cluster) <= before
    assert not list(scratch.glob("gherkube-*"))
