"""Access reviews, permissions taken away, and what a system's manifests hold."""

from gherkube.documents.manifests import Manifest
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action, check

_MAY = '(may=can|cannot) "verb" "resource"[ (in[ namespace] "place"|(wide=cluster-wide))]'
_SHIPPED = 'the ["form" ]manifests of system "system"'


@check(
    f'ServiceAccount "name"[ in namespace "namespace"] {_MAY}',
    example='ServiceAccount "default" cannot "get" "secrets"',
)
def account_can(
    scenario: Scenario,
    name: str,
    may: str,
    verb: str,
    resource: str,
    namespace: str | None = None,
    place: str | None = None,
    wide: str = "",
) -> None:
    """By access review; by default in this namespace. A subresource follows a slash."""
    account = Target("ServiceAccount", name, namespace)
    scenario.expect_access(
        account, verb, resource, allowed=may == "can", namespace=place, cluster_wide=bool(wide)
    )


@check(
    f'system "system" {_MAY}',
    example='system "demo" can "watch" "widgets.demo.example.com" cluster-wide',
)
def system_can(
    scenario: Scenario,
    system: str,
    may: str,
    verb: str,
    resource: str,
    place: str | None = None,
    wide: str = "",
) -> None:
    """Holds for each account that its pods run under."""
    handle = scenario.system(system)
    scenario.expect_access(
        handle, verb, resource, allowed=may == "can", namespace=place, cluster_wide=bool(wide)
    )


@action(
    'system "system" loses permission to "verb" "resource"',
    exclusive=True,
    example='system "demo" loses permission to "delete" "configmaps"',
)
def lose_permission(scenario: Scenario, system: str, verb: str, resource: str) -> None:
    """Until the scenario ends. An open watch outlives its permission, so restart the system.

    To keep a kind out of its cache, take both "list" and "watch": a streaming list is a watch.
    """
    with scenario.on_cluster_of(system):
        scenario.system(system).lose_permission(scenario.permission(verb, resource))


@action(
    'system "system" regains its permissions',
    exclusive=True,
    example='system "demo" regains its permissions',
)
def regain_permissions(scenario: Scenario, system: str) -> None:
    scenario.system(system).regain_permissions()


@check(
    f'{_SHIPPED} (does=grant|do not grant) "verb" "resource"[ (wide=cluster-wide)]',
    example='the manifests of system "demo" grant "watch" "configmaps" cluster-wide',
)
def manifests_grant(
    scenario: Scenario,
    system: str,
    does: str,
    verb: str,
    resource: str,
    form: str | None = None,
    wide: str = "",
) -> None:
    """To its own accounts, anywhere. "form" names a chart or bundle under the system's `forms:`."""
    shipped = scenario.shipped(system, form)
    shipped.expect_grant(verb, resource, granted=does == "grant", cluster_wide=bool(wide))


@check(f"{_SHIPPED} hold no KIND", example='the manifests of system "demo" hold no Secret')
def manifests_hold_no(scenario: Scenario, system: str, kind: str, form: str | None = None) -> None:
    scenario.shipped(system, form).expect_none(kind)


@check(
    f"{_SHIPPED} match:",
    example='the manifests of system "demo" match:\n"""\nkind: Deployment\n'
    'spec: {template: {spec: {serviceAccountName: demo}}}\n"""',
)
def manifests_match(
    scenario: Scenario, system: str, partial_manifests: list[Manifest], form: str | None = None
) -> None:
    """Partial manifests. One without a name must match some object of its kind."""
    scenario.shipped(system, form).expect_manifests([m.obj for m in partial_manifests])
