import pytest
from providers.local.pods import PodRunner

from gherkube.config.model import ClusterSettings
from gherkube.providers.local import LocalCluster


@pytest.fixture
def runner(cluster, tmp_path):
    made = PodRunner(cluster, tmp_path)
    yield made
    made.clear()


@pytest.fixture
def without_sandbox(cluster, tmp_path):
    """Makes runners on the shared cluster whose bubblewrap fails, as on a locked-down machine."""
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no user namespaces' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)

    def make(**settings):
        handle = LocalCluster(ClusterSettings(binaries=tmp_path, **settings), cluster.directory)
        return PodRunner(handle, tmp_path)

    return make
