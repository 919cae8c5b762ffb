"""Real kind. Run with `make test-kind-offline`; the tests share a cluster."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gherkube.clusters.lifecycle import cluster_in, kept_directory
from gherkube.providers.kind.nodes import Nodes


class Suite:
    """A copy of `suite`, run by a user whose KUBECONFIG names some other cluster."""

    def __init__(self, directory, bystander):
        self.directory = shutil.copytree(Path(__file__).with_name("suite"), directory / "suite")
        self.kubeconfig = directory / "users-kubeconfig"
        server = f"https://127.0.0.1:{bystander.getsockname()[1]}"
        config = {
            "current-context": "other",
            "clusters": [{"name": "other", "cluster": {"server": server}}],
            "contexts": [{"name": "other", "context": {"cluster": "other"}}],
        }
        self.kubeconfig.write_text(json.dumps(config))

    def gherkube(self, *arguments, status=0):
        done = subprocess.run(
            [Path(sys.executable).with_name("gherkube"), *arguments],
            cwd=self.directory,
            env={**os.environ, "KUBECONFIG": str(self.kubeconfig)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    @property
    def cluster(self):
        return cluster_in(kept_directory(self.directory))

    @property
    def nodes(self):
        return Nodes.recorded_in(kept_directory(self.directory))


@pytest.fixture(scope="session")
def bystander():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.fixture(scope="session")
def shared_suite(tmp_path_factory, bystander):
    if not os.environ.get("GHERKUBE_KIND_IMAGE"):
        pytest.skip("needs the rig: make test-kind-offline")
    suite = Suite(tmp_path_factory.mktemp("kind"), bystander)
    yield suite
    suite.gherkube("down")


@pytest.fixture
def suite(shared_suite, bystander):
    """With its cluster up. No test may contact the user's cluster or change their kubeconfig."""
    before = shared_suite.kubeconfig.read_bytes()
    if shared_suite.nodes is None:
        shared_suite.gherkube("up")
    yield shared_suite
    assert shared_suite.kubeconfig.read_bytes() == before
    with pytest.raises(BlockingIOError):
        bystander.accept()
