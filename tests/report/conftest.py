import os

import pytest
from kit import TESTS
from report.browser import Browser, find_chromium

from gherkube.report.record import load


@pytest.fixture
def stored():
    """A run of outcomes/widgets.feature, as format 1 recorded it. Never write that file anew."""
    return load(TESTS / "compatibility" / "0.1.0" / "report")


@pytest.fixture
def accepted(stored):
    """That record, cut down to what a clean run on kind would leave."""
    stored.scenarios = {k: r for k, r in stored.scenarios.items() if r.status == "passed"}
    stored.info.provider, stored.setting.has_real_pods, stored.end.exit_status = "kind", True, 0
    return stored


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := find_chromium()):
        end = pytest.fail if os.environ.get("CI") in ("1", "true") else pytest.skip
        end("There is no chromium on PATH. Install it, or name it in GHERKUBE_CHROMIUM.")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()
