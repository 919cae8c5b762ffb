"""Reruns a scenario with its systems stopped at the first When."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gherkube.config.model import Patch, Variation
from gherkube.kube.objects import name_of
from gherkube.prove.attempts import UNLIMITED, Attempt, Runner, shrunk
from gherkube.prove.proof import ScenarioVerdict
from gherkube.scenario.run import Run
from gherkube.scenario.scenario import Scenario
from gherkube.systems.system import System

_PATIENT = 4
_QUIET_SECONDS = 0.1
_LONGEST_SETTLING = 1.0


def try_without_systems(runner: Runner, run: Run, clean: Attempt) -> tuple[ScenarioVerdict, str]:
    if "static" in clean.result.tags:
        return "static", ""
    first_when = next((i for i, s in enumerate(clean.result.steps) if s.type == "when"), 0)
    systems = [run.system(name) for name in clean.installed]
    attempt = _attempt(runner, clean, systems, first_when, 1)
    if attempt.was_cut_short and (not attempt.failed_a_check or _was_still_moving(attempt)):
        attempt = _attempt(runner, clean, systems, first_when, _PATIENT)
    stopped = "stopped " + ("at its first When" if first_when else "from the start")
    without = f"""with {" and ".join(f'"{name}"' for name in clean.installed)} {stopped}"""
    if attempt.passed:
        return "vacuous", (
            f"It passes {without}. Check something that the system must do in answer, "
            "or tag it @static."
        )
    if attempt.failed_step is not None and attempt.failed_step < first_when:
        return "inconclusive", f"It failed before the system was stopped.\n{attempt.account()}"
    if not attempt.failed_a_check:
        return "inconclusive", (
            f"It fails {without}, but not by a check or trial. Before this step, check what it "
            f"relies on.\n{attempt.account()}"
        )
    return "can fail", attempt.account()


def _attempt(
    runner: Runner, clean: Attempt, systems: Sequence[System], first_when: int, scale: float
) -> Attempt:
    def before_step(scenario: Scenario, index: int) -> None:
        if index == first_when:
            if index and clean.result.steps[index - 1].role == "action":
                _let_react(scenario)
            for control in scenario.context.systems.values():
                control.log()  # it goes with the pods
            for system in systems:
                _hold(system)

    def release(scenario: Scenario) -> None:
        # They may have to finalize what clean-up deletes.
        for system in systems:
            system.is_held = False
            scenario.defer(system.restore)

    limits = [UNLIMITED] * first_when + shrunk(clean.result, scale)[first_when:]
    attempt = runner.run(Attempt(clean.item, limits, before_step, release))
    for system in systems:
        system.restore()  # raises if it did not come back
    return attempt


def _hold(system: System) -> None:
    """With no operator there is no webhook; a dead one would only refuse every action."""
    installation = system.installation
    patches = [
        Patch.model_validate(
            {
                "kind": obj["kind"],
                "name": name_of(obj),
                "with": {"webhooks": [w | {"failurePolicy": "Ignore"} for w in obj["webhooks"]]},
            }
        )
        for obj in installation.objects
        if obj["kind"].endswith("WebhookConfiguration") and obj.get("webhooks")
    ]
    if patches and not installation.preinstalled:
        system.vary(Variation(patch=patches))  # first, so that admission has it by the stop's end
    system.is_held = True
    system.stop()


def _let_react(scenario: Scenario) -> None:
    """Stopped halfway through a Given, a system would leave a vacuous Then to fail by luck."""
    context = scenario.context
    if not scenario.created():
        return
    accounts = {account for control in context.systems.values() for account in control.accounts}
    deadline, before = time.monotonic() + _LONGEST_SETTLING, -1
    while time.monotonic() < deadline:
        requests = context.audit.requests() if context.audit else []
        now = sum(request.user in accounts for request in requests)
        if now == before:
            return
        before = now
        time.sleep(_QUIET_SECONDS)


def _was_still_moving(attempt: Attempt) -> bool:
    """Built-in controllers on a busy machine might yet have satisfied the step."""
    failure = attempt.result.failure
    if failure is None or failure.step is None:
        return False
    halfway = attempt.ended - attempt.limits[failure.step] / 2
    return any(change.time > halfway for change in failure.changes)
