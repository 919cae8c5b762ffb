"""Starting, guarding and ending the local cluster."""

import contextlib
import os
import socket
import ssl
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest
import urllib3
from providers.local.pods import SERVER, PodRunner, is_ready, until

from gherkube.clusters.programs import CONTROL_PLANE, program
from gherkube.config.model import ClusterSettings
from gherkube.errors import SetupError
from gherkube.providers.local import LocalCluster

pytestmark = pytest.mark.cluster

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
SERVING = {"args": ["8081"], "readinessProbe": {"httpGet": {"port": 8081}}}


def supervisor_of(cluster):
    return psutil.Process(int((cluster.directory / "supervisor.pid").read_text()))


def processes_of(cluster):
    supervisor = supervisor_of(cluster)
    return [supervisor, *supervisor.children(recursive=True)]


def survivors(processes):
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def run_pods_of_both_sorts(cluster, workdir):
    """A sandboxed pod with a network of its own, and a plain one that has started a child."""
    runner = PodRunner(cluster, workdir)
    runner.pod("boxed", runner.image(SERVER), SERVING)
    (workdir / "bwrap").symlink_to("/bin/false")
    plain = PodRunner(LocalCluster(ClusterSettings(binaries=workdir), cluster.directory), workdir)
    plain.pod("plain", plain.image(command=["sh", "-c", "sleep 600 & echo forked; wait"]))
    plain.log_shows("plain", "forked")
    runner.wait("boxed", is_ready)
    return runner


@pytest.fixture
def own_cluster(tmp_path):
    """Not yet started, and in a directory too deep for a socket's address."""
    directory = tmp_path / ("deep directory " * 10)
    directory.mkdir(mode=0o700)
    made = LocalCluster(ClusterSettings(), directory)
    yield made
    made.stop()


@pytest.mark.usefixtures("sandbox")
def test_it_listens_on_one_loopback_port_and_admits_no_stranger(cluster, runner):
    runner.pod("web", runner.image(SERVER), SERVING)
    runner.wait("web", is_ready)
    address = urlsplit(cluster.client.server)
    pids = {process.pid for process in processes_of(cluster)}
    listening = {
        tuple(each.laddr)
        for each in psutil.net_connections("inet")
        if each.pid in pids and (each.status == "LISTEN" or each.type == socket.SOCK_DGRAM)
    }
    assert listening == {("127.0.0.1", address.port)}  # so etcd has no port at all
    context = ssl.create_default_context(cafile=cluster.directory / "plane/ca.crt")
    with urllib3.PoolManager(ssl_context=context) as pool:
        for path in ("/api/v1/secrets", "/version", "/readyz"):
            for headers in ({}, {"Authorization": "Bearer guessed"}):
                reply = pool.request("GET", cluster.client.server + path, headers=headers)
                assert reply.status == 401


def test_credentials_sockets_and_data_are_the_users_alone(cluster):
    paths = [cluster.kubeconfig, cluster.audit_log, cluster.directory / "control.sock"]
    paths += [cluster.directory / "plane", *(cluster.directory / "plane").rglob("*")]
    assert sum(path.is_socket() for path in paths) == 4  # two of them etcd's
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_exported_logs_hold_pods_logs_and_no_credential(cluster, runner, tmp_path):
    runner.run(runner.image("print('a line of the pod')"))
    cluster.export_logs(tmp_path / "out")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {f"{name}.log" for name in CONTROL_PLANE} <= {path.name for path in files}
    text = "".join(path.read_text(errors="replace") for path in files)
    tokens = (cluster.directory / "plane/tokens.csv").read_text().splitlines()
    assert "a line of the pod" in text and "PRIVATE KEY" not in text
    assert [line for line in tokens if line.split(",")[0] in text] == []


def test_garbage_of_a_fresh_crd_is_collected_by_a_collector_that_knew_it(cluster, runner, request):
    group = f"{runner.namespace}.example.com"
    version = {"name": "v1", "served": True, "storage": True}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"plural": "things", "kind": "Thing"},
        "versions": [{**version, "schema": {"openAPIV3Schema": {"type": "object"}}}],
    }
    runner.create(CRDS, f"things.{group}", spec=spec)
    request.addfinalizer(lambda: runner.request("DELETE", f"{CRDS}/things.{group}"))
    until(lambda: runner.find(f"{group}:things"))

    def controllers():
        children = survivors(supervisor_of(cluster).children())
        return [each for each in children if each.name().startswith("kube-controller")]

    before = controllers()
    with ThreadPoolExecutor() as pool:
        handles = [LocalCluster(cluster.settings, cluster.directory) for _ in range(3)]
        list(pool.map(LocalCluster.notice_crds, handles))
    after = controllers()
    cluster.notice_crds()
    assert before != after == controllers() and len(after) == 1

    thing = {"apiVersion": f"{group}/v1", "kind": "Thing"}
    options = {"content_type": "application/apply-patch+yaml", "query": {"fieldManager": "test"}}
    body = {**thing, "metadata": {"name": "owner"}}
    owner = runner.request("PATCH", f"{group}:things/owner", body, **options).json()
    owners = [{**thing, "name": "owner", "uid": owner["metadata"]["uid"]}]
    runner.request("POST", "configmaps", {"metadata": {"name": "owned", "ownerReferences": owners}})
    runner.request("DELETE", f"{group}:things/owner")
    until(lambda: not runner.find("configmaps/owned"))


def test_a_kept_cluster_outlives_its_starter_and_an_api_server_and_stops_clean(
    own_cluster, tmp_path
):
    starter = (
        "import pathlib, sys\n"
        "from gherkube.providers.local import LocalCluster\n"
        "from gherkube.config.model import ClusterSettings\n"
        "LocalCluster(ClusterSettings(), pathlib.Path(sys.argv[1])).start(None)"
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.setblocking(False)
        misleading = {
            "HTTPS_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}",
            "KUBECONFIG": str(tmp_path / "absent"),
        }
        for name in CONTROL_PLANE:  # with that proxy nothing could be fetched
            program(name, own_cluster.settings)
        command = [sys.executable, "-c", starter, own_cluster.directory]
        subprocess.run(command, env={**os.environ, **misleading}, check=True, capture_output=True)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert own_cluster.is_running()
    with pytest.raises(SetupError, match="already runs"):
        own_cluster.start(None)
    runner = run_pods_of_both_sorts(own_cluster, tmp_path)

    before = processes_of(own_cluster)
    own_cluster.restart_api_server()
    assert len(before) - len(survivors(before)) == 1
    assert is_ready(runner.find("pods/boxed"))
    assert runner.run(runner.image("print('later')")) == "later\n"

    processes = processes_of(own_cluster)
    own_cluster.stop()
    assert not own_cluster.is_running()
    until(lambda: not survivors(processes), lambda: survivors(processes))


def test_the_owners_sigkill_leaves_no_process_and_no_file(own_cluster, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        with ThreadPoolExecutor() as pool:  # the thread that started it ends
            pool.submit(own_cluster.start, owner.pid).result()
        run_pods_of_both_sorts(own_cluster, tmp_path)
        processes = processes_of(own_cluster)
        owner.kill()
        until(lambda: not survivors(processes), lambda: survivors(processes))
    assert not own_cluster.directory.exists()


def test_nothing_outlives_a_sigkill_of_the_supervisor(own_cluster, tmp_path):
    own_cluster.start(os.getpid())
    run_pods_of_both_sorts(own_cluster, tmp_path)
    processes = processes_of(own_cluster)
    assert "sleep" in {process.name() for process in processes}
    supervisor_of(own_cluster).kill()
    until(lambda: not survivors(processes), lambda: survivors(processes))
    assert not own_cluster.is_running()
    with pytest.raises(SetupError, match="supervisor does not answer"):
        own_cluster.notice_crds()
    with pytest.raises(SetupError, match="Its supervisor has ended"):
        own_cluster.client.request("GET", "/version")


@pytest.mark.parametrize("broken", ["etcd", "kube-apiserver"])
def test_a_failed_start_shows_the_programs_log_and_leaves_nothing_running(tmp_path, broken):
    for name in set(CONTROL_PLANE) - {broken}:
        (tmp_path / name).symlink_to(program(name, ClusterSettings()))
    (tmp_path / broken).write_text("#!/bin/sh\necho 'no such flag' >&2; exit 2\n")
    (tmp_path / broken).chmod(0o755)
    (tmp_path / "cluster").mkdir(mode=0o700)
    cluster = LocalCluster(ClusterSettings(binaries=tmp_path), tmp_path / "cluster")
    with pytest.raises(SetupError, match=f"{broken} exited with status 2.*\n  no such flag"):
        cluster.start(os.getpid())
    directories = (each.info["cwd"] or "" for each in psutil.process_iter(["cwd"]))
    assert [
        directory for directory in directories if directory.startswith(str(cluster.directory))
    ] == []
