"""Shared steps on a cluster: what runs, and what a failure and `prove` say of them."""

import shutil
import subprocess
import sys

import pytest
from kit import TESTS, Ran

pytestmark = pytest.mark.cluster

PLAIN = """
from pytest_bdd import then

@then("the plain check returns False")
def plain():
    return False
"""


@pytest.fixture(scope="module")
def shared(demo):
    shutil.copytree(TESTS / "steps/shared", demo.directory, dirs_exist_ok=True)
    demo.write("calls/conftest.py", PLAIN)
    yield demo
    for name in ("steps", "calls"):
        shutil.rmtree(demo.directory / name)


@pytest.fixture(scope="module")
def ran(shared):
    """Under plain pytest, with xdist."""
    report = shared.directory.parent / "report-of-calls"
    arguments = ["calls/calls.feature", "-n1", f"--gherkube-report={report}"]
    command = [sys.executable, "-m", "pytest", *arguments]
    done = subprocess.run(command, cwd=shared.directory, capture_output=True, text=True)
    return Ran(done.returncode, done.stdout + done.stderr, report)


def test_each_scenario_ends_as_its_name_says(ran):
    words = {"passes": "passed", "fails": "failed", "skipped": "skipped"}
    statuses = {name: result["status"] for name, result in ran.scenarios.items()}
    assert statuses == {name: words[name.split(":")[0]] for name in statuses}, ran.output
    assert len(statuses) == 9
    assert ran.scenarios["fails: no evidence"]["failure"]["kind"] == "Inconclusive"
    assert (
        "returned False" in ran.scenarios["fails: a plain Then under Given"]["failure"]["message"]
    )


def test_a_failure_shows_each_line_that_led_to_it(ran):
    trace = [
        'calls/calls.feature:35: Then within 0.2 seconds, Widget "web" is rendered as "two"',
        '  steps/widgets.steps:19: And ConfigMap "web" says "two"',
        '    steps/widgets.steps:15: Then within 0.2 seconds, ConfigMap "web" key "text" is "two"',
    ]
    assert "\n".join(trace) in ran.output
    result = ran.scenarios["fails: nested"]
    step = result["steps"][result["failure"]["step"]]
    assert [(call["line"], call["inner_at"]) for call in step["calls"]] == [
        (35, "steps/widgets.steps:19"),
        (19, "steps/widgets.steps:15"),
    ]
    assert "steps/widgets.steps:15" in (ran.report / "report.html").read_text()


def test_an_argument_that_becomes_a_secret_is_masked(ran):
    assert 'Given a login with password "<secret: 3 bytes' in ran.output
    files = [file for file in ran.report.rglob("*") if file.is_file()]
    assert [file for file in files if '"pw1' in file.read_text().replace("&#34;", '"')] == []
    assert "pw1" not in ran.output


def test_prove_judges_each_inner_then(shared):
    proved = shared.command("prove", "calls/proved.feature", "--no-faults", "--strict")
    named = [line for line in proved.output.splitlines() if ": warning: " in line]
    assert (proved.status, len(named)) == (1, 1), proved.output
    assert 'proved.feature:6: warning: `Then Widget "second" exists`' in named[0]
    assert "steps/widgets.steps:11" in named[0]
