"""The command lines that go to Docker and kind, and what follows when they fail."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from gherkube.errors import SetupError
from gherkube.kube.polling import poll_until
from gherkube.providers.kind import KindCluster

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
