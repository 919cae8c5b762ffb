"""Single faults between a system and the API server."""

from typing import TypedDict

from gherkube.clusters.base import API_PROXY
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import AnyOf, Target
from gherkube.steps.definition import action, check
from gherkube.steps.ordinals import read_ordinal


class _Needs(TypedDict):
    exclusive: bool
    requires: str


_FAULT = _Needs(exclusive=True, requires=API_PROXY)
_OBJECT = '(OBJECT|any KIND[ in namespace "namespace"])'
_ABOUT = f"[(status=the status of) ]{_OBJECT}"
_NTH = "{nth}"
_REQUEST = f'the {_NTH} "verb" request of system "system" for'
_EDIT = 'And Widget "web" field ".spec.text" is set to "two"'
_HELD = f'the watches of system "demo" for Widget are held\n{_EDIT}'
_RESTART = 'And system "demo" is restarted on the stale view'
_PATCH = 'the next "patch" request of system "demo" for ConfigMap "web"'


@action('system "system" is behind a proxy', **_FAULT, example='system "demo" is behind a proxy')
def intercept(scenario: Scenario, system: str) -> None:
    """Restarts it there, as the first fault would. Say it early if its memory matters."""
    scenario.intercept(system)


@action(
    f'system "system" will be killed after it (change=creates|updates|deletes) {_ABOUT}'
    f"[ for the {_NTH} time]",
    **_FAULT,
    example=f'system "demo" will be killed after it updates ConfigMap "web"\n{_EDIT}',
)
def kill_after(
    scenario: Scenario,
    system: str,
    change: str,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    status: str = "",
    nth: str = "next",
) -> None:
    """It dies before it has the reply, and restarts. A write that changes nothing is no change."""
    about = target or AnyOf(kind, namespace)
    scenario.kill_after(system, change, about, status=bool(status), nth=read_ordinal(nth))


@action(
    f"{_REQUEST} {_ABOUT} will fail with N",
    **_FAULT,
    example=f"{_PATCH} will fail with 500\n{_EDIT}",
)
def fail_request(
    scenario: Scenario,
    nth: str,
    verb: str,
    system: str,
    n: int | None,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    status: str = "",
) -> None:
    """The `next`, `2nd` or a later one gets 429, 500, 503 or 504, and does not land."""
    about = target or AnyOf(kind, namespace)
    scenario.fail_request(system, verb, about, n, status=bool(status), nth=read_ordinal(nth))


@action(
    f"the reply to {_REQUEST} {_ABOUT} will be lost",
    **_FAULT,
    example=f"the reply to {_PATCH} will be lost\n{_EDIT}",
)
def lose_reply(
    scenario: Scenario,
    nth: str,
    verb: str,
    system: str,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    status: str = "",
) -> None:
    """The write lands, and the connection is cut."""
    fail_request(scenario, nth, verb, system, None, target, kind, namespace, status)


@action(
    'the watches of system "system" for KIND are held',
    **_FAULT,
    example=_HELD,
)
def hold_watches(scenario: Scenario, system: str, kind: str) -> None:
    """It gets no more events about that kind."""
    scenario.hold_watches(system, kind)


@action(
    'the held watches of system "system" expire',
    **_FAULT,
    example='the held watches of system "demo" expire',
)
def expire_watches(scenario: Scenario, system: str) -> None:
    """They end with 410, so it lists again and sees only the latest version of each object."""
    scenario.expire_watches(system)


@action(
    'a stale view[ of KIND] is kept for system "system"',
    **_FAULT,
    example=f'a stale view of Widget is kept for system "demo"\n{_EDIT}\n{_RESTART}',
)
def keep_view(scenario: Scenario, system: str, kind: str | None = None) -> None:
    """The present state of that kind, or of all."""
    scenario.keep_stale_view(system, kind)


@action(
    f"a stale view[ of {{of_kind}}] will be kept from before {_REQUEST} {_OBJECT}",
    **_FAULT,
    example=f"a stale view will be kept from before {_PATCH}\n{_EDIT}\n{_RESTART}",
)
def keep_view_before(
    scenario: Scenario,
    nth: str,
    verb: str,
    system: str,
    target: Target | None = None,
    kind: str = "",
    namespace: str | None = None,
    of_kind: str | None = None,
) -> None:
    """The state that led to that request, of one kind or of all."""
    about = target or AnyOf(kind, namespace)
    scenario.keep_stale_view(system, of_kind, before=(verb, about), nth=read_ordinal(nth))


@action(
    'system "system" is restarted on the stale view',
    **_FAULT,
    example='system "demo" is restarted on the stale view',
)
def restart_stale(scenario: Scenario, system: str) -> None:
    """Its first lists get that view if they accept any version. Ends when it has caught up."""
    scenario.restart_on_stale_view(system)


@check(
    "OBJECT was (what=created|deleted) at most N time[s]",
    example='ConfigMap "web" was created at most 1 time',
)
def at_most(scenario: Scenario, target: Target, what: str, n: int) -> None:
    """Since the scenario began, in which it must have been created."""
    scenario.expect_at_most(target, n, what)


@check(
    'OBJECT key "key" has had at most N value[s]',
    example='Secret "login" key "user" has had at most 1 value',
)
def at_most_values(scenario: Scenario, target: Target, key: str, n: int) -> None:
    """Counts a Secret's different values since the scenario began, also across a deletion."""
    scenario.expect_at_most_values(target, key, n)
