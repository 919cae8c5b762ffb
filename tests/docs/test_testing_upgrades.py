"""Runs the config and the feature that the page shows."""

import re
import shutil

import pytest
from kit import TESTS


@pytest.mark.cluster
@pytest.mark.usefixtures("sandbox")  # the page leaves out `withoutSandbox`
def test_the_example_passes(suite):
    page = (TESTS.parent / "docs/testing-upgrades.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    shutil.copytree(TESTS.parent / "examples/kopf-pages", suite.directory, dirs_exist_ok=True)
    suite.write("gherkube.yaml", blocks["yaml"])
    ran = suite.run(suite.write("features/page.feature", blocks["gherkin"]), "--fail-on-warning")
    assert ran.status == 0, ran.output
    assert "1 scenario: 1 passed" in ran.output
