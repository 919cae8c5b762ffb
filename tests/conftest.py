import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from kit import Suite
from report.browser import Browser, find_chromium

from gherkube.config.model import ClusterSettings


def pytest_configure():
    # A shell's `&` ignores Ctrl-C, and nohup SIGHUP. The runs that the tests interrupt would
    # inherit that, but they do not inherit a handler.
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"cluster", "demo"} & set(item.fixturenames):
            item.add_marker("cluster")


@pytest.fixture(scope="session")
def sandbox():
    """For a test of what only namespaces can do. Skips it where the machine denies them."""
    from gherkube.providers.local.host_command import find_sandbox

    bwrap, problem = find_sandbox(ClusterSettings())
    if not bwrap:
        pytest.skip(f"needs user, mount and network namespaces: {problem}")
    return bwrap


@pytest.fixture(scope="session")
def cluster():
    """A running local cluster that the tests of one worker share."""
    from gherkube.providers.local import LocalCluster

    directory = Path(tempfile.mkdtemp(prefix="gherkube-test-"))
    started = LocalCluster(ClusterSettings(), directory)
    started.start(os.getpid())
    yield started
    started.stop()
    shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture
def suite(tmp_path):
    """An empty directory. Each run there starts a cluster of its own, unless it is kept."""
    from gherkube.clusters import lifecycle

    made = Suite(tmp_path / "suite")
    yield made
    for directory in lifecycle.kept_directories(made.directory):
        lifecycle.remove(directory)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A suite with the system "demo" and a kept cluster, shared by a worker's tests.

    Add directories of features to it, but leave its config and operator alone.
    """
    made = Suite(tmp_path_factory.mktemp("demo") / "suite").with_demo()
    up = made.command("up")
    assert up.status == 0, up.output
    yield made
    made.command("down")


@pytest.fixture(scope="module")
def browser(tmp_path_factory, request):
    if os.geteuid() != 0:  # then Chromium keeps its own sandbox, which needs namespaces too
        request.getfixturevalue("sandbox")
    if not (program := find_chromium()):
        end = pytest.fail if os.environ.get("CI") in ("1", "true") else pytest.skip
        end("There is no chromium on PATH. Install it, or name it in GHERKUBE_CHROMIUM.")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture(autouse=True)
def _captured_progress(monkeypatch):
    """A run in this process keeps the terminal, which would hide later tests' progress."""
    monkeypatch.setattr("gherkube.progress._terminal", None)
