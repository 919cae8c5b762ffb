"""Checks by dry run whether the API server admits objects. Admission caches lag, so it retries."""

from __future__ import annotations

from collections.abc import Sequence

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.checks.rejections import (
    CONFLICT,
    FORBIDDEN,
    UNANSWERED,
    Breakdown,
    breakdown_of,
    is_denial,
    only_echoes,
)
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, title_of
from gherkube.kube.view import Query
from gherkube.scenario.base import ScenarioBase
from gherkube.systems.runtime.webhooks import never_called_for


class AdmissionChecks(ScenarioBase):
    """Admission."""

    def expect_rejected(
        self,
        objects: Sequence[Object],
        fragment: str,
        *,
        force: bool = True,
        or_unanswered: bool = False,
    ) -> None:
        """Wait until a dry run of each object is rejected with a message that contains a text.

        A breakdown, such as a webhook that is down or an unknown field, counts only if the text
        names it. The echo of the object's own name or value does not count. With `or_unanswered`,
        a webhook that fails closed counts whether it answers or not.

        Example:
            scenario.expect_rejected([manifest], "Invalid value")
        """
        require_text(fragment, "fragment")
        _require_objects(objects)
        asked_for = [*[CONFLICT] * (not force), *[UNANSWERED] * or_unanswered]

        def problems_of(obj: Object) -> list[str]:
            error = self._dry_run(obj, force=force)
            if error is None:
                unasked = self._unasked_webhook(obj)
                return [f"{title_of(obj)} is accepted" + (f", but {unasked}" if unasked else "")]
            if not contains_fragment(error.message, fragment):
                how = "meets a server error" if error.status >= 500 else "is rejected, but"
                return [f"{title_of(obj)} {how} with another message: {error.message}"]
            if problem := self._if_not_meant(obj, error, fragment, asked_for):
                return [f"{title_of(obj)} {problem}: {error.message}"]
            self.note(error.message)
            return []

        self._state.settling.poll(
            lambda: [problem for obj in objects for problem in problems_of(obj)]
        )
        self._step.notes[:] = dict.fromkeys(self._step.notes)

    def expect_accepted(self, objects: Sequence[Object]) -> None:
        """Wait until a dry run of each object is accepted."""
        _require_objects(objects)

        def find_problems() -> list[str]:
            errors = [(obj, self._dry_run(obj)) for obj in objects]
            return [f"{title_of(obj)} is rejected: {e.message}" for obj, e in errors if e]

        self._state.settling.poll(find_problems)
        for obj in objects:
            self.note(f"{title_of(obj)} was accepted in a dry run")
            if unasked := self._unasked_webhook(obj):
                doubt = f"{title_of(obj)} is accepted, but {unasked}."
                if self._state.systems.running_and_not()[0]:  # the step may be about another
                    self.warn("webhook-not-called", doubt)
                else:
                    raise Inconclusive(
                        f"No verdict: {doubt} Tag the scenario @requires:real-pods, or give the "
                        "image a `command` in gherkube.yaml."
                    )

    def _unasked_webhook(self, obj: Object) -> str | None:
        """Say which webhook would have judged an object, had its system not been simulated."""
        ref, located = self._lookup.locate(obj)
        for monitor in (m for m in self._state.systems if m.system.session.api is self._api):
            for name in never_called_for(
                self._api, ref, located, monitor.system.installation.objects
            ):
                return (
                    f'the webhook "{name}" was not called, since system "{monitor.name}" is only '
                    "simulated"
                )
        return None

    def _if_not_meant(
        self, obj: Object, error: ApiError, fragment: str, asked_for: list[Breakdown]
    ) -> str | None:
        """Say why an error whose message holds the fragment is not the refusal that was meant."""
        if breakdown := breakdown_of(error):
            user = self._step.actor.user or ""
            is_meant = (
                breakdown.is_asked_by(fragment)
                or breakdown in asked_for
                or (breakdown is FORBIDDEN and bool(user) and _overlap(user, fragment))
            )
            if not is_meant:
                return (
                    f"{breakdown.what}, which is no policy's refusal. To expect just that, quote "
                    f'the words that say so, such as "{breakdown.example}". The server said'
                )
            is_nowhere = error.status == 404 and error.message.startswith("namespaces ")
            if is_nowhere and "namespace" not in fragment.lower():
                doubt = f"No policy judged {title_of(obj)}, since its namespace does not exist."
                self.warn("missing-namespace", doubt)
            if breakdown in (CONFLICT, FORBIDDEN) and not only_echoes(
                error.message, fragment, obj["metadata"].get("name")
            ):
                return None
        if not only_echoes(error.message, fragment, obj):
            return None
        echo = f'"{fragment}" only repeats the object\'s own name or value. Quote the reason'
        identity = [obj["metadata"].get(key) for key in ("name", "namespace")]
        if not is_denial(error) or only_echoes(error.message, fragment, identity):
            return f"is rejected, but {echo}. The server said"
        # A policy that quotes a value may well have refused it for the reason that was meant.
        self.warn("echoed-fragment", f"{echo}.")
        return None

    def _dry_run(self, obj: Object, *, force: bool = True) -> ApiError | None:
        """Apply by dry run, and return the server's refusal, if any."""
        self._masker.learn(obj)
        ref, located = self._lookup.locate(obj)
        if bystanders := self._state.bystanders:  # the server would judge an update of it
            bystanders.require_free(Query.of(ref))
        try:
            if ref.name and "patch" in ref.kind.verbs:
                self._api.apply(ref, located, self._step.actor, force=force, dry_run=True)
            else:
                self._api.create(ref, located, self._step.actor, dry_run=True)
        except ApiError as error:
            return error
        return None


def _require_objects(objects: Sequence[Object]) -> None:
    if not objects:
        raise InputError("The list of objects is empty, so it would prove nothing.")


def _overlap(user: str, fragment: str) -> bool:
    """Whether a fragment names a user, in full or by the end of a ServiceAccount's user name."""
    return user in fragment or user.endswith(fragment.strip(' "'))
