"""Checks of whole objects."""

from typing import Any

from gherkube.checks import conditions
from gherkube.checks.cel import satisfies
from gherkube.checks.fields import field_present
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.rollout import pods_left_out, rolled_out
from gherkube.checks.segments import ABSENT
from gherkube.checks.staleness import CONDITIONS
from gherkube.documents.manifests import Manifest
from gherkube.kube.objects import is_terminating, title_of
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import check

_CONDITION = 'SUBJECT has condition "type" = "status"[ with reason "reason"]'
_MESSAGE = "[,] (and|with) message containing"
_AVAILABLE = 'Deployment "web" has condition "Available" = "True"'


@check("SUBJECT exists", example='ConfigMap "settings" exists')
def exists(scenario: Scenario, target: Target) -> None:
    for obj in scenario.expect(target, field_present(FieldPath(".metadata.uid"))):
        if is_terminating(obj):
            advice = "so it is not a new one. If that is meant, write `is terminating`."
            scenario.warn("terminating-counted", f"{title_of(obj)} has been deleted, {advice}")


@check("SUBJECT does not exist", example='ConfigMap "other" does not exist')
def does_not_exist(scenario: Scenario, target: Target) -> None:
    scenario.expect_absent(target)


@check("SUBJECT is terminating", example='ConfigMap "held" is terminating')
def terminating(scenario: Scenario, target: Target) -> None:
    alive = [Mismatch((), "it has no deletion timestamp")]
    seen = FieldPath(".metadata.deletionTimestamp").locate
    scenario.expect(
        target, lambda obj: [] if is_terminating(obj) else alive, seen=seen, terminating=True
    )


@check(
    f'{_CONDITION}[{_MESSAGE} "text"]',
    example=f'{_AVAILABLE} with reason "MinimumReplicasAvailable"',
)
def has_condition(
    scenario: Scenario,
    target: Target,
    type: str,
    status: str,
    reason: str | None = None,
    text: str | None = None,
) -> None:
    """A condition of an older generation does not count."""
    scenario.expect_condition(target, type, status, reason=reason, message=text)


@check(
    f"{_CONDITION}{_MESSAGE}:",
    example=f'{_AVAILABLE} and message containing:\n"""\nhas minimum\navailability\n"""',
)
def has_condition_with_long_message(
    scenario: Scenario,
    target: Target,
    type: str,
    status: str,
    docstring: str,
    reason: str | None = None,
) -> None:
    """Runs of white space count as one space."""
    has_condition(scenario, target, type, status, reason, docstring)


@check(
    'SUBJECT has no condition "type"', example='Deployment "web" has no condition "ReplicaFailure"'
)
def has_no_condition(scenario: Scenario, target: Target, type: str) -> None:
    seen = FieldPath(".status.conditions[*].type").locate
    scenario.expect(
        target,
        conditions.has_no_condition(type),
        seen=lambda obj: seen(obj) or [(CONDITIONS, ABSENT)],
    )


@check(
    "SUBJECT (how=matches|matches exactly|does not match):",
    example='ConfigMap "settings" matches:\n"""\ndata: {mode: fast}\n"""',
)
def matches(scenario: Scenario, target: Target, how: str, document: Any) -> None:
    """Partial YAML."""
    if how == "does not match":
        scenario.expect_no_match(target, document)
    else:
        scenario.expect_match(target, document, exactly=how == "matches exactly")


@check(
    "the cluster matches:",
    example='the cluster matches:\n"""\nkind: ConfigMap\nmetadata: {name: settings}\n'
    'data: {mode: fast}\n"""',
)
def cluster_matches(scenario: Scenario, partial_manifests: list[Manifest]) -> None:
    """Partial manifests. One without a name must match some object of its kind."""
    scenario.expect_manifests([manifest.obj for manifest in partial_manifests])


@check(
    'the cluster matches file "file"',
    reads_file="partial manifests",
    example='the cluster matches file "settings.yaml"',
)
def cluster_matches_file(scenario: Scenario, file: str) -> None:
    cluster_matches(scenario, scenario.read(file, partial=True))


@check(
    'SUBJECT satisfies "expression"', example='Deployment "web" satisfies "self.spec.replicas >= 1"'
)
def satisfies_cel(scenario: Scenario, target: Target, expression: str) -> None:
    """A CEL expression on `self`."""
    scenario.expect(target, satisfies(expression))


@check(
    'there (is|are) N KIND[ labelled "selector"][ in namespace "namespace"][ owned by OBJECT]',
    example='there is 1 ReplicaSet owned by Deployment "web"',
)
def count(
    scenario: Scenario,
    n: int,
    kind: str,
    selector: str | None = None,
    namespace: str | None = None,
    target: Target | None = None,
) -> None:
    """Terminating objects do not count. `owned by` means directly."""
    scenario.expect_count(n, kind, selector=selector, namespace=namespace, owner=target)


@check("SUBJECT finishes rolling out", example='Deployment "web" finishes rolling out')
def finishes_rolling_out(scenario: Scenario, target: Target) -> None:
    """By the rules of `kubectl rollout status`. After a scale-down, the extra pods must go too."""
    for obj in scenario.expect(target, rolled_out):
        if doubt := pods_left_out(obj):
            scenario.warn("pods-left-out", f"{title_of(obj)} {doubt}.")
