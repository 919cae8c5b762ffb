"""One run with every outcome, read back from every format."""

import functools
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml
from report.paper import assert_readable
from report.readers import Page, cucumber_scenarios, cucumber_status, junit_cases

from gherkube.report.directory import ReportDirectory
from gherkube.report.record import load

OUTCOMES = Path(__file__).with_name("outcomes")
EXPECTED = {  # the record, JUnit, Cucumber
    "The text is rendered": ("passed", [], "passed"),
    "An annotation is kept": ("failed", ["failure", "rerunFailure"], "failed"),
    "A paused Widget is left alone": ("skipped", ["skipped", "system-err"], "skipped"),
    "The status repeats the text": ("known defect", ["skipped"], "pending"),
    "It answers at once": ("flaky", ["flakyFailure"], "passed"),
    "Nothing is left behind": ("failed", ["error"], "failed"),
}


def run_outcomes(demo, workers):
    directory = Path(tempfile.mkdtemp(prefix="outcomes-", dir=demo.directory))
    shutil.copy(OUTCOMES / "widgets.feature", directory)
    shutil.copy(OUTCOMES / "steps.py", directory / "conftest.py")
    config = yaml.safe_load((demo.directory / "gherkube.yaml").read_text())
    config["systems"]["demo"]["knownDefects"] = [{"id": "W4", "says": ".status.text"}]
    demo.write("with-defect.yaml", yaml.safe_dump(config))
    own_junit = directory.with_suffix(".xml")
    ran = demo.run(
        directory,
        "--config=with-defect.yaml",
        "--reruns=1",
        "-n",
        workers,
        f"--junitxml={own_junit}",
    )
    return ran, own_junit


@pytest.fixture(scope="module")
def outcomes(demo):
    return functools.cache(functools.partial(run_outcomes, demo))


def test_a_failing_run_is_readable(outcomes, browser, tmp_path):
    record = load(outcomes("0")[0].report)
    record.scope.left_out, record.scope.descriptions = [], []  # of other tests' features
    ReportDirectory(tmp_path).publish(record)
    assert_readable(browser, tmp_path)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_each_outcome_shows_as_such_in_every_format(demo, outcomes, workers):
    ran, own_junit = outcomes(workers)
    assert ran.status == 1, ran.output
    junit = junit_cases(ran.report / "junit.xml")
    cucumber = cucumber_scenarios(ran.report / "cucumber.json")
    found = {
        name: (result["status"], junit[name], cucumber_status(cucumber[name]))
        for name, result in ran.scenarios.items()
    }
    assert found == EXPECTED, ran.output
    assert junit.keys() == cucumber.keys() == EXPECTED.keys()
    assert {"name": "@flaky"} in cucumber["It answers at once"]["tags"]  # as cucumber-jvm has it
    html = Page((ran.report / "report.html").read_text())
    markdown = Page.of_markdown(ran.report / "summary.md")
    for name, (status, _, _) in EXPECTED.items():
        assert (name, status) in html.neighbours()
        assert ((status, name) in markdown.neighbours()) == (status != "passed")
    tally = "scenarios: 1 passed, 2 failed, 1 skipped, 1 known defect, 1 flaky"
    assert any(tally in text for text in markdown.texts)  # other tests' features did not run
    assert f"6 {tally}; 1 warning" in ran.output.splitlines()  # of the scenario that is skipped
    assert re.search(r"^flaky: .*It answers at once: .*no answer yet", ran.output, re.M)
    assert "\x1b" not in ran.output
    assert junit_cases(own_junit)["An annotation is kept"] == ["failure"]

    # Neither the known defect nor the failed clean-up was tried twice.
    attempts = sorted((ran.report / "evidence").iterdir())
    assert [each.name for each in attempts] == [
        "001-an-annotation-is-kept-attempt-1",
        "001-an-annotation-is-kept-attempt-2",
        "002-nothing-is-left-behind",
        "003-the-status-repeats-the-text",
        "004-it-answers-at-once-attempt-1",
    ]
    assert "no answer yet" in (attempts[4] / "failure.txt").read_text()
    timeline = (attempts[0] / "timeline.txt").read_text()
    assert {"step", "change", "event", "log"} <= set(re.findall(r" s  (\w+) ", timeline))
    assert len(set(re.findall(r"gherkube-\w{8}\b", timeline))) == 1  # no other scenario's lines
    left = list(yaml.safe_load_all((attempts[2] / "objects.yaml").read_text()))
    assert ["example.com/nobody"] in [obj["metadata"].get("finalizers") for obj in left]

    if workers == "0":
        command = shlex.split(ran.scenarios["The status repeats the text"]["rerun"])
        again = demo.run(*command[2:])
        assert [result["status"] for result in again.scenarios.values()] == ["known defect"]
