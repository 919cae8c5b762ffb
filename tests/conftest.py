import os
import shutil
import tempfile
from pathlib import Path

import pytest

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
