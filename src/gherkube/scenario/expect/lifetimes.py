"""Checks of an object's whole history in a scenario, which shows damage that has healed."""

from __future__ import annotations

from collections.abc import Callable

from gherkube.checks.lifetimes import Lifetime
from gherkube.errors import InputError
from gherkube.kube.api import Listing
from gherkube.kube.view import Query
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.target import Target


class LifetimeChecks(StateChecks):
    """How often an object has come and gone. These fail for one that was never created."""

    def expect_at_most(self, target: Target, count: int, what: str) -> None:
        """Check how often an object has been `created` or `deleted` since the scenario began."""
        if what not in ("created", "deleted"):
            raise InputError(f'An object is "created" or "deleted", not "{what}".')
        self._expect_count(target, count, f"times {what}", lambda life: getattr(life, what))

    def expect_at_most_values(self, secret: Target, key: str, count: int) -> None:
        """Check how many different values a Secret's key has had since the scenario began."""
        what = f'values of key "{key}"'
        if not self._expect_count(secret, count, what, lambda life: len(life.values.get(key, ()))):
            self._waits.fail("Nothing was counted:", [f'{self.ref(secret)} never had key "{key}"'])

    def _expect_count(
        self, target: Target, most: int, what: str, count: Callable[[Lifetime], int]
    ) -> int:
        ref, journal = self.ref(target), self._session.journal
        self._lookup.warn_of_others(target, ref.name)
        query = Query.of(ref)
        view = self._lookup.view(query, Listing([], journal.start))

        def lifetime() -> Lifetime:
            entries = view.feed.after(journal.start)
            return Lifetime.of((e.type, e.obj) for e in entries if query.matches(e.obj))

        def problems() -> list[str]:
            found = count(lifetime())
            return [f"{ref}: {what}: expected at most {most}, found {found}"] * (found > most)

        self._waits.await_recovery()
        self._waits.throughout([view], problems)
        if not (life := lifetime()).created:
            self._waits.fail("Nothing was counted:", [f"{ref} was not created in this scenario"])
        self.note(f"{ref}: {what}: {count(life)}")
        return count(life)
