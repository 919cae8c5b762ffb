"""Reconciles and repairs."""

from typing import Any

from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import trial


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
