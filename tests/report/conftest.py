import pytest
from kit import TESTS

from gherkube.cli import main
from gherkube.report.record import load


@pytest.fixture
def stored():
    """A run of outcomes/widgets.feature, as release 0.1.0 recorded it."""
    return load(TESTS / "compatibility" / "0.1.0" / "report")


@pytest.fixture
def accepted(stored):
    """That record, cut down to what a clean run on kind would leave."""
    stored.scenarios = {k: r for k, r in stored.scenarios.items() if r.status == "passed"}
    stored.info.provider, stored.environment.has_real_pods, stored.end.exit_status = "kind", True, 0
    return stored


@pytest.fixture
def run_in_process(suite, monkeypatch):
    """`gherkube run` without a new Python, for a run that ends at its arguments."""
    monkeypatch.chdir(suite.directory)
    # It would send the progress lines of later tests to this test's captured output.
    monkeypatch.setattr("gherkube.progress.keep_terminal", lambda: None)
    return lambda *arguments: main(["run", *arguments])
