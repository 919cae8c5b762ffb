"""Checks by dry run whether the API server admits objects. Admission caches lag, so it retries."""

from __future__ import annotations

from collections.abc import Sequence

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, title_of
from gherkube.scenario.base import ScenarioBase


class AdmissionChecks(ScenarioBase):
    """Admission."""

    def expect_rejected(
        self, objects: Sequence[Object], fragment: str, *, force: bool = True
    ) -> None:
        """Wait until a dry run of each object is rejected with a message that contains a text.

        Example:
            scenario.expect_rejected([manifest], "Invalid value")
        """
        require_text(fragment, "fragment")

        def problems_of(obj: Object) -> list[str]:
            error = self._dry_run(obj, force=force)
            if error is None:
                return [f"{title_of(obj)} is accepted"]
            if not contains_fragment(error.message, fragment):
                how = "meets a server error" if error.status >= 500 else "is rejected, but"
                return [f"{title_of(obj)} {how} with another message: {error.message}"]
            self.note(error.message)
            return []

        self._waits.poll(lambda: [problem for obj in objects for problem in problems_of(obj)])
        self._step.notes[:] = dict.fromkeys(self._step.notes)

    def expect_accepted(self, objects: Sequence[Object]) -> None:
        """Wait until a dry run of each object is accepted."""

        def find_problems() -> list[str]:
            errors = [(obj, self._dry_run(obj)) for obj in objects]
            return [f"{title_of(obj)} is rejected: {e.message}" for obj, e in errors if e]

        self._waits.poll(find_problems)

    def _dry_run(self, obj: Object, *, force: bool = True) -> ApiError | None:
        """Apply by dry run, and return the server's refusal, if any."""
        self._masker.learn(obj)
        ref, located = self._lookup.locate(obj)
        try:
            if ref.name:
                self._api.apply(ref, located, self._step.actor, force=force, dry_run=True)
            else:
                self._api.create(ref, located, self._step.actor, dry_run=True)
        except ApiError as error:
            return error
        return None
