"""Runs a scenario with its systems behind the proxy: clean, to observe it, or with a fault."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field

import pytest

from gherkube.chaos.observation import Name, Observation, Observer, Snapshot, SystemWrite
from gherkube.chaos.oracles import Difference
from gherkube.errors import CheckFailed, SetupError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import PODS
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.polling import poll
from gherkube.kube.view import Query
from gherkube.kube.workloads import exits_of, is_ready
from gherkube.plugin.attempts import Attempt, AttemptRunner
from gherkube.plugin.faults import only_looks
from gherkube.plugin.items import ScenarioItem
from gherkube.proxy.faults import Fault
from gherkube.proxy.proxied_system import ProxiedSystem
from gherkube.scenario.actions.faults import RECOVERY_SECONDS
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.system_monitor import SystemMonitor

_IDLE_SECONDS = 0.5
_DELAY_SECONDS = 15.0


@dataclass
class CleanRun:
    attempt: Attempt
    seen: Observation | None = None
    """None unless it passed with a system behind the proxy."""


@dataclass
class FaultyRun:
    attempt: Attempt
    faults: list[Fault] = field(default_factory=list)
    snapshot: Snapshot | None = None
    """None unless all steps passed."""
    differences: list[Difference] = field(default_factory=list)
    had_false_start: bool = False
    """Whether a system exited before it was ready again, and then started after all."""

    @property
    def has_fired(self) -> bool:
        return bool(self.faults) and all(fault.fired_at for fault in self.faults)


class Runs:
    """As a pytest plugin, it looks at the cluster after a scenario's last step."""

    def __init__(self) -> None:
        self.attempts = AttemptRunner()
        self._ids: list[str] = []
        self._state: ScenarioState | None = None
        self._at_end: Callable[[ScenarioState], None] = lambda state: None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        yield
        if self._state and self._state.proxies.by_system:
            self._at_end(self._state)
            self._state.systems.raise_on_crash()

    def clean(self, item: ScenarioItem, idle: float, *, report: bool = False) -> CleanRun:
        """Run a scenario as it is, and observe it once its systems have been idle for so long."""
        run = CleanRun(Attempt(item))
        installed_by: dict[str, int] = {}
        began: dict[int, float] = {}
        acts: dict[int, tuple[dict[Ref, Object], list[Ref]]] = {}
        roles = item.linted.roles

        def after_step(state: ScenarioState, index: int) -> None:
            own, role = _systems_cluster(state), roles[index]
            if role != "memory" and not only_looks(role, item.case.steps[index].written_type):
                began[index] = state.proxies.step_began
            if role == "action" and (action := own.last_action.pending):
                is_new = not any(action.written is written for written, _ in acts.values())
                if is_new and not action.elsewhere:
                    acts[index] = action.written, list(state.steps.current.deleted)
            installed_by.update({name: installed_by.get(name, index) for name in _intercept(state)})

        def before_step(state: ScenarioState, index: int) -> None:
            self._state = state
            if index:
                after_step(state, index - 1)

        def at_end(state: ScenarioState) -> None:
            after_step(state, len(roles) - 1)
            proxies = _on_one_cluster(state)
            if any(each.injector.writes for each in proxies.values()):
                _await_idle(proxies.values(), idle)
            observer = Observer(_systems_cluster(state), self._ids)
            writes = [
                SystemWrite(
                    name,
                    max((index for index, at in began.items() if at <= write.time), default=-1),
                    (request := write.request).verb,
                    observer.name(request.resource, request.namespace, request.name),
                    request.is_to_status,
                    write.change,
                )
                for name, proxied in proxies.items()
                for write in filter(observer.is_of_this_run, list(proxied.injector.writes))
            ]
            written = {w.request.resource for p in proxies.values() for w in p.injector.writes}
            written |= {ref.kind.resource for each in acts.values() for ref in (*each[0], *each[1])}
            resources = observer.follow(written)
            running = {name: p for name, p in proxies.items() if not p.system.is_stopped}
            run.seen = Observation(
                observer.snapshot(resources),
                resources,
                writes,
                [edit for index, act in acts.items() for edit in observer.edits(index, *act)],
                {name: each.injector.watched for name, each in proxies.items()},
                {
                    n: set(p.injector.may_start_stale) if n in running else set()
                    for n, p in proxies.items()
                },
                {name: installed_by[name] for name in proxies},
            )

        run.attempt.before_step = before_step
        self._run(run.attempt, at_end, report=report)
        if run.attempt.result.status != "passed":
            run.seen = None
        return run

    def faulty(
        self,
        attempt: Attempt,
        resources: set[str],
        about: Name,
        compare: Callable[[Snapshot], list[Difference]],
        patience: float | None,
    ) -> FaultyRun:
        """Run a scenario that has a fault, and give its end state some time to be as it should.

        Without `patience`, it and each step get more than the scenario's time-out.
        """
        run = FaultyRun(attempt)

        def before_step(state: ScenarioState, index: int) -> None:
            self._state = state
            _intercept(state)
            if patience is None:  # so that mere slowness is not taken for damage
                usual = attempt.item.linted.timeout or state.run.config.timeout
                state.steps.extend_timeout(usual + _DELAY_SECONDS)
            else:  # its `within` was not written with a fault in mind
                state.steps.extend_timeout(RECOVERY_SECONDS)

        def at_end(state: ScenarioState) -> None:
            own = _systems_cluster(state)
            _await_idle(state.proxies.by_system.values(), _IDLE_SECONDS)
            observer = Observer(own, self._ids)
            observer.follow(resources)

            def is_decided() -> bool:
                run.snapshot = observer.snapshot(resources)
                run.differences = compare(run.snapshot)
                return all(each.oracle == "history" for each in run.differences)

            state.steps.limit_timeout(float("inf"))
            poll(is_decided, patience or state.steps.current.timeout, interval=0.2)
            if run.differences and run.snapshot:
                for name in (about, *(each.about for each in run.differences)):
                    if name and (ref := run.snapshot.refs.get(name)):
                        own.lookup.watch(Query.of(ref))  # for the timeline
                raise CheckFailed("\n".join(each.text for each in run.differences))

        def before_clean_up(state: ScenarioState) -> None:
            run.faults = [f for p in state.proxies.by_system.values() for f in p.injector.faults]
            run.had_false_start = any(_had_false_start(monitor) for monitor in state.systems)

        attempt.before_step, attempt.before_clean_up = before_step, before_clean_up
        self._run(attempt, at_end)
        return run

    def _run(
        self, attempt: Attempt, at_end: Callable[[ScenarioState], None], *, report: bool = False
    ) -> None:
        self._state, self._at_end = None, at_end
        self.attempts.run(attempt, report=report)
        if self._state:
            self._ids.append(self._state.namespace.id)


def _intercept(state: ScenarioState) -> list[str]:
    """Put each system that runs code behind the proxy, for the rest of the run."""
    for monitor in state.systems:
        is_new = monitor.name not in state.proxies.by_system
        if not (monitor.system.settings.chaos.exempt or (is_new and not monitor.is_running)):
            state.proxies.intercept(monitor.name, keep=True)
    return list(state.proxies.by_system)


def _had_false_start(monitor: SystemMonitor) -> bool:
    """On a busy machine, a process may give up on its caches. That is not the fault's doing."""
    if not (monitor.was_killed and (pod := monitor.crashed_pod())):
        return False
    journal = monitor.system.session.journal
    versions = (entry.obj for entry in journal.watch(PODS).feed.after(journal.start))
    own = (each for each in versions if uid_of(each) == uid_of(pod))
    if any(is_ready(each) and exits_of(each) == exits_of(pod) - 1 for each in own):
        return False
    try:
        monitor.system.wait_until_ready()
    except SetupError:
        return False
    return True


def _systems_cluster(state: ScenarioState) -> ScenarioState:
    """The state on the cluster that is observed: that of the first system behind the proxy."""
    first = next(iter(state.proxies.by_system), None)
    return state.on(state.systems[first].cluster) if first else state


def _on_one_cluster(state: ScenarioState) -> dict[str, ProxiedSystem]:
    cluster = _systems_cluster(state).run.cluster_name
    return {n: p for n, p in state.proxies.by_system.items() if state.systems[n].cluster == cluster}


def _await_idle(proxies: Iterable[ProxiedSystem], seconds: float) -> None:
    for proxied in proxies:
        proxied.await_idle(seconds)
