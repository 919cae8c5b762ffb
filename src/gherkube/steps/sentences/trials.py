"""Reconciles, admission and scripts."""

from typing import Any

from gherkube.documents.manifests import Manifest
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import trial

_CONFIG_MAP = '\n"""\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}}}\n"""'


@trial("OBJECT is reconciled", example='Widget "web" is reconciled')
def reconcile(scenario: Scenario, target: Target) -> None:
    """By the recipe under `reconcile:` in its system's config."""
    scenario.reconcile(target)


@trial(
    'OBJECT is reconciled after setting "path" to VALUE',
    example='Deployment "web" is reconciled after setting ".spec.revisionHistoryLimit" to 5',
)
def reconcile_by_setting(scenario: Scenario, target: Target, path: str, value: Any) -> None:
    """The write must raise the generation, and the status must then show it as observed."""
    scenario.reconcile_by_setting(target, path, value)


@trial(
    'OBJECT field "path" is repaired after being set to VALUE',
    example='ConfigMap "web" field ".data.text" is repaired after being set to "wrong"',
)
def repair(scenario: Scenario, target: Target, path: str, value: Any) -> None:
    """Sets the field, and waits until its former value is back."""
    scenario.expect_repair(target, path, value)


@trial(
    'applying this is rejected with "fragment":',
    takes_window=True,
    example='applying this is rejected with "Invalid value":' + _CONFIG_MAP.format("Bad_Name"),
)
def rejected(scenario: Scenario, fragment: str, manifests: list[Manifest]) -> None:
    """Each object is tried by dry run until the time-out."""
    scenario.expect_rejected([manifest.obj for manifest in manifests], fragment)


@trial(
    "applying this is accepted:",
    takes_window=True,
    example="applying this is accepted:" + _CONFIG_MAP.format("good-name"),
)
def accepted(scenario: Scenario, manifests: list[Manifest]) -> None:
    """Each object is tried by dry run until the time-out."""
    scenario.expect_accepted([manifest.obj for manifest in manifests])


@trial("the script runs:", example='the script runs:\n"""\nkubectl get configmaps\n"""')
def run_script(scenario: Scenario, source: str) -> None:
    """`sh -e` in the feature's directory, with KUBECONFIG, the variables, and kubectl on PATH."""
    scenario.run_script(source, is_action=not scenario.context.is_then)


@trial('the script output contains "text"', example='the script output contains "settings"')
def script_output(scenario: Scenario, text: str) -> None:
    scenario.expect_script_output(text)
