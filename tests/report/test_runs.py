"""How much of the suite a run covered: filters, shards, repeats, interruptions, failed starts."""

import re
import signal
import subprocess

import pytest
from kit import Suite
from report.readers import FORMATS, junit_cases

from gherkube.report.record import load
from gherkube.report.verdict import Level, verdict_of

STEPS = """
import os, time
from pytest_bdd import then
from gherkube import progress

@then("all is well")
def all_is_well():
    progress.say("looking closely")
    if os.environ.get("HANG"):
        time.sleep(60)
"""
SIMULATED = """
Feature: B
  Scenario: Three
    When resources are applied:
      ```
      {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: none}]}}
      ```
    Then Pod "p" has condition "Ready" = "True"
"""


def git(suite, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=suite.directory, text=True)


@pytest.fixture(scope="module")
def git_suite(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("git") / "suite")
    suite.write("conftest.py", STEPS)
    scenarios = "@a\nScenario: One\nThen all is well\nScenario: Two\nThen all is well\n"
    suite.write("features/a.feature", f"Feature: A\n{scenarios}")
    suite.write("features/b.feature", SIMULATED)
    git(suite, "init", "--quiet")
    git(suite, "add", ".")
    git(suite, "commit", "--quiet", "--no-gpg-sign", "--message=Start")
    assert suite.command("up").status == 0
    yield suite
    suite.command("down")


def reasons(directory):
    return " ".join(reason.text for reason in verdict_of(load(directory)).reasons)


@pytest.mark.cluster
def test_shards_merge_into_the_whole_and_a_missing_one_is_named(git_suite, tmp_path):
    for number in (1, 2):
        ran = git_suite.command("run", f"--shard={number}/2", f"--report=shard-{number}")
        assert ran.status == 0, ran.output
        assert f"This is only shard {number}/2." in ran.output
        assert "Verdict: Passed in part." in ran.output

    merged = git_suite.command("report", "shard-1", "shard-2", "--out", tmp_path)
    record = load(tmp_path)
    assert merged.status == 0, merged.output
    assert record.counts() == {"passed": 3}
    assert verdict_of(record).level is Level.NO_SIGN_OFF
    assert (record.info.commit, record.info.dirty) == (
        git(git_suite, "rev-parse", "HEAD")[:-1],
        False,
    )
    assert record.environment.kubernetes.startswith("v1.")
    assert "p (none)" in (tmp_path / "report.html").read_text()

    merged = git_suite.command("report", "shard-1", "--out", tmp_path)
    assert merged.status == 1
    assert "Shard 2/2 is missing." in merged.output
    assert load(tmp_path).counts() == {"passed": 2, "not run": 1}
    assert junit_cases(tmp_path / "junit.xml")["The run as a whole"] == ["error"]

    data = git_suite.write("features/data.yaml", "changed: true")
    git_suite.command("run", "--shard=2/2", "--report=shard-2", "--collect-only")
    data.unlink()
    assert load(git_suite.directory / "shard-2").info.dirty
    merged = git_suite.command("report", "shard-1", "shard-2", "--out", tmp_path)
    assert merged.status == 2
    assert "different feature files" in merged.output
    assert not (tmp_path / "report.html").exists()


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("arguments", "filters"),
    [
        (["--tags", "@a", "-k", "One"], "--tags @a; -k One"),
        (["features/a.feature:3", "features/b.feature"], "features/a.feature:3"),
        (["features/a.feature::One", "features/b.feature"], "features/a.feature::One"),
        (["features/a.feature"], "1 of 2 feature files (features/a.feature)"),
        (["features/a.feature", "features/b.feature"], ""),
    ],
)
def test_each_way_of_selecting_is_recorded_as_a_filter(git_suite, arguments, filters):
    ran = git_suite.run(*arguments, "--collect-only")
    assert "; ".join(load(ran.report).scope.filters) == filters


@pytest.mark.cluster
def test_repeats_are_scenarios_of_their_own_and_progress_keeps_to_its_lines(git_suite):
    test = git_suite.write("test_plain.py", "def test_plain(): pass")
    ran = git_suite.run("features/a.feature", test, "--repeat=2", "-n2")
    test.unlink()
    assert ran.status == 0, ran.output
    assert {"One [1 of 2]", "Two [2 of 2]", "test_plain[2 of 2]"} < ran.scenarios.keys()
    assert "6 scenarios: 6 passed" in ran.output
    assert re.findall(".*looking.*", ran.output) == ["gherkube: looking closely"] * 4


def test_a_pass_after_a_dead_worker_is_a_flake_and_can_fail_the_run(suite):
    suite.write(
        "test_a.py",
        """
        import os

        def test_dies_once():
            if not os.path.exists("died"):
                os.mkdir("died")
                os._exit(1)
        """,
    )
    ran = suite.run("test_a.py", "-n1", "--reruns=1", "--fail-on-flaky")
    assert ran.status == 1, ran.output
    assert ran.scenarios["test_dies_once"]["status"] == "flaky"
    assert "--fail-on-flaky is set" in reasons(ran.report)


@pytest.mark.cluster
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_is_incomplete(git_suite, tmp_path, ending):
    (tmp_path / "report.html").write_text("Accepted")
    with git_suite.spawn("run", "--report", tmp_path, env={"HANG": "1"}) as child:
        assert "gherkube: looking closely\n" in child.stdout
        child.send_signal(ending)
        child.communicate()
    if ending == signal.SIGKILL:
        assert not (tmp_path / "report.html").exists()
        assert git_suite.command("report", tmp_path, "--out", tmp_path).status == 1
    assert reasons(tmp_path).startswith("The run was interrupted. 3 scenarios did not run.")
    assert "<h1>Incomplete</h1>" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("bad", ["--no-such-option", "--repeat=0"])
def test_a_run_that_never_begins_leaves_no_earlier_report(suite, run_in_process, bad):
    for name in [*FORMATS, "notes.txt"]:
        suite.write(f"out/{name}", "earlier")
    assert run_in_process(bad, "--report=out") == 2
    assert [file.name for file in (suite.directory / "out").iterdir()] == ["notes.txt"]


def test_a_failed_start_is_reported_and_not_rerun(suite):
    suite.write("gherkube.yaml", "cluster: {provider: existing, kubeconfig: missing}")
    suite.write("features/b.feature", SIMULATED)
    ran = suite.run("--reruns=2")
    assert ran.status == 3, ran.output
    assert ran.scenarios["Three"]["attempts"] == []
    assert junit_cases(ran.report / "junit.xml")["Three"] == ["error"]
    assert reasons(ran.report).startswith("The cluster or a system could not start.")
