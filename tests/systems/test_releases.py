"""Upgrades, as a user's features drive them."""

import shutil
from pathlib import Path

import pytest
from kit import Suite

from gherkube.config.loading import load_config
from gherkube.report.merge import merge
from gherkube.report.record import load
from gherkube.systems.install.release import unknown_release

TWO_RELEASES = """
    Feature: Each scenario gets its release
      Scenario Outline: <name>
        Given system "demo" is <installed>
        And file "../features/widget.yaml" is applied
        Then Widget "web" has condition "Ready" = "True"
        And ConfigMap "started-<name>" in namespace "demo-system" exists
        And ConfigMap "started-<other>" in namespace "demo-system" does not exist
        And for 0.1 seconds, Deployment "first" in namespace "demo-system" does not exist
        Examples:
          | name    | other   | installed                |
          | present | 2       | installed                |
          | 2       | present | installed at release "2" |
"""


def released_suite(directory):
    suite = Suite(directory).with_demo()
    shutil.copytree(Path(__file__).with_name("releases"), directory, dirs_exist_ok=True)
    return suite


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    suite = released_suite(tmp_path_factory.mktemp("releases") / "suite")
    assert suite.command("up").status == 0
    yield suite
    suite.command("down")


@pytest.fixture(scope="module")
def failed(kept):
    return kept.run("features/fail.feature")


@pytest.mark.cluster
def test_upgrades_that_work_pass_and_the_report_names_each_release(kept):
    ran = kept.run("features/pass.feature", "--fail-on-warning")
    assert ran.status == 0, ran.output
    record = load(ran.report)
    systems = {system.release: system for system in record.environment.systems}
    assert list(systems) == [None, "1", "2", "stores-v2"]
    assert len({system.images["example.com/demo:dev"] for system in systems.values()}) == 4
    assert systems["1"].manifests_digest != systems[None].manifests_digest
    assert systems["1"].description == "The first release"
    for file in ("report.html", "summary.md", "junit.xml"):
        assert "demo at release stores-v2" in (ran.report / file).read_text()
    assert merge({ran.report: record}).environment.systems == record.environment.systems


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("wipes", '.metadata.labels.team: expected "blue", found nothing'),
        ("regenerates", 'Secret "web": .data.key: expected "<secret'),
        ("rolls", '.spec.template.metadata.annotations.release: expected nothing, found "rolls"'),
        ("only the old release reconciled", "No verdict: no reconcile was observed"),
        ("crashes", 'could not be upgraded to release "crashes": it keeps crashing'),
        ("selector", "field is immutable"),
        ("stored version", "status.storedVersions"),
        ("installed too late", "Install it before any other action"),
        ("no other release", "is at its present release already"),
        ("installed instead of upgraded", 'write `When system "demo" is upgraded`'),
    ],
)
def test_a_bad_upgrade_fails_its_scenario_and_no_other(failed, name, says):
    assert failed.status == 1, failed.output
    result = failed.scenarios[name]
    assert says in result["failure"]["message"]
    assert result["cleanup_failure"] is None


@pytest.mark.cluster
def test_the_change_that_rolled_a_workload_is_shown_despite_all_that_followed(failed):
    assert '+ .spec.template.metadata.annotations.release: "rolls"' in failed.output


@pytest.mark.cluster
def test_a_release_that_runs_the_same_code_is_warned_of(failed):
    warned = {n for n, r in failed.scenarios.items() if "same-release" in str(r["warnings"])}
    assert warned == {"installed instead of upgraded"}


@pytest.mark.cluster
def test_each_scenario_gets_its_release_after_a_killed_upgrade_and_among_workers(kept):
    killer = kept.write(
        "killed/test_killed.py",
        """
        import os, pytest
        from gherkube.systems.runtime import scaling

        @pytest.mark.exclusive
        def test_killed(scenario, monkeypatch):
            system = scenario.install("demo")
            monkeypatch.setattr(scaling, "start", lambda *_: os._exit(9))
            system.upgrade("1")
        """,
    )
    assert kept.run(killer).status == 9
    ran = kept.run_text(TWO_RELEASES, "-n2", "--repeat=2")
    assert ran.status == 0, ran.output
    assert "4 passed" in ran.output


def test_lint_knows_the_releases(tmp_path):
    suite = released_suite(tmp_path / "suite")
    (suite.directory / "only-in-1.yaml").unlink()
    suite.write(
        "features/pass.feature",
        """
        Feature: F
          Scenario: S
            Given system "demo" is installed at release "wipe"
            Then Widget "web" exists
        """,
    )
    ran = suite.command("lint")
    assert ran.status == 2
    assert 'pass.feature:3: error: System "demo" has no release "wipe". Did you mean' in ran.output
    assert "only-in-1.yaml" in ran.output


def test_a_release_name_that_yaml_shortens_is_explained(tmp_path):
    file = Suite(tmp_path).write(
        "gherkube.yaml",
        """
        systems:
          demo:
            install: [{manifests: a.yaml}]
            releases:
              1.10: {install: [{manifests: b.yaml}]}
        """,
    )
    assert '"1.10" in quotes' in str(
        unknown_release("demo", "1.10", load_config(file).systems["demo"])
    )
