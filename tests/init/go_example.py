"""`gherkube init` on the Go example. It needs Go, so its name keeps it from `make test`."""

import shutil

import pytest
from kit import TESTS

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]  # as long as a cold build may take


def test_init_writes_a_suite_that_passes_and_can_fail(suite):
    ignore = shutil.ignore_patterns("features", "gherkube.yaml", "bin")
    example = TESTS.parent / "examples/go-workers"
    shutil.copytree(example, suite.directory, dirs_exist_ok=True, ignore=ignore)

    ran = suite.command("init")
    assert ran.status == 0, ran.output
    feature = (suite.directory / "features/first.feature").read_text()
    assert 'there is 1 Deployment owned by Worker "mailer"' in feature, ran.output
    assert "lease: workers.example.com" in (suite.directory / "gherkube.yaml").read_text()

    ran = suite.run()
    assert ran.status == 0, ran.output
    ran = suite.command("prove", "--strict")
    assert ran.status == 0, ran.output
    assert "1 scenario: 1 can fail" in ran.output
