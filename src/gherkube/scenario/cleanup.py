"""Undoes what a scenario did: restores its systems, and deletes the objects that it created."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from gherkube import progress
from gherkube.errors import CleanupFailed, GherkubeError
from gherkube.interruption import INTERRUPTED, cap_if_interrupted
from gherkube.kube.api import Ref
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.removal import Created, remove
from gherkube.run.run import Run
from gherkube.scenario.leftovers import Leftovers
from gherkube.scenario.namespace import ScenarioNamespace
from gherkube.scenario.step import Steps
from gherkube.systems.system import System


@dataclass
class _Shared:
    """What a scenario has to undo, on whichever cluster."""

    cleanups: list[Cleanup] = field(default_factory=list)
    deferred: list[Callable[[], object]] = field(default_factory=list)
    disturbed: set[System] = field(default_factory=set)
    scripts: contextlib.ExitStack | None = None


class Cleanup:
    """Collects what one scenario has to undo, and undoes it.

    Each cluster has one, for the objects created there. The rest is shared with the `first`.
    """

    def __init__(
        self,
        run: Run,
        namespace: ScenarioNamespace,
        steps: Steps,
        first: Cleanup | None = None,
        leftovers: Leftovers | None = None,
    ) -> None:
        self.shared: _Shared = first.shared if first else _Shared()
        self.shared.cleanups.append(self)
        self.is_lasting = run.cluster_outlives_run
        self.holds_kubeconfig = False
        """Whether a system here may need a Secret here to finalize objects on another cluster."""
        self._steps = steps
        self._run = run
        self._namespace = namespace
        self._leftovers = leftovers
        self._deferred = self.shared.deferred
        self._created: list[Created] = []
        self._disturbed = self.shared.disturbed

    @property
    def created(self) -> list[Created]:
        """The objects that will be deleted, oldest first."""
        return list(self._created)

    @property
    def has_deferred(self) -> bool:
        return bool(self._deferred)

    def defer(self, undo: Callable[[], object], *, last: bool = False) -> None:
        self._deferred.insert(0 if last else len(self._deferred), undo)

    def record_created(self, ref: Ref, stored: Object) -> None:
        self._created.append((ref, uid_of(stored)))

    def record_disturbed(self, system: System) -> None:
        self._disturbed.add(system)

    def record_script(self) -> contextlib.ExitStack:
        """Return the stack for the processes that a script leaves in the background."""
        self.shared.scripts = self.shared.scripts or contextlib.ExitStack()
        return self.shared.scripts

    @property
    def has_run_scripts(self) -> bool:
        return self.shared.scripts is not None

    def kill_scripts(self) -> bool:
        """Kill what scripts left in the background, and tell whether any script has run."""
        if self.shared.scripts:
            self.shared.scripts.close()
        return self.has_run_scripts

    def run(self, systems: list[System]) -> None:
        """Clean up. Systems are restored first, since they may have to finalize what is deleted."""
        disturbed = [system for system in systems if system in self._disturbed]
        if INTERRUPTED.is_set():
            self._run_after_interrupt(disturbed)
            return
        self._deferred += [partial(_restore, system) for system in reversed(disturbed)]
        try:
            problems = [*self._undo(), *_delete_created(self.shared.cleanups)]
        except KeyboardInterrupt:
            self._run_after_interrupt(disturbed)
            raise
        if problems:
            raise CleanupFailed("\n".join(problems))

    def _run_after_interrupt(self, disturbed: list[System]) -> None:
        """Clean up with short waits. Never raises, since the reports are still to be written."""
        self._steps.limit_timeout(cap_if_interrupted(self._steps.current.timeout))
        lasting = any(each.is_lasting for each in self.shared.cleanups)
        self._deferred += [system.start_if_left_stopped for system in disturbed if lasting]
        try:
            problems = self._undo()
            problems += _delete_created(self.shared.cleanups) if lasting else []
        except Exception as error:  # noqa: BLE001 - also from a suite's own code
            problems = [f"Clean-up failed: {error}"]
        for problem in problems:
            progress.say(self._run.masker.text(problem))

    def _undo(self) -> list[str]:
        problems = []
        while self._deferred:
            try:
                self._deferred.pop()()
            except Exception as error:  # noqa: BLE001 - the rest must still be undone
                problems.append(str(error) if isinstance(error, GherkubeError) else repr(error))
        return problems

    def delete_created(self, *, built_in: bool) -> list[str]:
        """Delete this cluster's objects of built-in kinds, or else its custom resources."""
        own = self._namespace
        created = self.created if own.is_borrowed else [(own.ref, uid_of(own.obj)), *self._created]
        if not self._run.cluster_outlives_run:
            # Deleting a namespace costs more than a scenario, and a unique name is in nobody's way.
            created = [
                (r, uid) for r, uid in created if r.kind != NAMESPACES or own.id not in r.name
            ]
        created = [(ref, uid) for ref, uid in created if ref.kind.is_built_in == built_in]
        try:
            if self._leftovers:
                problems = self._leftovers.remove(created, with_rest=built_in)
            else:
                problems = remove(self._run.session.journal, created, self._steps.current.timeout)
        except GherkubeError as error:
            if len(self.shared.cleanups) == 1:
                raise
            problems = [str(error)]  # the other clusters must still be cleaned
        which = f'Cluster "{self._run.cluster_name}": ' if self._run.where else ""
        return [which + problem for problem in problems]


def _delete_created(cleanups: list[Cleanup]) -> list[str]:
    """Delete the custom resources of all clusters, and then what their operators need for that."""
    spokes_first = sorted(cleanups, key=lambda each: each.holds_kubeconfig)
    problems = [p for each in reversed(spokes_first) for p in each.delete_created(built_in=False)]
    return problems + [p for each in spokes_first for p in each.delete_created(built_in=True)]


def _restore(system: System) -> None:
    if not INTERRUPTED.is_set():
        system.restore()
