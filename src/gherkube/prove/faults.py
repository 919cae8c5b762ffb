"""Runs scenarios against one seeded fault after another, and verifies each catch."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from gherkube.errors import SetupError
from gherkube.kube.audit import AuditReader
from gherkube.kube.objects import uid_of
from gherkube.kube.removal import remove
from gherkube.kube.workloads import exits_of, statuses_of
from gherkube.prove.attempts import Attempt, Runner, shrunk
from gherkube.prove.proof import Cell, FaultProof
from gherkube.prove.selection import Seeded
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState
from gherkube.systems.runtime.pods import Pods, accounts_of

_PATIENT = 3
_MOST_ATTEMPTS = 3
_FINALIZER_SECONDS = 1.0
_DYING_SECONDS = 12.0


@dataclass
class Catch:
    """It counts once its scenario has passed again without the fault."""

    seeded: Seeded
    proof: FaultProof
    clean: Attempt
    scale: float
    reason: str
    others: Sequence[Attempt]
    """The scenarios that have not met the fault yet."""


class Hunt:
    """The faults of one system. Each replaces the last, so that it costs one restart."""

    def __init__(self, runner: Runner, run: Run, system: str) -> None:
        self._runner = runner
        self._run = run
        self._system = run.system(system)
        self._objects = self._system.installation.objects
        self._in_force: Seeded | None = None
        self._needs_restart = False
        self._start_failure = ""
        self._crash_log: str | None = None
        self._audit: AuditReader | None = None
        self._restarted = 0.0
        self._warm_up: float | None = None
        """How much longer than later the sound system takes to answer just after its start."""
        self._catches: list[Catch] = []
        self._doubts: dict[str, str] = {}
        """The first reason, for each fault, why it cannot be said to have survived."""

    def try_fault(self, seeded: Seeded, proof: FaultProof, scenarios: Sequence[Attempt]) -> None:
        """`scenarios` are clean runs that passed. Stops at the first catch."""
        if self._system.is_preinstalled:
            proof.reason = "The system was there before the run, so it is not changed."
            return
        for index, clean in enumerate(scenarios):
            cell, reason, scale = self._meet(seeded, clean)
            proof.cells[clean.item.nodeid] = cell
            if cell == "caught":
                others = scenarios[index + 1 :]
                self._catches.append(Catch(seeded, proof, clean, scale, reason, others))
                return
            if cell == "inconclusive":
                self._doubts.setdefault(seeded.name, reason)
            if self._start_failure:
                break
        doubt, count = self._doubts.get(seeded.name), len(proof.cells)
        proof.verdict = "inconclusive" if doubt else "survived"
        passed = "The one scenario" if count == 1 else f"All {count} scenarios"
        proof.reason = doubt or f"{passed} that ran against it passed."

    def verify(self) -> None:
        """Each scenario that caught a fault must pass without it, under the same time-outs."""
        while self._catches:
            catches, self._catches = self._catches, []
            self.lift()
            self._await_warmth()
            controls: dict[str, Attempt] = {}
            refuted = []
            # What passes under the tightest time-outs passes under wider ones.
            for catch in sorted(catches, key=lambda catch: catch.scale):
                item = catch.clean.item
                if item.nodeid not in controls or not controls[item.nodeid].passed:
                    limits = shrunk(catch.clean.result, catch.scale)
                    controls[item.nodeid] = self._runner.run(Attempt(item, limits))
                if controls[item.nodeid].passed:
                    catch.proof.verdict, catch.proof.reason = "caught", catch.reason
                else:
                    refuted.append((catch, controls[item.nodeid]))
            for catch, control in refuted:
                self._reopen(catch, control)

    def lift(self) -> None:
        """Put the system back as its manifests have it."""
        if self._in_force:
            self._system.reinstall(None)
            self._in_force, self._start_failure = None, ""
            self._restarted = time.monotonic()

    def _reopen(self, catch: Catch, control: Attempt) -> None:
        cell: Cell = "inconclusive"
        reason = f"Its scenario also failed without the fault.\n{control.account()}"
        if control.was_cut_short and catch.scale < _PATIENT**_MOST_ATTEMPTS:
            # The machine may have become too busy for these time-outs.
            cell, reason, catch.scale = self._meet(
                catch.seeded, catch.clean, catch.scale * _PATIENT
            )
        catch.proof.cells[catch.clean.item.nodeid] = cell
        if cell == "caught":
            catch.reason = reason
            self._catches.append(catch)
            return
        if cell == "inconclusive":
            self._doubts.setdefault(catch.seeded.name, reason)
        self.try_fault(catch.seeded, catch.proof, catch.others)

    def _meet(self, seeded: Seeded, clean: Attempt, scale: float = 1) -> tuple[Cell, str, float]:
        """A time-out is believed only if the same step fails again with much more time."""
        suspect = None
        for _ in range(_MOST_ATTEMPTS):
            attempt = self._attempt(seeded, clean, scale)
            if verdict := self._judge_crash(seeded, clean, attempt):
                return *verdict, max(scale, _PATIENT)
            if attempt.passed:
                return "passed", "", scale
            if not attempt.was_cut_short or attempt.failed_step == suspect:
                if attempt.failed_a_check:
                    return "caught", attempt.account(), max(scale, _PATIENT)
                why = "A scenario failed, but not by a check or trial."
                return "inconclusive", f"{why}\n{attempt.account()}", scale
            suspect = attempt.failed_step
            if self._warm_up is None:
                self._measure_warm_up(clean)
            scale = max(scale, attempt.slowness(clean.result)) * _PATIENT
            if suspect is not None and not seeded.fault.crashes and self._cannot_list():
                scale = max(scale, _DYING_SECONDS / shrunk(clean.result)[suspect])
        why = "A scenario ran out of time at another step on each try."
        return "inconclusive", f"{why}\n{attempt.account()}", scale

    def _measure_warm_up(self, clean: Attempt) -> None:
        """A system may be Ready before it works, and every fault begins with a restart."""
        self.lift()
        cold, warm = (self._runner.run(Attempt(clean.item)) for _ in range(2))
        if cold.passed and warm.passed:
            pairs = zip(cold.result.steps, warm.result.steps, strict=True)
            self._warm_up = max(first.seconds - second.seconds for first, second in pairs)

    def _await_warmth(self) -> None:
        time.sleep(max(0, self._restarted + 2 * (self._warm_up or 0) - time.monotonic()))

    def _cannot_list(self) -> bool:
        """Such a system may look ready while it waits for its caches, and exit only later."""
        accounts = accounts_of(self._objects)
        return any(
            request.denied
            and request.verb in ("list", "watch")
            and request.user in accounts
            and not request.impersonated
            for request in (self._audit.requests() if self._audit else ())
        )

    def _judge_crash(
        self, seeded: Seeded, clean: Attempt, attempt: Attempt
    ) -> tuple[Cell, str] | None:
        declared, log = seeded.fault.crashes, self._crash_log
        if attempt.passed:
            return None
        if declared and log is not None and declared in log:
            return "caught", f'The system crashed as declared, and logged "{declared}".'
        if self._start_failure:
            what = "The fault keeps the system from starting"
        elif log is not None and seeded.system not in clean.crashed:
            what = "The fault makes the system crash"
        else:
            return None
        if log is None:
            fix = ""
        elif declared:
            fix = f' Its log lacks "{declared}", which `crashes` declares.'
        else:
            fix = " If it is meant to crash, give `crashes:` a text from its log."
        return "inconclusive", f"{what}, which is no catch.{fix}\n{attempt.account()}"

    def _attempt(self, seeded: Seeded, clean: Attempt, scale: float) -> Attempt:
        if self._in_force is not seeded or self._needs_restart:
            self._in_force, self._start_failure = seeded, ""
            self._audit = self._run.session.audit_from_now()
            try:
                self._system.reinstall(seeded.fault)
            except SetupError as error:
                self._start_failure = str(error)
            self._restarted = time.monotonic()
        if scale > 1:
            self._await_warmth()
        pods, self._crash_log = Pods(self._run.session, self._objects), None
        # One exit at the start may be a race with something else that was starting.
        is_excused = not (self._start_failure or seeded.fault.crashes)
        earlier = {uid_of(pod): exits_of(pod) for pod in pods.all} if is_excused else {}

        def before_clean_up(scenario: ScenarioState) -> None:
            pods.refresh()
            if any(exits_of(pod) > earlier.get(uid_of(pod), 0) for pod in pods.live):
                self._crash_log = self._whole_log(pods)
                if not self._start_failure:
                    self._lift_for_clean_up()
            else:
                scenario.cleanup.defer(lambda: self._finalize(scenario), last=True)

        limits = shrunk(clean.result, scale)
        attempt = self._runner.run(Attempt(clean.item, limits, before_clean_up=before_clean_up))
        self._needs_restart = bool(attempt.result.cleanup_failure or self._start_failure)
        return attempt

    def _whole_log(self, pods: Pods) -> str:
        """The present run first: it may become the previous one before a status says so."""
        return "".join(
            self._run.cluster.pod_log(pod, status["name"], previous=previous)
            for pod in pods.live
            for status in statuses_of(pod)
            for previous in (False, True)
        )

    def _finalize(self, scenario: ScenarioState) -> None:
        """What the faulty system will not let go, the sound one must, or it would linger."""
        custom = [(ref, uid) for ref, uid in scenario.cleanup.created if not ref.kind.is_built_in]
        if remove(self._run.session.journal, custom, _FINALIZER_SECONDS):
            self._lift_for_clean_up()

    def _lift_for_clean_up(self) -> None:
        with contextlib.suppress(SetupError):  # the last lift meets it again, and reports it
            self.lift()
