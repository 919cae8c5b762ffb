"""A suite to run `gherkube chaos` on."""

import pytest
from chaos.suites import make_suite


@pytest.fixture(scope="session")
def kept(tmp_path_factory):
    """The suite with the operator of keys.py, on a cluster that outlives each run."""
    suite = make_suite(tmp_path_factory.mktemp("chaos"))
    up = suite.command("up", "--kubeconfig=kubeconfig")
    assert up.status == 0, up.output
    yield suite
    suite.command("down")
