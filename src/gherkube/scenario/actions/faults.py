"""Single faults between a system and the API server."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gherkube.errors import InputError
from gherkube.proxy.faults import (
    RETRYABLE,
    FailedWrite,
    HeldWatches,
    Kill,
    NeverFired,
    StaleView,
    Trigger,
)
from gherkube.proxy.requests import WRITE_VERBS, ApiRequest
from gherkube.scenario.base import ScenarioBase, on_systems_cluster
from gherkube.scenario.target import AnyOf, Target

if TYPE_CHECKING:
    from gherkube.proxy.proxied_system import ProxiedSystem

RECOVERY_SECONDS = 10.0
_CHANGES = ("creates", "updates", "deletes")


class FaultActions(ScenarioBase):
    """Faults. They need an exclusive scenario on the local cluster, which fails if none fires."""

    def intercept(self, system: str) -> None:
        """Restart a system behind the proxy. The other methods here do that if it is not there."""
        self._proxied(system)

    @on_systems_cluster
    def kill_after(
        self, system: str, change: str, about: Target | AnyOf, *, status: bool = False, nth: int = 1
    ) -> None:
        """Kill a system when it next `creates`, `updates` or `deletes` an object.

        The write lands, and the process dies before it has the reply. Its container restarts.
        """
        trigger, what = self._trigger(change, _CHANGES, about, status, nth)
        missing = f'system "{system}" made {_too_few(nth, "write")} by which it {change} {what}'
        self._proxied(system).injector.faults.append(Kill(trigger, missing=missing))

    @on_systems_cluster
    def fail_request(
        self,
        system: str,
        verb: str,
        about: Target | AnyOf,
        code: int | None,
        *,
        status: bool = False,
        nth: int = 1,
    ) -> None:
        """Answer a system's next write with 429, 500, 503 or 504, without passing it on.

        With None for the code, the write lands and its reply is lost.
        """
        if code is not None and code not in RETRYABLE:
            raise InputError(
                f"A request cannot be made to fail with {code}, since a client may rightly take "
                f"that for the truth about the object. Use {', '.join(map(str, RETRYABLE))}."
            )
        trigger, what = self._trigger(verb, WRITE_VERBS, about, status, nth)
        missing = f'system "{system}" sent {_too_few(nth, "request")} to {verb} {what}'
        self._proxied(system).injector.faults.append(FailedWrite(trigger, code, missing=missing))

    @on_systems_cluster
    def hold_watches(self, system: str, kind: str) -> None:
        """Give a system no more events about a kind, until `expire_watches`."""
        found = self._lookup.kind(kind)
        missing = f'no event about a {found.name} was on its way to system "{system}"'
        self._proxied(system).injector.faults.append(HeldWatches(found.resource, missing=missing))

    def expire_watches(self, system: str) -> None:
        """End a system's held watches with 410, and wait until it has listed the objects again."""
        proxied = self._proxied(system)
        held = [each for each in proxied.injector.armed(HeldWatches) if not each.is_over]
        if not held:
            raise InputError(f'No watch of system "{system}" is held. Hold those of a kind first.')
        self._last_action.record_start()
        for each in held:
            proxied.expire(each)

    @on_systems_cluster
    def keep_stale_view(
        self,
        system: str,
        kind: str | None = None,
        *,
        before: tuple[str, Target | AnyOf] | None = None,
        nth: int = 1,
    ) -> None:
        """Keep the state of one kind or of all, for `restart_on_stale_view`.

        That is the present state, or the one `before` the next request with a verb for an object.
        """
        injector = self._proxied(system).injector
        resource = self._lookup.kind(kind).resource if kind else None
        view = StaleView(resource, None, missing=f'system "{system}" was not restarted on the view')
        if before:
            view.trigger, what = self._trigger(before[0], WRITE_VERBS, before[1], False, nth)
            view.missing = (
                f'system "{system}" sent {_too_few(nth, "request")} to {before[0]} {what}'
            )
        else:
            view.revision = injector.present_revision()
        injector.faults.append(view)

    def restart_on_stale_view(self, system: str) -> None:
        """Kill a system, and give the next process the kept view where it accepts any version.

        Returns when it has acted on that view, and its watches have caught up.
        """
        proxied = self._proxied(system)
        views = [each for each in proxied.injector.armed(StaleView) if not each.fired_at]
        if not views:
            raise InputError(f'No stale view is kept for system "{system}". Keep one first.')
        view = views[-1]
        if view.revision:
            self._last_action.record_start()
            proxied.restart_on(view)
            view.missing = f'system "{system}" asked for the latest version in each list'
        if not view.fired_at:
            raise NeverFired(view)
        self.note(f"it listed {', '.join(sorted(view.served))} as they had been")
        if view.refused_watch_list:
            self.note("watch-list was turned off, since a client that uses it never starts stale")

    def await_idle(self) -> None:
        """Wait until the systems behind a proxy have got over their faults, and write no more.

        A feature does this by itself before each step that is not a check.
        """
        self._first_state.proxies.before_step(only_looks=False)

    def _proxied(self, system: str) -> ProxiedSystem:
        self._state.require_exclusive(f'cause a fault in system "{system}"')
        proxied = self._first_state.proxies.intercept(system)
        self._last_action.record_nothing()
        self._state.steps.extend_default_timeout(RECOVERY_SECONDS)
        return proxied

    def _trigger(
        self, what: str, allowed: tuple[str, ...], about: Target | AnyOf, status: bool, nth: int
    ) -> tuple[Trigger, str]:
        """Return a trigger, and its object in words."""
        if what not in allowed:
            raise InputError(f'A fault cannot wait for "{what}". Write {", ".join(allowed)}.')
        if nth < 1:
            raise InputError("Writes are counted from 1.")
        if isinstance(about, Target) and about.name is None:
            raise InputError(
                "A fault cannot select by label. Name the object, or write `any KIND`."
            )
        kind, name = self._lookup.kind(about.kind), getattr(about, "name", None)
        if ApiRequest("", kind.resource).is_bookkeeping:
            raise InputError(f"The proxy passes every write of a {kind.name} on untouched.")
        namespace = self._lookup.namespace_for(kind, about.namespace)
        words = f'{kind.name} "{name}"' if name else f"any {kind.name}"
        trigger = Trigger(what, kind.resource, namespace, name, status, nth)
        return trigger, f"the status of {words}" if status else words


def _too_few(nth: int, noun: str) -> str:
    return f"no {noun}" if nth == 1 else f"fewer than {nth} {noun}s"
