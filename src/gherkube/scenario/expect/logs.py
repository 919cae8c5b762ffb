"""Checks of a system's log, and of a pod's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.clusters.base import is_simulated
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.objects import Object, is_terminating, title_of
from gherkube.scenario.expect.evidence import EvidenceChecks
from gherkube.scenario.expect.text import TextChecks
from gherkube.scenario.near_misses import NEAR_MISS, near_text
from gherkube.scenario.system_monitor import SystemMonitor, refuse_simulated
from gherkube.scenario.target import Target
from gherkube.systems.runtime.pods import container_logs

_GAP = "has a gap: lines went with a pod, an earlier run or a rotation before they were read."


class LogChecks(TextChecks, EvidenceChecks):
    """Logs."""

    def mark_log(self, system: str) -> None:
        """Make the present end of a system's log the starting point for `since_mark`."""
        self._logging_system(system).log.mark()
        self._log_marks[system] = self._evidence.now()

    def expect_log(self, system: str, text: str, *, since_mark: bool = False) -> None:
        """Wait for a text in what the system has logged since the scenario began.

        The scenario must be exclusive.
        """
        require_text(text, "text")
        monitor = self._logging_system(system, since_mark)
        log = ""

        def find_problems() -> list[str]:
            nonlocal log
            log = monitor.log.read(since_mark=since_mark)
            lacks = self._if_missing(f'the log of system "{system}"', log, text)
            if lacks and monitor.log.has_gap(since_mark=since_mark):
                return [*lacks, f"That log {_GAP}"]
            return lacks

        self._waits.poll(find_problems)
        self._note_line_with(log, text)

    def expect_not_in_log(
        self, system: str, text: str, *, except_for: Sequence[str] = (), since_mark: bool = False
    ) -> None:
        """Check that the system has not logged a text. Needs evidence.

        Lines that contain a text of `except_for` do not count. The scenario must be exclusive.
        """
        for fragment in (text, *except_for):
            require_text(fragment, "text")
        if any(contains_fragment(text, exception) for exception in except_for):
            raise InputError("The exception covers every line with the text, so none could fail.")
        monitor = self._logging_system(system, since_mark)
        what = f'the log of system "{system}"'
        counted: list[str] = []

        def find_problems() -> list[str]:
            monitor.pods.refresh()
            lines = monitor.log.read(since_mark=since_mark).splitlines()
            counted[:] = [x for x in lines if not any(contains_fragment(x, e) for e in except_for)]
            return self._if_present(what, "\n".join(counted), text)

        since = self._log_marks[system] if since_mark else 0
        with self._with_evidence(self._subject(None, since=since, system=system)):
            if problems := find_problems():
                self._waits.fail("The text was logged:", problems)
            if self._step.window is not None:
                self._waits.poll(find_problems)
            self._state.systems.raise_on_crash()
            if monitor.log.has_gap(since_mark=since_mark):
                raise Inconclusive(
                    f'No verdict: the log of system "{system}" {_GAP} Begin with '
                    f'`system "{system}" is restarted`, restart it only that way, or mark the log '
                    "after a pod has gone."
                )
        self.note(f"lines in {what}: {len(counted)}, and none with that text")
        if near := near_text("\n".join(counted), text, self._masker, what):
            self.warn(NEAR_MISS, near)

    def expect_pod_log(self, target: Target, text: str, *, container: str | None = None) -> None:
        """Wait for the text in the present or previous run of any container, or of one."""
        require_text(text, "text")
        if (kind := self._lookup.kind(target.kind)).resource != "pods":
            raise InputError(
                f'A {kind.name} has no log. Write `some Pod labelled "selector" log contains`.'
            )
        view = self._lookup.view(self._lookup.query(target))
        logs: dict[str, str] = {}

        def find_problems() -> list[str]:
            view.update()
            pods = [pod for pod in view.objects if target.name or not is_terminating(pod)]
            if not pods or (len(pods) > 1 and target.quantifier == "the only"):
                return [f"expected {target}, found {len(pods)} pods"]
            refuse_simulated(pods if target.quantifier == "some" else [*filter(is_simulated, pods)])
            logs.update({title_of(pod): self._log_of(pod, container) for pod in pods})
            lacks = [
                self._if_missing(f"the log of {t}", logs[t], text) for t in map(title_of, pods)
            ]
            if target.quantifier == "some" and not all(lacks):
                return []
            return [line for lines in lacks for line in lines]

        self._waits.poll(find_problems)
        self._note_line_with("\n".join(logs.values()), text)

    @cached_property
    def _log_marks(self) -> dict[str, int]:
        return {}

    def _logging_system(self, name: str, since_mark: bool = False) -> SystemMonitor:
        monitor = self._monitor(name)
        monitor.require_real_pods()
        self._state.require_exclusive(f'check the log of system "{name}"')
        if since_mark and name not in self._log_marks:
            raise InputError(f'There is no mark. Add `system "{name}" log is marked` earlier.')
        return monitor

    def _log_of(self, pod: Object, container: str | None) -> str:
        spec = pod["spec"]
        names = [c["name"] for c in [*spec.get("initContainers", []), *spec["containers"]]]
        if container is not None and container not in names:
            raise InputError(
                f'{title_of(pod)} has no container "{container}". It has {", ".join(names)}.'
            )
        return "\n".join(container_logs(self._session.cluster, pod, container))
