"""Runs scenarios against each fault, and verifies that those that fail pass without it."""

import contextlib
import time
from dataclasses import dataclass, replace
from itertools import chain

from gherkube.errors import SetupError
from gherkube.kube.audit import AuditReader
from gherkube.kube.objects import uid_of
from gherkube.kube.removal import remove
from gherkube.kube.workloads import exits_of
from gherkube.plugin.attempts import Attempt, AttemptRunner, reduced_timeouts
from gherkube.prove.proof import Cell, FaultProof
from gherkube.prove.selection import ConfiguredFault
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState
from gherkube.systems.runtime.pods import Pods, accounts_of, container_logs

_RETRY_SCALE = 3
_MAX_ATTEMPTS = 3
_FINALIZER_SECONDS = 1.0
_CACHE_SYNC_SECONDS = 12.0


@dataclass
class PlannedFault:
    """A fault, its entry in the results, and the scenarios to run against it."""

    fault: ConfiguredFault
    proof: FaultProof
    scenarios: list[Attempt]
    """Their clean runs, which all passed."""


@dataclass
class _Detection:
    """A scenario's failure under a fault. It counts once the scenario passes without the fault."""

    remaining: PlannedFault
    """The fault, with the scenarios that have not run against it yet."""
    clean: Attempt
    scale: float
    """The factor on the reduced time-outs."""
    reason: str


class FaultRunner:
    """Tries the faults of one system. Each replaces the last, so that it costs one restart."""

    def __init__(self, runner: AttemptRunner, run: Run, system: str) -> None:
        self._runner = runner
        self._failed_steps: dict[tuple[str, str], int | None] = {}
        """The check that last failed, by fault and node id."""
        self._system = run.system(system)
        self._system.ensure_installed()  # the present release, to which faults belong
        self._objects = self._system.installation.objects
        self._installed_fault: ConfiguredFault | None = None
        self._needs_restart = False
        self._start_failure = ""
        self._crash_log: str | None = None
        self._audit: AuditReader | None = None
        self._restarted_at = 0.0
        self._startup_lag: float | None = None
        """How many seconds slower the system, without a fault, responds just after a restart."""
        self._unverified: list[_Detection] = []
        self._inconclusive: dict[str, str] = {}
        """The reason of each fault's first inconclusive outcome, by the fault's name."""

    def try_fault(self, planned: PlannedFault) -> None:
        """Run the scenarios until one catches the fault. `verify` then gives that verdict."""
        fault, proof, scenarios = planned.fault, planned.proof, planned.scenarios
        if self._system.is_preinstalled:
            proof.reason = "The system was there before the run, so it is not changed."
            return
        for index, clean in enumerate(scenarios):
            cell, reason, scale = self._run_against(fault, clean)
            proof.cells[clean.item.nodeid] = cell
            if cell == "caught":
                remaining = replace(planned, scenarios=scenarios[index + 1 :])
                self._unverified.append(_Detection(remaining, clean, scale, reason))
                return
            if cell == "inconclusive":
                self._inconclusive.setdefault(fault.name, reason)
            if self._start_failure:
                break
        inconclusive, count = self._inconclusive.get(fault.name), len(proof.cells)
        proof.verdict = "inconclusive" if inconclusive else "survived"
        passed = "The one scenario" if count == 1 else f"All {count} scenarios"
        proof.reason = inconclusive or f"{passed} that ran against it passed."

    def verify(self) -> None:
        """Check that each scenario that caught a fault passes without it, as quickly."""
        while self._unverified:
            detections, self._unverified = self._unverified, []
            self.remove_fault()
            self._wait_out_startup_lag()
            controls: dict[str, Attempt] = {}
            unconfirmed = []
            # What passes under the tightest time-outs passes under wider ones.
            for detection in sorted(detections, key=lambda detection: detection.scale):
                item = detection.clean.item
                if item.nodeid not in controls or not controls[item.nodeid].passed:
                    timeouts = reduced_timeouts(detection.clean.result, detection.scale)
                    controls[item.nodeid] = self._runner.run(Attempt(item, timeouts))
                if controls[item.nodeid].passed:
                    proof = detection.remaining.proof
                    proof.verdict, proof.reason = "caught", detection.reason
                    if (step := self._failed_steps.get((proof.name, item.nodeid))) is not None:
                        proof.caught_at = item.nodeid, step
                else:
                    unconfirmed.append((detection, controls[item.nodeid]))
            for detection, control in unconfirmed:
                self._retry(detection, control)

    def remove_fault(self) -> None:
        """Reinstall the system without a fault, if it has one."""
        if self._installed_fault:
            self._system.reinstall(None)
            self._installed_fault, self._start_failure = None, ""
            self._restarted_at = time.monotonic()

    def _retry(self, detection: _Detection, control: Attempt) -> None:
        """Continue with a fault whose scenario failed without it too."""
        fault, proof = detection.remaining.fault, detection.remaining.proof
        cell: Cell = "inconclusive"
        reason = f"Its scenario also failed without the fault.\n{control.failure_summary()}"
        if control.timed_out and detection.scale < _RETRY_SCALE**_MAX_ATTEMPTS:
            # The machine may have become too busy for these time-outs.
            cell, reason, detection.scale = self._run_against(
                fault, detection.clean, detection.scale * _RETRY_SCALE
            )
        proof.cells[detection.clean.item.nodeid] = cell
        if cell == "caught":
            detection.reason = reason
            self._unverified.append(detection)
            return
        if cell == "inconclusive":
            self._inconclusive.setdefault(fault.name, reason)
        self.try_fault(detection.remaining)

    def _run_against(
        self, fault: ConfiguredFault, clean: Attempt, scale: float = 1
    ) -> tuple[Cell, str, float]:
        """Run a scenario against a fault. Return the outcome, its reason and the time-out scale.

        A time-out counts only if the same step fails again with much more time.
        """
        timed_out_step = None
        for _ in range(_MAX_ATTEMPTS):
            attempt = self._attempt(fault, clean, scale)
            if outcome := self._crash_outcome(fault, clean, attempt):
                return *outcome, max(scale, _RETRY_SCALE)
            if attempt.passed:
                return "passed", "", scale
            if not attempt.timed_out or attempt.failed_step == timed_out_step:
                if attempt.failed_a_check:
                    return "caught", attempt.failure_summary(), max(scale, _RETRY_SCALE)
                why = "A scenario failed, but not by a check or trial."
                return "inconclusive", f"{why}\n{attempt.failure_summary()}", scale
            timed_out_step = attempt.failed_step
            if self._startup_lag is None:
                self._measure_startup_lag(clean)
            scale = max(scale, attempt.slowdown(clean.result)) * _RETRY_SCALE
            if timed_out_step is not None and not fault.settings.crashes and self._list_denied():
                timeout = reduced_timeouts(clean.result)[timed_out_step]
                scale = max(scale, _CACHE_SYNC_SECONDS / timeout)
        why = "A scenario timed out at a different step in each attempt."
        return "inconclusive", f"{why}\n{attempt.failure_summary()}", scale

    def _measure_startup_lag(self, clean: Attempt) -> None:
        """Compare two runs after a restart, since a system may be Ready before it works."""
        self.remove_fault()
        cold, warm = (self._runner.run(Attempt(clean.item)) for _ in range(2))
        if cold.passed and warm.passed:
            pairs = zip(cold.result.steps, warm.result.steps, strict=True)
            self._startup_lag = max(first.seconds - second.seconds for first, second in pairs)

    def _wait_out_startup_lag(self) -> None:
        time.sleep(max(0, self._restarted_at + 2 * (self._startup_lag or 0) - time.monotonic()))

    def _list_denied(self) -> bool:
        """Whether a list or watch was denied. The system may then exit when its caches time out."""
        accounts = accounts_of(self._objects)
        return any(
            request.denied
            and request.verb in ("list", "watch")
            and request.user in accounts
            and not request.impersonated
            for request in (self._audit.requests() if self._audit else ())
        )

    def _crash_outcome(
        self, fault: ConfiguredFault, clean: Attempt, attempt: Attempt
    ) -> tuple[Cell, str] | None:
        """Return the outcome and its reason if the system crashed or did not start."""
        declared, log = fault.settings.crashes, self._crash_log
        if attempt.passed:
            return None
        if declared and log is not None and declared in log:
            return "caught", f'The system crashed as declared, and logged "{declared}".'
        if self._start_failure:
            what = "The fault keeps the system from starting"
        elif log is not None and fault.system not in clean.crashed:
            what = "The fault makes the system crash"
        else:
            return None
        if log is None:
            fix = ""
        elif declared:
            fix = f' Its log lacks "{declared}", which `crashes` declares.'
        else:
            fix = " If it is meant to crash, give `crashes:` a text from its log."
        why = f"{what}, which does not count as caught.{fix}"
        return "inconclusive", f"{why}\n{attempt.failure_summary()}"

    def _attempt(self, fault: ConfiguredFault, clean: Attempt, scale: float) -> Attempt:
        if self._installed_fault is not fault or self._needs_restart:
            self._installed_fault, self._start_failure = fault, ""
            self._audit = self._system.session.audit_from_now()
            try:
                self._system.reinstall(fault.settings)
            except SetupError as error:
                self._start_failure = str(error)
            self._restarted_at = time.monotonic()
        if scale > 1:
            self._wait_out_startup_lag()
        pods, self._crash_log = Pods(self._system.session, self._objects), None
        # One exit at the start may be a race with something else that was starting.
        ignores_earlier_exits = not (self._start_failure or fault.settings.crashes)
        earlier = {uid_of(pod): exits_of(pod) for pod in pods.all if ignores_earlier_exits}

        def before_clean_up(state: ScenarioState) -> None:
            pods.refresh()
            if any(exits_of(pod) > earlier.get(uid_of(pod), 0) for pod in pods.live):
                logs = (container_logs(self._system.session.cluster, pod) for pod in pods.live)
                self._crash_log = "".join(chain.from_iterable(logs))
                if not self._start_failure:
                    self._remove_fault_for_clean_up()
            else:
                state.cleanup.defer(lambda: self._remove_custom_resources(state), last=True)

        timeouts = reduced_timeouts(clean.result, scale)
        attempt = self._runner.run(Attempt(clean.item, timeouts, before_clean_up=before_clean_up))
        failed = attempt.failed_step if attempt.failed_a_check else None
        self._failed_steps[fault.name, clean.item.nodeid] = failed
        self._needs_restart = bool(attempt.result.cleanup_failure or self._start_failure)
        return attempt

    def _remove_custom_resources(self, state: ScenarioState) -> None:
        """Delete the scenario's custom resources, and remove the fault if finalizers block that."""
        for each in state.on_each_cluster:
            custom = [(ref, uid) for ref, uid in each.cleanup.created if not ref.kind.is_built_in]
            if remove(each.run.session.journal, custom, _FINALIZER_SECONDS):
                self._remove_fault_for_clean_up()

    def _remove_fault_for_clean_up(self) -> None:
        with contextlib.suppress(SetupError):  # the final `remove_fault` raises it again
            self.remove_fault()
