"""Tries by dry run whether the API server admits objects. Admission caches lag, so it retries."""

from __future__ import annotations

from collections.abc import Sequence

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, title_of
from gherkube.scenario.context import Context
from gherkube.scenario.waits import Waits
from gherkube.scenario.writer import Writer


class Admission:
    def __init__(self, context: Context, waits: Waits, writer: Writer) -> None:
        self._context = context
        self._waits = waits
        self._writer = writer

    def expect_rejected(
        self, objects: Sequence[Object], fragment: str, *, force: bool = True
    ) -> None:
        """Each object must be refused, with a message that holds the fragment."""
        require_text(fragment, "fragment")

        def problems_of(obj: Object) -> list[str]:
            error = self.try_applying(obj, force=force)
            if error is None:
                return [f"{title_of(obj)} is accepted"]
            if not contains_fragment(error.message, fragment):
                how = "meets a server error" if error.status >= 500 else "is rejected, but"
                return [f"{title_of(obj)} {how} with other words: {error.message}"]
            self._context.notes.append(error.message)
            return []

        self._waits.poll(lambda: [problem for obj in objects for problem in problems_of(obj)])
        self._context.notes[:] = dict.fromkeys(self._context.notes)

    def expect_accepted(self, objects: Sequence[Object]) -> None:
        def judge() -> list[str]:
            errors = [(obj, self.try_applying(obj)) for obj in objects]
            return [
                f"{title_of(obj)} is rejected: {error.message}" for obj, error in errors if error
            ]

        self._waits.poll(judge)

    def try_applying(self, obj: Object, *, force: bool = True) -> ApiError | None:
        """One dry run. Returns the server's refusal, if any."""
        context = self._context
        context.masker.learn(obj)
        ref, placed = self._writer.locate(obj)
        try:
            if ref.name:
                context.api.apply(ref, placed, context.actor, force=force, dry_run=True)
            else:
                context.api.create(ref, placed, context.actor, dry_run=True)
        except ApiError as error:
            return error
        return None
