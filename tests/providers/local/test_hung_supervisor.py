"""Stopping a cluster whose supervisor does not answer, whichever release started it."""

import json
import subprocess

import pytest

from gherkube.config.model import ClusterSettings
from gherkube.providers.local import LocalCluster, cluster, rpc


@pytest.mark.parametrize(
    ("module", "key", "is_same_directory"),
    [
        ("gherkube.providers.local.supervisor", "directory", True),
        ("gherkube.clusters.local.supervisor", "folder", True),  # release 0.1.0
        ("gherkube.providers.local.supervisor", "directory", False),
    ],
)
def test_only_this_clusters_supervisor_is_killed(
    tmp_path, monkeypatch, module, key, is_same_directory
):
    monkeypatch.setattr(cluster, "_REPLY_SECONDS", 0.01)
    options = json.dumps({key: str(tmp_path if is_same_directory else tmp_path / "other")})
    command = ["/bin/sh", "-c", "echo started; read -r _; exit 0", module, options]
    with (
        rpc.listen(tmp_path / "control.sock"),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as stand_in,
    ):
        stand_in.stdout.readline()
        (tmp_path / "supervisor.pid").write_text(str(stand_in.pid))
        LocalCluster(ClusterSettings(), tmp_path).stop()
    assert stand_in.returncode == (-9 if is_same_directory else 0)
