import os
import shutil
import tempfile
from pathlib import Path

import pytest
from kit import Suite

from gherkube.config.model import ClusterSettings


@pytest.fixture(scope="session")
def cluster():
    """A running local cluster that the tests of one worker share."""
    from gherkube.clusters.local import LocalCluster

    folder = Path(tempfile.mkdtemp(prefix="gherkube-test-"))
    started = LocalCluster(ClusterSettings(), folder)
    started.start(os.getpid())
    yield started
    started.stop()
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def suite(tmp_path):
    """An empty folder. Each run there starts a cluster of its own, unless it is kept."""
    from gherkube.clusters import lifecycle

    made = Suite(tmp_path / "suite")
    yield made
    lifecycle.remove(lifecycle.kept_folder(made.folder))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A suite with the system "demo" and a kept cluster, shared by a worker's tests.

    Add folders of features to it, but leave its config and operator alone.
    """
    made = Suite(tmp_path_factory.mktemp("demo") / "suite").with_demo()
    up = made.command("up")
    assert up.status == 0, up.output
    yield made
    made.command("down")
