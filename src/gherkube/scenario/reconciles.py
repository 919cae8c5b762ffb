"""Tracks whether a reconcile has followed the scenario's last action."""

import itertools

from gherkube.errors import Inconclusive


class ReconcileTracker:
    """Puts a scenario's actions, marks and reconciles in order, on a logical clock."""

    def __init__(self) -> None:
        self._clock = itertools.count(1)
        self._last_action = self._last_reconcile = 0
        self._why_ignored = ""

    def now(self) -> int:
        return next(self._clock)

    def record_action(self) -> None:
        self._last_action, self._why_ignored = self.now(), ""

    def record_evidence(self) -> None:
        """Note a verified reconcile, or the end of a window in which there was time for one."""
        self._last_reconcile = self.now()

    def record_ignored(self, why: str) -> None:
        """Note why a reconcile does not count, for the message of `require_evidence`."""
        self._why_ignored = why

    def require_evidence(self, since: int = 0) -> None:
        """Raise Inconclusive unless a reconcile followed both the last action and `since`."""
        if self._last_reconcile <= max(self._last_action, since):
            cause = "No verdict: no reconcile was observed since the last action or remembering."
            raise Inconclusive(
                f"{cause} {self._why_ignored}".strip() + "\nPut `OBJECT is reconciled` "
                "or a repair before this step, or begin it with `for N seconds,`."
            )
