"""Asks for evidence on behalf of the checks that say that something did not happen."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from functools import cached_property

from gherkube.errors import CheckFailed
from gherkube.kube.objects import Object, title_of, uid_of
from gherkube.scenario.base import ScenarioBase
from gherkube.scenario.evidence import Evidence, Subject
from gherkube.scenario.system_monitor import refuse_simulated


class EvidenceChecks(ScenarioBase):
    """Evidence, for checks of your own."""

    def require_evidence(self, since: int = 0, *, about: Object | None = None) -> None:
        """Raise Inconclusive unless a finished reconcile or a window followed the last action.

        In a check of your own that says that something did not happen, call it before you look,
        with the object that the check is `about`. `since` is for gherkube's own checks.
        """
        with self._with_evidence(self._subject(about, since=since)):
            pass

    def mark_reconciled(self) -> None:
        """Record that a step of your own has seen a reconcile end, which gives evidence."""
        cluster, reaching = self._state.run.cluster_name, self._state.systems.reaching()
        now = self._evidence.now()
        self._evidence.record(Evidence(now, "A reconcile", (), cluster=cluster, reaching=reaching))
        self._last_action.settle()

    @cached_property
    def _second_reconciles(self) -> list[tuple[float, float]]:
        """When each reconcile that a check provoked began and ended."""
        return []

    def _subject(self, obj: Object | None, *, since: int = 0, system: str | None = None) -> Subject:
        """Describe an object, or else a system, whose check needs evidence."""
        named = [system] if system else []
        cluster = self._monitor(system).cluster if system else self._state.run.cluster_name
        reaching = named or self._state.systems.reaching()
        if obj is None:
            return Subject("", (), named, since, bool(named), cluster, reaching)
        owners = list(self._lookup.owners(obj))
        lineage = [(self._api.discovery.of_object(obj), uid_of(obj)), *owners]
        systems = [name for kind, _ in owners for name in self._state.systems.reconciling(kind)]
        uids = [(kind.resource, uid) for kind, uid in lineage]
        return Subject(title_of(obj), uids, named or systems, since, bool(named), cluster, reaching)

    @contextlib.contextmanager
    def _with_evidence(self, subject: Subject) -> Iterator[None]:
        """Let a reconcile end before a `with` block looks, and demand evidence after it has.

        In that order, since a contradiction says more than a lack of evidence.
        """
        self._state.steps.mark_guard()
        if self._step.window is None:
            self._finish_reconcile(subject)
        yield
        systems = self._state.systems
        if not any(monitor.system.is_stopped for monitor in systems):
            refuse_simulated([pod for monitor in systems for pod in monitor.pods.live])
        evidence = self._evidence.require(subject)
        if self._step.window is None:  # else the step says so itself
            self._step.evidence.append(evidence.what)
        if evidence.stopped and not subject.systems:
            self.warn(
                "system-not-running",
                f'System "{min(evidence.stopped)}" was not running during the window, so this says '
                "nothing about it.",
            )
        if not evidence.reconciled:
            self._warn_if_hindered(subject)
        # Without a recipe the owner's system only stands by, as a dependency does.
        doubt = evidence.wrong_system(subject)
        if doubt and any(
            self._state.run.system(name).settings.reconcile for name in subject.systems
        ):
            self.warn("other-system", f"{doubt} That one reconciles {subject.title} or its owner.")

    def _warn_if_hindered(self, subject: Subject) -> None:
        """Warn of a window in which the scenario itself kept a system from the subject."""
        kinds = [kind for kind, _ in subject.lineage]
        causes = [
            (name, f"Its watches of {resource} were held")
            for name, resource in self._first_state.proxies.held_watches()
            if resource in kinds or not kinds
        ]
        causes += [
            (monitor.name, f"It had no permission to {lost}")
            for monitor in self._state.systems
            for lost in monitor.system.lost_permissions
            if kinds[:1] == [f"{lost.resource}.{lost.group}".rstrip(".")]
        ]
        for name, cause in causes:
            if name in (subject.systems or subject.reaching):
                doubt = f'This may hold only because system "{name}" could not act.'
                self.warn("system-hindered", f"{doubt} {cause}.")

    def _finish_reconcile(self, subject: Subject) -> None:
        evidence = self._evidence.best_for(subject)
        if evidence is None or evidence.repeat is None:
            return
        repeat, evidence.repeat = evidence.repeat, None
        began, earlier_notes = time.time(), list(self._step.notes)
        try:
            repeat()
            self._second_reconciles.append((began, time.time()))
            self._step.notes[:] = earlier_notes  # they would stand before what the check saw
        except CheckFailed as error:
            cause = " ".join(error.message.split())
            why = f"{evidence.what}, but nothing shows that this has ended: a second one failed."
            self._evidence.ignore(f"{why} {cause}", evidence)
