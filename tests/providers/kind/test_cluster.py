"""The command lines that go to Docker and kind, and what follows when they fail."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from gherkube.errors import Inconclusive, SetupError
from gherkube.kube.polling import poll, poll_until
from gherkube.providers.kind import KindCluster
from gherkube.providers.kind import cluster as provider

OWNER = """
import os, pathlib, signal, sys
from gherkube.providers.kind import KindCluster
from gherkube.config.model import ClusterSettings
KindCluster(ClusterSettings(), pathlib.Path(sys.argv[1])).start(os.getpid())
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_kind_sees_only_the_private_kubeconfig(kind, machine, capsys):
    assert not kind.is_running()
    kind.start(None)
    elsewhere = KindCluster(kind.settings, kind.directory)
    assert elsewhere.is_running()
    elsewhere.stop()
    assert not kind.is_running()

    [create], [delete] = machine.lines("kind", "create"), machine.lines("kind", "delete")
    name, private = create[4], str(kind.kubeconfig)
    assert create[:4] == ["kind", "create", "cluster", "--name"]
    assert create[7:] == ["--kubeconfig", private, "--retain"]
    assert delete == ["kind", "delete", "cluster", "--kubeconfig", private, "--name", name]
    for line, env in machine.calls:
        if line[0] == "kind":
            assert env == {"KUBECONFIG": private, "KIND_EXPERIMENTAL_PROVIDER": "docker"}
    assert not Path(os.environ["KUBECONFIG"]).exists()
    assert "gherkube: kind: Preparing nodes\n" in capsys.readouterr().err


def test_a_missing_node_image_fails_before_any_node_is_made(kind, machine):
    machine.set(faults={"docker pull": "manifest unknown"})
    with pytest.raises(SetupError, match=r"(?s)kindest/node.*manifest unknown.*kind\.image"):
        kind.start(None)
    assert machine.lines("kind") == []


def test_a_failed_cluster_is_removed_after_its_logs_are_saved(kind, machine):
    stack = "".join(f"\nk8s.io/kubernetes/cmd.step{number}" for number in range(50))
    machine.set(faults={"kind create": f"the kubelet is not healthy{stack}"})
    with pytest.raises(SetupError, match="the kubelet is not healthy") as raised:
        kind.start(os.getpid())
    assert [line[1] for line in machine.lines("kind")] == ["create", "export", "delete"]
    assert Path(str(raised.value).rpartition("logs are in ")[2], "kubelet.log").exists()


def test_an_audit_log_that_stays_empty_fails_the_start(kind, machine):
    machine.set(audit_log=None)
    with pytest.raises(SetupError, match="no write was logged"):
        kind.start(None)
    assert machine.state["nodes"] == {}


def test_stop_ends_a_start_in_another_thread(kind, machine):
    machine.set(hangs=True)
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(kind.start, None)
        poll_until(lambda: machine.state["nodes"], "no node was made", 30)
        kind.stop()
        assert isinstance(starting.exception(30), SetupError)
    assert machine.state["nodes"] == {}


def test_a_killed_owner_leaves_no_cluster_even_half_made(kind, machine):
    machine.set(hangs=True)
    with subprocess.Popen([sys.executable, "-c", OWNER, kind.directory]) as owner:
        try:
            poll_until(lambda: machine.state["nodes"], "no node was made", 30)
        finally:
            owner.kill()
    poll_until(lambda: not kind.directory.exists(), "the directory was not removed", 30)
    assert machine.state["nodes"] == {}
    assert has_ended(machine.state["creator"])


def test_the_reaper_spares_a_living_owner_after_a_clock_step(kind, machine, monkeypatch):
    boot_time = psutil._pslinux.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: boot_time - 5)
    kind.start(os.getpid())
    reaper = psutil.Process(kind._reaper.pid)

    def has_looked():
        return has_ended(reaper.pid) or "nanosleep" in Path(f"/proc/{reaper.pid}/wchan").read_text()

    poll(has_looked, 5)
    assert not has_ended(reaper.pid)
    assert machine.lines("kind", "delete") == []


def test_the_audit_log_goes_where_the_engine_can_mount_it(kind, machine, tmp_path, monkeypatch):
    cache = tmp_path / "home" / "cache"
    monkeypatch.setenv("GHERKUBE_CACHE", str(cache))
    machine.set(shared=str(tmp_path / "home"))
    kind.start(None)
    [private] = cache.glob("audit/*")
    assert private.stat().st_mode & 0o077 == 0
    assert b"gherkube-audit-probe" in kind.audit_log.read_bytes()
    kind.stop()
    assert not private.exists()

    machine.set(shared="/nowhere")
    with pytest.raises(SetupError, match=r"docker can mount neither .* Set GHERKUBE_CACHE"):
        kind.start(None)
    assert len(machine.lines("kind", "create")) == 1
    assert list(cache.glob("audit/*")) == []


def test_a_lagging_audit_log_is_awaited_and_a_stuck_one_gives_no_verdict(
    kind, cluster, monkeypatch
):
    kind.start(None)
    kind.audit_log.unlink()
    kind.audit_log.touch()
    offset = cluster.audit_log.stat().st_size
    path = "/api/v1/namespaces/default/configmaps/before-the-check"
    kind.client.request("DELETE", path, tolerate=(404,))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(kind.await_audit_log)
        poll_until(lambda: b"audit-probe" in cluster.audit_log.read_bytes()[offset:], "no probe")
        assert not waiting.done()
        kind.audit_log.write_bytes(cluster.audit_log.read_bytes()[offset:])
        waiting.result()
    assert b"before-the-check" in kind.audit_log.read_bytes()

    monkeypatch.setattr(provider, "_AUDIT_SECONDS", 0.05)
    with pytest.raises(Inconclusive, match="did not show in the audit log"):
        kind.await_audit_log()


def test_the_start_awaits_coredns(kind, cluster, monkeypatch, capsys):
    deployments = "/apis/apps/v1/namespaces/kube-system/deployments"
    labels = {"k8s-app": "kube-dns"}
    pod = {"containers": [{"name": "dns", "image": "example.com/dns"}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    cluster.client.request(
        "POST", deployments, body={"metadata": {"name": "coredns"}, "spec": spec}
    )
    try:
        with monkeypatch.context() as patched:
            patched.setattr(provider, "_DNS_SECONDS", 0.05, raising=False)
            kind.start(None)
        assert "going on without CoreDNS" in capsys.readouterr().err
        scale, merge = {"spec": {"replicas": 1}}, "application/merge-patch+json"
        cluster.client.request("PATCH", f"{deployments}/coredns", body=scale, content_type=merge)
        kind.start(None)
        assert "CoreDNS" not in capsys.readouterr().err
    finally:
        cluster.client.request("DELETE", f"{deployments}/coredns")
