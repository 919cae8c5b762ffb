"""Simulated pods."""

from typing import cast

from gherkube.clusters.base import SIMULATED_PODS
from gherkube.scenario.actions.pods import How
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action


@action(
    "the pods of OBJECT (how=succeed|fail)",
    requires=SIMULATED_PODS,
    example='the pods of Job "migrate" succeed',
)
def end_pods(scenario: Scenario, target: Target, how: str) -> None:
    """Their containers exit with 0 or 1, and restart if `restartPolicy` says so.

    It waits for the object to have a pod. Its later pods do the same, until it is steered again.
    """
    scenario.steer_pods(target, cast(How, how))


@action(
    "the pods of OBJECT become (how=unready|ready)",
    requires=SIMULATED_PODS,
    example='the pods of Deployment "web" become unready',
)
def set_readiness(scenario: Scenario, target: Target, how: str) -> None:
    """They run, and fail or pass their readiness probes. Its later pods do the same."""
    scenario.steer_pods(target, cast(How, how))
