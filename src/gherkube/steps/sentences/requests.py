"""What a system asked of the API server, from the audit log. A dry run never counts."""

from collections.abc import Sequence
from typing import Any

from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import AnyOf, Target
from gherkube.steps.definition import check, memory

_ABOUT = 'for[ (status=the status of)] (OBJECT|any KIND[ in namespace "namespace"])'
_SENT = f'system "system" sent (a|an|N)[ (refused=refused)] "verb" request[s] {_ABOUT}'
_PATCH = 'system "demo" sent a "patch" request for ConfigMap "web"'


@check(_SENT, requires="audit", assumes_no_fault=True, example=_PATCH)
def sent(
    scenario: Scenario,
    system: str,
    verb: str,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    n: int | None = None,
    status: str = "",
    refused: str = "",
) -> None:
    """Counts accepted requests, or else `refused` ones. A number is exact, and needs evidence."""
    sent_with_body(scenario, system, verb, None, target, kind, namespace, n, status, refused)


@check(
    f"{_SENT} matching:",
    requires="audit",
    assumes_no_fault=True,
    example=f'{_PATCH} matching:\n"""\nkind: ConfigMap\n"""',
)
def sent_with_body(
    scenario: Scenario,
    system: str,
    verb: str,
    document: Any,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    n: int | None = None,
    status: str = "",
    refused: str = "",
) -> None:
    """The body matches partial YAML. The audit log holds no bodies for Secrets."""
    about = target or AnyOf(kind, namespace)
    scenario.expect_request(
        system, verb, about, count=n, body=document, status=bool(status), refused=bool(refused)
    )


@check(
    f'system "system" sent no ("verb" request[s]|write[s]) {_ABOUT}',
    requires="audit",
    needs_evidence=True,
    assumes_no_fault=True,
    example='for 0.2 seconds, system "demo" sent no "delete" request for ConfigMap "web"',
)
def sent_none(
    scenario: Scenario,
    system: str,
    verb: str | None = None,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    status: str = "",
) -> None:
    """Not even a refused one. `writes` include those to the status."""
    scenario.expect_no_request(system, verb, target or AnyOf(kind, namespace), status=bool(status))


@check(
    'system "system" sent no writes[ at all][[,] except for LIST]',
    requires="audit",
    exclusive=True,
    needs_evidence=True,
    assumes_no_fault=True,
    example='for 0.2 seconds, system "demo" sent no writes except for "cm", "widgets", "events"',
)
def sent_no_writes(scenario: Scenario, system: str, items: Sequence[str] = ()) -> None:
    """Leases and access reviews aside; the exceptions are kinds."""
    scenario.expect_no_writes(system, except_for=items)


@check(
    'system "system" deleted OBJECT before OBJECT',
    requires="audit",
    assumes_no_fault=True,
    example='system "demo" deleted ConfigMap "first" before ConfigMap "second"',
)
def deleted_in_order(scenario: Scenario, system: str, target: Target, other: Target) -> None:
    """Compares the first accepted deletion of each."""
    scenario.expect_deletion_order(system, target, other)


@memory(
    'the requests of system "system" are counted from now',
    requires="audit",
    example='the requests of system "demo" are counted from now',
)
def count_from_now(scenario: Scenario, system: str) -> None:
    """Otherwise they are counted from the scenario's start."""
    scenario.count_requests_from_now(system)
