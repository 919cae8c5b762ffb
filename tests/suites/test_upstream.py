"""Upstream's sentences, and the config for upstream's controller."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def with_olm(suite):
    ignore = shutil.ignore_patterns("__pycache__", "release")
    for name in ("fixtures", "manifests", "operators", "steps", "upstream"):
        shutil.copytree(ROOT / name, suite.directory / name, ignore=ignore)
    for name in ("conftest.py", "gherkube.yaml"):
        shutil.copy(ROOT / name, suite.directory)
    return suite


@pytest.mark.cluster
def test_each_check_fails_at_its_step_and_says_its_scenarios_name(suite):
    ran = with_olm(suite).run(Path(__file__).with_name("upstream_sentences.feature"))
    assert (ran.status, len(ran.scenarios)) == (1, 16), ran.output
    for name, scenario in ran.scenarios.items():
        statuses = [step["status"] for step in scenario["steps"]]
        assert statuses == ["passed"] * (len(statuses) - 1) + ["failed"], name
        assert name in scenario["failure"]["message"]
        assert not scenario["cleanup_failure"]


def test_features_outside_the_suite_see_its_steps_and_may_share_names(suite, tmp_path):
    suite.write("gherkube.yaml", "timeout: 5s")
    suite.write(
        "conftest.py",
        """
        from gherkube import check

        @check("all is well")
        def well(): ...
        """,
    )
    files = [tmp_path / "one.feature", tmp_path / "two.feature"]
    for file in files:
        file.write_text("Feature: F\n  @skip\n  Scenario: Same\n    Then all is well\n")
    ran = suite.run(*files)
    assert "2 scenarios: 2 skipped" in ran.output


def test_the_upstream_config_names_the_manifest_that_it_lacks(suite):
    ran = with_olm(suite).command("lint", "--config", "upstream/olm.yaml", "upstream")
    assert ran.status == 2
    assert "upstream/release/operator-controller-experimental.yaml" in ran.output
