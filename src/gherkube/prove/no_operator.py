"""Reruns scenarios with their systems stopped at the first When."""

import time
from collections.abc import Collection, Iterable
from functools import partial

from gherkube.config.model import Patch, Variation
from gherkube.kube.audit import AuditReader, Request
from gherkube.kube.objects import name_of
from gherkube.kube.polling import poll
from gherkube.plugin.attempts import UNLIMITED, Attempt, AttemptRunner, reduced_timeouts
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.history import History
from gherkube.prove.proof import ScenarioVerdict
from gherkube.prove.thens import vacuous_thens
from gherkube.run.run import Run
from gherkube.scenario.state import ScenarioState
from gherkube.systems.system import System

_RETRY_SCALE = 4
_QUIET_SECONDS = 0.1
_MAX_SETTLE_SECONDS = 1.0
_MAX_WATCH_WAIT_SECONDS = 10.0
_READ_VERBS = ("get", "list", "watch")


class NoOperatorRunner:
    """Reruns scenarios with their systems stopped, to find those that pass anyway.

    If a scenario's Givens do not involve its systems, these are stopped from its first step.
    They then stay stopped for the next such scenario, which saves a restart.
    """

    def __init__(self, runner: AttemptRunner, run: Run) -> None:
        self.vacuous_thens: dict[ScenarioItem, dict[int, str]] = {}
        """For each scenario that can fail, why some of its steps cannot, by their indexes."""
        self._runner = runner
        self._run = run
        self._sharing_stop: set[ScenarioItem] = set()
        self._stopped: list[System] = []
        self._audit_since_start: dict[str, AuditReader | None] = {}
        self._never_watching: set[str] = set()

    def clean_attempt(self, item: ScenarioItem) -> Attempt:
        """Return an attempt for the clean run, which notes whether it can share a stop."""
        first_when = _first_when(item)

        def before_step(state: ScenarioState, index: int) -> None:
            if index != first_when or state.exclusive:
                return
            if index == 0 or _systems_are_uninvolved(state):
                self._sharing_stop.add(item)

        history = None if "static" in item.case.tags else History(item)
        return Attempt(item, before_step=before_step, history=history)

    def in_order(self, scenarios: Iterable[Attempt]) -> list[Attempt]:
        """Sort clean runs so that those that can share a stop are adjacent."""
        sharing = self._sharing_stop
        return sorted(scenarios, key=lambda c: (c.item not in sharing, sorted(c.installed)))

    def try_scenario(self, clean: Attempt) -> tuple[ScenarioVerdict, str]:
        """Rerun a scenario without its systems, and return the verdict and its reason."""
        first_when, shares_stop = _first_when(clean.item), clean.item in self._sharing_stop
        attempt = self._attempt(clean, 1, shares_stop=shares_stop)
        if shares_stop and _failed_before(attempt, first_when):
            shares_stop = False
            attempt = self._attempt(clean, 1, shares_stop=False)
        if attempt.timed_out and (not attempt.failed_a_check or _was_still_changing(attempt)):
            attempt = self._attempt(clean, _RETRY_SCALE, shares_stop=shares_stop)
        names = " and ".join(f'"{name}"' for name in clean.installed)
        without = f"with {names} stopped {'at its first When' if first_when else 'from the start'}"
        if attempt.passed:
            return "vacuous", (
                f"It passes {without}. Check something that the system must do in response, "
                "or tag it @static."
            )
        summary = attempt.failure_summary()
        if _failed_before(attempt, first_when):
            return "inconclusive", f"It failed before the system was stopped.\n{summary}"
        # The guard passed in the clean run, so there its evidence came from a running system.
        if _failed_to_act(attempt) or not (attempt.failed_a_check or attempt.lacked_evidence):
            return "inconclusive", (
                f"It fails {without}, but not by a check or trial. Before this step, check what "
                f"it relies on.\n{summary}"
            )
        if isinstance(clean.history, History) and isinstance(attempt.history, History):
            found = vacuous_thens(clean.item, clean.history.passed, attempt.history.passed)
            self.vacuous_thens[clean.item] = dict(found)
        return "can fail", summary

    def restore_systems(self) -> None:
        """Start the stopped systems, and wait until they are ready."""
        for system in self._stopped:
            system.allow_start()
            self._audit_since_start[system.name] = system.session.audit_from_now()
        while self._stopped:
            self._stopped[0].restore()
            del self._stopped[0]

    def _attempt(self, clean: Attempt, scale: float, *, shares_stop: bool) -> Attempt:
        first_when = _first_when(clean.item)
        systems = [self._run.system(name) for name in clean.installed]
        if not shares_stop or set(self._stopped) - set(systems):
            self.restore_systems()

        def before_step(state: ScenarioState, index: int) -> None:
            if index != (0 if shares_stop else first_when):
                return
            if index and clean.result.steps[index - 1].role == "action":
                self._wait_for_watches(state)
                _wait_until_idle(state)
            for monitor in state.systems:
                monitor.log.follow_to_end()
            for system in systems:
                if system not in self._stopped:
                    if system.name not in state.systems.names:
                        system.ensure_installed()  # not the release of an earlier scenario
                    self._stop(system)

        def before_clean_up(state: ScenarioState) -> None:
            if not shares_stop or state.cleanup.has_deferred or _has_finalizers(state):
                for system in systems:
                    system.allow_start()
                state.cleanup.defer(self.restore_systems)

        timeouts = reduced_timeouts(clean.result, scale)
        if not shares_stop:
            timeouts[:first_when] = [UNLIMITED] * first_when
        attempt = Attempt(clean.item, timeouts, before_step, before_clean_up, History(clean.item))
        return self._runner.run(attempt)

    def _wait_for_watches(self, state: ScenarioState) -> None:
        """Wait until each restarted system watches something: it may be Ready before that."""
        deadline = time.monotonic() + _MAX_WATCH_WAIT_SECONDS
        for monitor in state.systems:
            name, audit = monitor.name, self._audit_since_start.get(monitor.name)
            if audit and monitor.accounts and name not in self._never_watching:
                is_watching = partial(_has_watched, audit, monitor.accounts)
                if not poll(is_watching, deadline - time.monotonic()):
                    self._never_watching.add(name)

    def _stop(self, system: System) -> None:
        """Stop a system, and make its webhooks admit everything instead of failing requests."""
        self._stopped.append(system)
        patches = []
        for obj in system.installation.objects:
            if obj["kind"].endswith("WebhookConfiguration") and obj.get("webhooks"):
                webhooks = [hook | {"failurePolicy": "Ignore"} for hook in obj["webhooks"]]
                patch = {"kind": obj["kind"], "name": name_of(obj), "with": {"webhooks": webhooks}}
                patches.append(Patch.model_validate(patch))
        if patches and not system.is_preinstalled:
            system.reconfigure(Variation(patch=patches))  # first, so that it applies once stopped
        system.keep_stopped()


def _first_when(item: ScenarioItem) -> int:
    return next((index for index, step in enumerate(item.case.steps) if step.type == "when"), 0)


def _has_watched(audit: AuditReader, accounts: Collection[str]) -> bool:
    return any(r.verb == "watch" and r.user in accounts for r in audit.requests())


def _failed_before(attempt: Attempt, index: int) -> bool:
    return attempt.failed_step is not None and attempt.failed_step < index


def _failed_to_act(attempt: Attempt) -> bool:
    """Whether a script failed under When, where it is an action."""
    step = None if attempt.failed_step is None else attempt.result.steps[attempt.failed_step]
    return step is not None and step.type == "when" and step.text.endswith("the script runs:")


def _systems_are_uninvolved(state: ScenarioState) -> bool:
    """Whether no custom resource was created yet, and no system wrote or mutated anything."""
    objects = state.systems.objects
    if (
        not all(each.systems.has_audit_log for each in state.on_each_cluster)
        or any(
            not ref.kind.is_built_in
            for each in state.on_each_cluster
            for ref, _ in each.cleanup.created
        )
        or any(obj["kind"] == "MutatingWebhookConfiguration" for obj in objects)
    ):
        return False
    _wait_until_idle(state)
    return all(request.verb in _READ_VERBS for request in _requests(state))


def _wait_until_idle(state: ScenarioState) -> None:
    """Wait until the systems send no more requests.

    A system that is stopped halfway through reacting to a Given could make a vacuous Then fail.
    """
    # Not `poll`, whose first pauses are too short to count as silence.
    deadline, before = time.monotonic() + _MAX_SETTLE_SECONDS, -1
    while (
        any(each.lookup.watched for each in state.on_each_cluster) and time.monotonic() < deadline
    ):
        if before == (now := len(_requests(state))):
            return
        before = now
        time.sleep(_QUIET_SECONDS)


def _requests(state: ScenarioState) -> list[Request]:
    logged = [each.systems for each in state.on_each_cluster if each.systems.has_audit_log]
    sent = (r for systems in logged for name in systems.names for r in systems.requests(name))
    return [request for request in sent if request.resource != "leases"]


def _has_finalizers(state: ScenarioState) -> bool:
    stored = (
        each.run.session.api.get(ref)
        for each in state.on_each_cluster
        for ref, _ in each.cleanup.created
    )
    return any(obj and obj["metadata"].get("finalizers") for obj in stored)


def _was_still_changing(attempt: Attempt) -> bool:
    """Whether objects changed late in the failed step, as they may on a busy machine."""
    failure = attempt.result.failure
    if failure is None or failure.step is None:
        return False
    halfway = attempt.ended - attempt.timeouts[failure.step] / 2
    return any(change.time > halfway for change in failure.changes)
