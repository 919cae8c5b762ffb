"""What a finished scenario leaves in memory, and that other plugins get it first."""

import json

import pytest

FEATURE = """
Feature: Two
  Scenario: First
    Then ConfigMap "a" does not exist
  Scenario: Second
    Then ConfigMap "b" does not exist
"""
PROBE = """
from pytest_bdd.reporting import scenario_reports_registry, test_report_context_registry

def pytest_terminal_summary(terminalreporter):
    reports = [report for group in terminalreporter.stats.values() for report in group]
    results = sum(hasattr(report, "gherkube") for report in reports)
    held = results + len(scenario_reports_registry) + len(test_report_context_registry)
    terminalreporter.line(f"{len(reports)} reports hold {held}")
"""


@pytest.mark.parametrize("arguments", [[], ["-n", "1"]], ids=["alone", "with a worker"])
def test_reports_drop_their_results(demo, tmp_path, arguments):
    (tmp_path / "probe.py").write_text(PROBE)
    ran = demo.run_text(FEATURE, "-p", "probe", *arguments, env={"PYTHONPATH": str(tmp_path)})
    assert "6 reports hold 0" in ran.output
    assert [result["status"] for result in ran.scenarios.values()] == ["passed", "passed"]


def test_the_reporters_of_pytest_bdd_still_see_the_steps(demo, tmp_path):
    file = tmp_path / "bdd.json"
    ran = demo.run_text(FEATURE, f"--cucumberjson={file}", "--gherkin-terminal-reporter", "-vv")
    assert 'Then ConfigMap "b" does not exist' in ran.output
    (feature,) = json.loads(file.read_text())
    assert [len(element["steps"]) for element in feature["elements"]] == [1, 1]
