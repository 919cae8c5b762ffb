"""Tracks the reconciles and windows since the last action, and which of them count for a check."""

import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass

from gherkube.errors import Inconclusive

Owner = tuple[str, str]
"""A kind with its API group, and a uid."""


@dataclass(frozen=True)
class Subject:
    """What a check says that something did not happen to."""

    title: str = ""
    lineage: Collection[Owner] = ()
    """The object itself and its owners, direct or not."""
    systems: Collection[str] = ()
    """Those that would have done it; empty if that is not known."""
    since: int = 0
    """When it was remembered or marked, on the tracker's clock."""
    is_system_named: bool = False
    """Otherwise `systems` are those of its owners, and another system may act on it too."""
    cluster: str = ""
    reaching: Collection[str] = ()
    """The systems that can act on it: those on its cluster, or with that one's kubeconfig."""


@dataclass
class Evidence:
    """A verified reconcile, or a window that gave time for one."""

    moment: int
    what: str
    systems: Collection[str]
    """Those that reconciled, or ran during the window; empty if that is not known."""
    stopped: Collection[str] = ()
    """Those that did not run during the window."""
    reconciled: Collection[Owner] = ()
    repeat: Callable[[], object] | None = None
    """Provokes another reconcile, whose start shows the end of this one. None if it has ended."""
    cluster: str = ""
    """Where the reconcile was seen. A window passes on all clusters."""
    reaching: Collection[str] = ()
    """The systems that can act on that cluster."""

    def objection(self, subject: Subject) -> str | None:
        """Say why this is no evidence about a subject, if it is none."""
        is_elsewhere = self.cluster and subject.cluster and self.cluster != subject.cluster
        if is_elsewhere and not {*(self.systems or self.reaching)} & {*subject.reaching}:
            return (
                f'{self.what} on cluster "{self.cluster}", but by no system that runs on cluster '
                f'"{subject.cluster}" or was given its kubeconfig.'
            )
        own_kinds = {kind for kind, _ in subject.lineage}
        shared_kinds = {kind for kind, _ in {*subject.lineage} & {*self.reconciled}}
        if own_kinds & {kind for kind, _ in self.reconciled} - shared_kinds:
            return f"{self.what}, but {subject.title} belongs to another object of that kind."
        needed = set(subject.systems or subject.reaching) & {*self.systems, *self.stopped}
        needed = needed or set(subject.systems)
        if self.stopped and not (needed & {*self.systems} if needed else self.systems):
            stopped = sorted(needed & {*self.stopped} or self.stopped)[0]
            return f'System "{stopped}" was not running during the window.'
        return self.wrong_system(subject) if subject.is_system_named else None

    def wrong_system(self, subject: Subject) -> str | None:
        """Say so if it was not one of the subject's systems that reconciled."""
        if subject.systems and self.systems and not {*subject.systems} & {*self.systems}:
            return f'{self.what}, but not by system "{min(subject.systems)}".'
        return None


class EvidenceTracker:
    """Puts a scenario's actions, marks and evidence in order, on a logical clock."""

    def __init__(self) -> None:
        self._clock = itertools.count(1)
        self._found: list[Evidence] = []
        self._why_ignored = ""

    def now(self) -> int:
        return next(self._clock)

    def record_action(self) -> None:
        self._found, self._why_ignored = [], ""

    def record(self, evidence: Evidence) -> None:
        self._found.append(evidence)

    def ignore(self, why: str, evidence: Evidence | None = None) -> None:
        """Note why a reconcile does not count, for the message of `require`."""
        self._found = [each for each in self._found if each is not evidence]
        self._why_ignored = why

    def best_for(self, subject: Subject) -> Evidence | None:
        """Return what counts for a subject: for choice, what has ended with all systems running."""
        counting = [each for each in self._since(subject) if not each.objection(subject)]
        return min(
            reversed(counting),
            key=lambda e: (bool(e.wrong_system(subject)), bool(e.stopped), bool(e.repeat)),
            default=None,
        )

    def require(self, subject: Subject) -> Evidence:
        """Return the evidence about a subject, or raise Inconclusive."""
        if evidence := self.best_for(subject):
            return evidence
        objections = [each.objection(subject) for each in self._since(subject)]
        why = objections[-1] if objections else self._why_ignored
        cause = "No verdict: no reconcile was observed since the last action or remembering."
        advice = "or begin it with `for N seconds,`"
        if any(each.stopped for each in self._since(subject)):
            advice = "or put the window where the system runs"
        raise Inconclusive(
            f"{cause} {why}".strip()
            + f"\nPut `OBJECT is reconciled` or a repair before this step, {advice}.",
            lacks_evidence=True,
        )

    def _since(self, subject: Subject) -> list[Evidence]:
        return [each for each in self._found if each.moment > subject.since]
