import contextlib
import secrets

import pytest
from kit import TESTS

from gherkube import Location, Scenario
from gherkube.clusters import lifecycle
from gherkube.config.loading import load_config
from gherkube.files import RunFiles
from gherkube.run.run import Run
from gherkube.scenario.state import open_scenario


@pytest.fixture(scope="module")
def run(demo, tmp_path_factory):
    """A run in this process, on the demo suite's cluster."""
    cluster = lifecycle.cluster_in(lifecycle.kept_directory(demo.directory))
    config = load_config(demo.directory / "gherkube.yaml")
    files = RunFiles(tmp_path_factory.mktemp("run"))
    with contextlib.closing(Run(secrets.token_hex(4), config, cluster, files, None)) as made:
        yield made


@pytest.fixture
def scenario(run):
    """An exclusive scenario that reads its files from tests/verdicts."""
    with open_scenario(run, Location(TESTS / "verdicts" / "test.py"), exclusive=True) as state:
        yield Scenario(state)
