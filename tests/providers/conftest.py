import json
import sys
import tempfile
from pathlib import Path

import pytest

from gherkube.config.model import ClusterSettings
from gherkube.providers.kind import KindCluster


class Machine:
    """A PATH that holds only stand-ins, so that no test reaches a real engine."""

    def __init__(self, home):
        self.home = home
        (home / "calls").touch()
        (home / "state.json").write_text('{"images": {}, "nodes": {}, "faults": {}}')

    def install(self, *names):
        source = Path(__file__).with_name("stand_in.py").read_text()
        for name in names:
            (self.home / name).write_text(f"#!{sys.executable} -S\n{source}")
            (self.home / name).chmod(0o755)

    @property
    def state(self):
        return json.loads((self.home / "state.json").read_text())

    def set(self, **changes):
        (self.home / "state.json").write_text(json.dumps(self.state | changes))

    @property
    def calls(self):
        """Pairs of a command line and its environment."""
        return [json.loads(line) for line in (self.home / "calls").read_text().splitlines()]

    def lines(self, *start):
        return [line for line, _ in self.calls if line[: len(start)] == list(start)]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    home = tmp_path / "machine"
    home.mkdir()
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("STAND_IN", str(home))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "users-kubeconfig"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("KIND_EXPERIMENTAL_PROVIDER", "GHERKUBE_KIND_IMAGE", "GHERKUBE_KIND_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    return Machine(home)


@pytest.fixture
def kind(cluster, machine, tmp_path):
    """Not yet started. The stand-in kind hands out the local cluster as the one it made."""
    machine.install("docker", "kind")
    machine.set(kubeconfig=str(cluster.kubeconfig), audit_log=str(cluster.audit_log))
    (tmp_path / "cluster").mkdir()
    handle = KindCluster(ClusterSettings(provider="kind"), tmp_path / "cluster")
    mode = cluster.audit_log.stat().st_mode
    yield handle
    handle.stop()
    cluster.audit_log.chmod(mode)  # a second start opens it up, through the stand-in's link
