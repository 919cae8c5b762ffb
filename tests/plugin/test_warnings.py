"""Warnings reach the terminal and every report, and an author can acknowledge them."""

import json
from xml.etree import ElementTree

import pytest
from forked import gherkube

from gherkube.documents.features import read_feature
from gherkube.errors import GherkubeWarning
from gherkube.plugin.main_process import _with_attempts
from gherkube.report.entries import Failure, ScenarioResult
from gherkube.report.record import load
from gherkube.report.warnings import warnings_of

STEPS = """
from gherkube import check

@check('a doubt "text" comes up')
def _(scenario, text):
    for _ in range(3):
        scenario.warn("in-doubt", text)
"""
FEATURE = r"""
Feature: Doubts
  Background:
    Given a doubt "shared" comes up

  Scenario: Open
    Given resources are applied:
      \"""
      {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2-hunter2}}
      \"""
    Then a doubt "<script>]]> hunter2-hunter2" comes up
    # acknowledge in-doubt: We <b>know</b>.
    And a doubt "accepted" comes up

  Scenario: Other
    Then Namespace "default" exists
""".replace("\\", "")
PYTHON = """
import pytest

def test_open(scenario):
    scenario.defer(lambda: scenario.warn("late", "at clean-up"))

@pytest.mark.acknowledge("in-doubt", reason="Marked.")
def test_marked(scenario):
    scenario.warn("in-doubt", "from Python")
"""
NO_CHECK = 'Feature: f\n  {}\n  Scenario: s\n    When Pod "a" is deleted\n'


@pytest.fixture(scope="module")
def ran(demo):
    for name, text in {"conftest.py": STEPS, "a.feature": FEATURE, "test_it.py": PYTHON}.items():
        demo.write(f"doubts/{name}", text)
    return demo.run("doubts", "-n", "2", "--fail-on-warning")


def test_each_is_kept_once_with_its_place_and_reason(ran):
    found = [(w.where, w.message[:8], w.reason) for w in warnings_of(load(ran.report))]
    assert found == [
        ("doubts/a.feature:3", "shared", ""),
        ("doubts/a.feature:10", "<script>", ""),
        ("doubts/test_it.py:3", "at clean", ""),
        ("doubts/a.feature:12", "accepted", "We <b>know</b>."),
        ("doubts/test_it.py:6", "from Pyt", "Marked."),
    ], ran.output


def test_the_terminal_says_how_to_acknowledge_one(ran):
    assert ran.status == 1
    assert ran.output.count("a.feature:3: warning: shared") == 1
    assert "`# acknowledge in-doubt: REASON`" in ran.output
    assert '@pytest.mark.acknowledge("late", "REASON")' in ran.output
    assert "4 scenarios: 4 passed; 3 warnings, 2 acknowledged warnings" in ran.output
    assert "hunter2" not in ran.output


@pytest.mark.parametrize(
    "name", ["results.jsonl", "report.html", "summary.md", "junit.xml", "cucumber.json"]
)
def test_every_report_has_them_masked_and_escaped(ran, name):
    text = (ran.report / name).read_text()
    assert "at clean-up" in text
    assert "Marked." in text
    assert "hunter2" not in text
    if name.endswith(".json"):
        assert json.loads(text)
    elif name.endswith(".xml"):
        assert "<script>]]>" in ElementTree.fromstring(text).findtext(".//system-err")
    elif name != "results.jsonl":
        assert "<script>" not in text
        assert "<b>know" not in text


@pytest.mark.parametrize(
    ("comment", "status", "says"),
    [
        ("# acknowledge alerts", 1, "write `# acknowledge no-check: REASON`"),
        ("# acknowledge other-code: Why not.", 1, "0 errors, 1 warning"),
        ("# acknowledge no-check: A smoke test.", 0, "0 errors, 1 acknowledged warning"),
        ("# acknowledge no-check:  ", 2, "a.feature:2: error: Give a reason"),
        ("# acknowledge no-check", 2, "a.feature:2: error: Give a reason"),
    ],
)
def test_only_its_code_and_a_reason_acknowledge_one(suite, comment, status, says):
    suite.write("features/a.feature", NO_CHECK.format(comment))
    ran = gherkube(suite, "lint", "--fail-on-warning")
    assert ran.status == status, ran.output
    assert says in ran.output


def test_a_comment_covers_what_it_stands_above(suite):
    text = """
        # acknowledge feature: r
        Feature: f
          Background:
            # acknowledge background: r
            Given a
          # acknowledge scenario: r
          @tag

          Scenario: s
            # acknowledge step: r
            When b
              ```
              # acknowledge doc-string: r
              ```
            Then c
          Scenario: t
            Then d
        """
    first, second = read_feature(suite.write("a.feature", text)).cases
    assert set(first.reasons_at(5)) == {"feature", "scenario", "background"}
    assert set(first.reasons_at(11)) == {"feature", "scenario", "step"}
    assert set(first.reasons_at(15)) == {"feature", "scenario"}
    assert set(second.reasons_at(17)) == {"feature"}


def test_a_rerun_keeps_the_warnings_of_a_failed_attempt():
    def attempt(status, *warnings):
        given = [GherkubeWarning(code, message) for code, message in warnings]
        return ScenarioResult("id", "n", "f", 1, status=status, warnings=given)

    failed = attempt("failed", ("a", "first"), ("b", "first"))
    failed.failure = Failure("CheckFailed", "no")
    result = _with_attempts(failed, attempt("passed", ("a", "second")))
    assert [(w.code, w.message) for w in result.warnings] == [("a", "second"), ("b", "first")]
