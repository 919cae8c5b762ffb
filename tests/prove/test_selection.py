"""Faults that cannot be tried."""

from types import SimpleNamespace

import pytest

from gherkube.config.model import Fault
from gherkube.lint.cases import LintResult
from gherkube.prove.selection import ConfiguredFault, scenarios_for

HARMLESS = {"env": {"GREETING": "!"}}


@pytest.mark.parametrize(
    ("fault", "arguments", "status", "says"),
    [
        (HARMLESS, ["--fault=typp"], 2, 'no fault "typp". Did you mean "typo"?'),
        (HARMLESS | {"caughtBy": ["W11"]}, [], 2, '@id:W11. Did you mean "W1"?'),
        ({"patch": [{"kind": "Rolle", "with": {}}]}, [], 2, 'Fault "demo/typo": `patch` names'),
        (HARMLESS | {"caughtBy": ["A1"]}, ["--fault=typo"], 5, "scenarios (A1) was selected"),
    ],
)
def test_no_cluster_starts_for_a_fault_that_cannot_be_tried(suite, fault, arguments, status, says):
    config = suite.with_faults("bad", {"typo": fault})
    ran = suite.command("prove", config, "features/can_fail.feature", *arguments)
    assert ran.status == status, ran.output
    assert says in ran.output
    assert "installing" not in ran.output


@pytest.mark.parametrize(("has_own_steps", "is_needed"), [(False, False), (True, True)])
def test_a_step_of_the_suites_own_may_install_the_faults_system(has_own_steps, is_needed):
    item = SimpleNamespace(linted=LintResult(systems=["other"], has_own_steps=has_own_steps))
    fault = ConfiguredFault("demo", "harmless", Fault.model_validate(HARMLESS))
    assert bool(scenarios_for([fault], [item])) == is_needed
