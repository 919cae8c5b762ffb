"""Scripts."""

from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import trial


@trial("the script runs:", example='the script runs:\n"""\nkubectl get configmaps\n"""')
def run_script(scenario: Scenario, source: str) -> None:
    """Its `#!` line or `sh -e`, in the feature's directory, with KUBECONFIG, variables, kubectl."""
    scenario.run_script(source, is_action=not scenario.is_then)


@trial('the script output contains "text"', example='the script output contains "settings"')
def script_output(scenario: Scenario, text: str) -> None:
    scenario.expect_script_output(text)
