"""Reruns scenarios with their systems stopped at the first When."""

from __future__ import annotations

import time
from collections.abc import Iterable

from gherkube.config.model import Patch, Variation
from gherkube.kube.audit import AuditReader, Request
from gherkube.kube.objects import name_of
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.attempts import UNLIMITED, Attempt, Runner, shrunk
from gherkube.prove.proof import ScenarioVerdict
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState
from gherkube.systems.system import System

_PATIENT = 4
_QUIET_SECONDS = 0.1
_LONGEST_SETTLING = 1.0
_LONGEST_WARM_UP = 10.0
_READS = ("get", "list", "watch")


class Absence:
    """Scenarios in whose Givens the systems play no part share one stop, and one start."""

    def __init__(self, runner: Runner, run: Run) -> None:
        self._runner = runner
        self._run = run
        self._sharing: set[ScenarioItem] = set()
        self._held: list[System] = []
        self._since_start: dict[str, AuditReader | None] = {}
        self._never_watching: set[str] = set()

    def clean_attempt(self, item: ScenarioItem) -> Attempt:
        """For the clean run, which shows whether the scenario can share a stop."""
        first_when = _first_when(item)

        def before_step(scenario: ScenarioState, index: int) -> None:
            if index != first_when or scenario.exclusive:
                return
            if index == 0 or _has_left_systems_alone(scenario):
                self._sharing.add(item)

        return Attempt(item, before_step=before_step)

    def in_order(self, scenarios: Iterable[Attempt]) -> list[Attempt]:
        return sorted(
            scenarios, key=lambda clean: (clean.item not in self._sharing, sorted(clean.installed))
        )

    def try_scenario(self, clean: Attempt) -> tuple[ScenarioVerdict, str]:
        first_when, is_sharing = _first_when(clean.item), clean.item in self._sharing
        attempt = self._attempt(clean, 1, is_sharing=is_sharing)
        if is_sharing and _failed_before(attempt, first_when):
            is_sharing = False
            attempt = self._attempt(clean, 1, is_sharing=False)
        if attempt.was_cut_short and (not attempt.failed_a_check or _was_still_moving(attempt)):
            attempt = self._attempt(clean, _PATIENT, is_sharing=is_sharing)
        names = " and ".join(f'"{name}"' for name in clean.installed)
        without = f"with {names} stopped {'at its first When' if first_when else 'from the start'}"
        if attempt.passed:
            return "vacuous", (
                f"It passes {without}. Check something that the system must do in answer, "
                "or tag it @static."
            )
        if _failed_before(attempt, first_when):
            return "inconclusive", f"It failed before the system was stopped.\n{attempt.account()}"
        if not attempt.failed_a_check:
            return "inconclusive", (
                f"It fails {without}, but not by a check or trial. Before this step, check what "
                f"it relies on.\n{attempt.account()}"
            )
        return "can fail", attempt.account()

    def release(self) -> None:
        """Start what is stopped, and await it."""
        for system in self._held:
            system.is_held = False
            self._since_start[system.name] = system.session.audit_from_now()
        while self._held:
            self._held[0].restore()
            del self._held[0]

    def _attempt(self, clean: Attempt, scale: float, *, is_sharing: bool) -> Attempt:
        first_when = _first_when(clean.item)
        systems = [self._run.system(name) for name in clean.installed]
        if not is_sharing or set(self._held) - set(systems):
            self.release()

        def before_step(scenario: ScenarioState, index: int) -> None:
            if index != (0 if is_sharing else first_when):
                return
            if index and clean.result.steps[index - 1].role == "action":
                self._await_watches(scenario)
                _let_react(scenario)
            for monitor in scenario.systems:
                monitor.log.follow_to_end()
            for system in systems:
                if system not in self._held:
                    self._hold(system)

        def before_clean_up(scenario: ScenarioState) -> None:
            if not is_sharing or scenario.cleanup.has_deferred or _awaits_finalizers(scenario):
                for system in systems:
                    system.is_held = False
                scenario.cleanup.defer(self.release)

        limits = shrunk(clean.result, scale)
        if not is_sharing:
            limits[:first_when] = [UNLIMITED] * first_when
        return self._runner.run(Attempt(clean.item, limits, before_step, before_clean_up))

    def _await_watches(self, scenario: ScenarioState) -> None:
        """A system may be Ready before it works, and it has only just been started."""
        deadline = time.monotonic() + _LONGEST_WARM_UP
        for monitor in scenario.systems:
            name, audit = monitor.name, self._since_start.get(monitor.name)
            while audit and monitor.accounts and name not in self._never_watching:
                if any(r.verb == "watch" and r.user in monitor.accounts for r in audit.requests()):
                    break
                if time.monotonic() > deadline:
                    self._never_watching.add(name)
                time.sleep(_QUIET_SECONDS)

    def _hold(self, system: System) -> None:
        """With no operator there is no webhook; a dead one would only refuse every action."""
        self._held.append(system)
        patches = [
            Patch.model_validate(
                {
                    "kind": obj["kind"],
                    "name": name_of(obj),
                    "with": {"webhooks": [w | {"failurePolicy": "Ignore"} for w in webhooks]},
                }
            )
            for obj in system.installation.objects
            if obj["kind"].endswith("WebhookConfiguration") and (webhooks := obj.get("webhooks"))
        ]
        if patches and not system.is_preinstalled:
            system.vary(Variation(patch=patches))  # first, so that it is in force after the stop
        system.is_held = True
        system.stop()


def _first_when(item: ScenarioItem) -> int:
    return next((index for index, step in enumerate(item.case.steps) if step.type == "when"), 0)


def _failed_before(attempt: Attempt, index: int) -> bool:
    return attempt.failed_step is not None and attempt.failed_step < index


def _has_left_systems_alone(scenario: ScenarioState) -> bool:
    """So far it has made no custom resource, and no system has written or mutated anything."""
    objects = scenario.systems.objects
    if (
        not scenario.systems.has_audit_log
        or any(not ref.kind.is_built_in for ref, _ in scenario.cleanup.created)
        or any(obj["kind"] == "MutatingWebhookConfiguration" for obj in objects)
    ):
        return False
    _let_react(scenario)
    return all(request.verb in _READS for request in _requests(scenario))


def _let_react(scenario: ScenarioState) -> None:
    """Stopped halfway through a Given, a system would leave a vacuous Then to fail by luck."""
    deadline, before = time.monotonic() + _LONGEST_SETTLING, -1
    while scenario.lookup.watched and time.monotonic() < deadline:
        if before == (now := len(_requests(scenario))):
            return
        before = now
        time.sleep(_QUIET_SECONDS)


def _requests(scenario: ScenarioState) -> list[Request]:
    systems = scenario.systems
    names = systems.names if systems.has_audit_log else ()
    return [r for name in names for r in systems.requests(name) if r.resource != "leases"]


def _awaits_finalizers(scenario: ScenarioState) -> bool:
    stored = (scenario.run.session.api.get(ref) for ref, _ in scenario.cleanup.created)
    return any(obj and obj["metadata"].get("finalizers") for obj in stored)


def _was_still_moving(attempt: Attempt) -> bool:
    """Built-in controllers on a busy machine might yet have satisfied the step."""
    failure = attempt.result.failure
    if failure is None or failure.step is None:
        return False
    halfway = attempt.ended - attempt.limits[failure.step] / 2
    return any(change.time > halfway for change in failure.changes)
