"""Opens a scenario: puts together the parts that live as long as it does, and closes them."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator

from gherkube.errors import GherkubeError, InputError, Location, SetupError
from gherkube.kube.objects import namespace_of
from gherkube.kube.view import Query
from gherkube.run.cluster_lock import lock_cluster
from gherkube.run.run import Run
from gherkube.scenario.bystanders import Bystanders
from gherkube.scenario.cleanup import Cleanup
from gherkube.scenario.evidence import EvidenceTracker
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.leftovers import Leftovers
from gherkube.scenario.lookup import Lookup
from gherkube.scenario.namespace import ScenarioNamespace, missing_labels
from gherkube.scenario.proxies import Proxies
from gherkube.scenario.settling import Settling
from gherkube.scenario.simulated_pods import time_out_hints
from gherkube.scenario.step import Steps
from gherkube.scenario.system_monitor import InstalledSystems
from gherkube.scenario.variables import ScenarioVariables
from gherkube.scenario.waits import Waits
from gherkube.scenario.written_fields import WrittenFields


class ScenarioState:
    """The parts of one scenario on one cluster. Each changes only through its own methods.

    What outlives the scenario is in `run.session`, and what a step changes is in `steps.current`.
    `on` gives the state on another cluster, with the same steps, variables, evidence and systems.
    """

    def __init__(
        self,
        run: Run,
        steps: Steps,
        exclusive: bool,
        locks: contextlib.ExitStack,
        first: ScenarioState | None = None,
    ) -> None:
        """Create the scenario's namespace, and begin the journal there."""
        self.run, self.steps, self.exclusive = run, steps, exclusive
        self._first: ScenarioState = first or self
        self.by_cluster: dict[str, ScenarioState] = first.by_cluster if first else {}
        self.locks = locks
        session = run.session
        run.watch_secrets()
        self.namespace: ScenarioNamespace = self.locks.enter_context(
            ScenarioNamespace.open(session, first.namespace.id if first else None)
        )
        session.journal.begin(self.namespace.resource_version)
        built_in = {"NAMESPACE": self.namespace.name, "ID": self.namespace.id}
        self.systems: InstalledSystems = InstalledSystems(
            run, self.namespace.id, exclusive=exclusive, first=first.systems if first else None
        )
        self.evidence: EvidenceTracker = first.evidence if first else EvidenceTracker()
        self.variables: ScenarioVariables = (
            first.variables if first else ScenarioVariables({**run.config.variables, **built_in})
        )
        self.written = WrittenFields()
        self.last_action: LastAction = LastAction(session.api, self.namespace.ref)
        self.bystanders: Bystanders | None = None
        """The objects that are not the scenario's. Only a borrowed namespace has any."""
        if self.namespace.is_borrowed:
            is_late = any(each.last_action.has_acted for each in self.by_cluster.values())
            self.bystanders = Bystanders(
                session, self.namespace, steps, self.systems, self.last_action, is_late=is_late
            )
        self.lookup = Lookup(session, self.namespace.name, steps, run.cluster_name, self.bystanders)
        self.leftovers: Leftovers | None = None
        if self.bystanders:
            self.leftovers = Leftovers(session, self.namespace, steps, self.lookup, self.bystanders)
        journal, systems, last_action = session.journal, self.systems, self.last_action
        self.cleanup: Cleanup = Cleanup(
            run, self.namespace, steps, first.cleanup if first else None, self.leftovers
        )
        self.proxies: Proxies = first.proxies if first else Proxies(run, systems, self.cleanup)
        parts = journal, steps, systems, self.evidence, last_action, run.masker
        self.waits = Waits(*parts, self._hints, self.proxies.await_recovery)
        seconds = run.config.settling_time
        self.settling = Settling(journal, steps, systems, last_action, self.waits, seconds)
        self.by_cluster[run.cluster_name] = self
        if first:
            last_action.join(journal, first.last_action, first.run.session.journal)

    def on(
        self, cluster: str, *, quiet: bool = False, installs_first: Collection[str] = ()
    ) -> ScenarioState:
        """Return the state on a cluster. The first call starts it, and creates the namespace."""
        if cluster not in self.by_cluster:
            run = self.run.on(cluster)
            with contextlib.ExitStack() as locks:  # freed at once if the scenario cannot begin
                locks.enter_context(
                    _turn(run, installs_first, exclusive=self.exclusive, quiet=quiet)
                )
                _begin(run, self.steps, self.exclusive, locks, self._first)
                self._first.locks.push(locks.pop_all())
        return self.by_cluster[cluster]

    @property
    def current(self) -> ScenarioState:
        """The state on the cluster that the running step names, or else on the default one."""
        cluster = self.steps.current.cluster
        return self._first if cluster is None else self.on(cluster)

    @property
    def on_each_cluster(self) -> list[ScenarioState]:
        """The state on each cluster that the scenario has used, the default one first."""
        return list(self.by_cluster.values())

    @property
    def queries(self) -> list[Query]:
        """The objects on this cluster that the running step has named."""
        return self.steps.current.queries_on(self.run.cluster_name)

    @property
    def namespaces(self) -> set[str]:
        """The scenario's own, those that it has looked into, and its systems'."""
        here = (monitor for monitor in self.systems if monitor.cluster == self.run.cluster_name)
        workloads = (obj for monitor in here for obj in monitor.pods.workloads)
        others = [*(q.namespace for q in self.lookup.watched), *map(namespace_of, workloads)]
        return {self.namespace.name, *filter(None, others)}

    def warn_of_borrowed_namespace(self) -> None:
        """Say, once the steps have passed, where that means less than in a new namespace."""
        states = [each for each in self.on_each_cluster if each.leftovers]
        for each in states:
            if labels := missing_labels(each.run.session, each.namespace.name):
                self.steps.current.warn(
                    "namespace-labels",
                    f'Namespace "{each.namespace.name}" cannot be seen to have {", ".join(labels)} '
                    "of `namespace.labels`, and is not changed.",
                )
        unseen = [monitor.name for monitor in self.systems if monitor.pods.hidden]
        if unseen and not any(each.leftovers.operators() for each in states if each.leftovers):
            self.steps.current.warn(
                "system-unseen",
                f'Nothing shows that system "{unseen[0]}" was running: you may not see its pods, '
                "and no operator wrote what the steps looked at. Check for something that it does.",
            )

    def _hints(self, problems: list[str]) -> list[str]:
        return time_out_hints(self.run.session, self.namespace.name, self.queries, problems)

    def require_exclusive(self, what: str) -> None:
        if not self.exclusive:
            raise InputError(
                f"Only a scenario that runs alone may {what}. Tag it @exclusive; a Python test "
                "takes @pytest.mark.exclusive."
            )


@contextlib.contextmanager
def open_scenario(
    run: Run,
    at: Location,
    *,
    exclusive: bool = False,
    quiet: bool = False,
    timeout: float | None = None,
    clusters: Iterable[str] = (),
    installs_first: Collection[str] = (),
) -> Iterator[ScenarioState]:
    """Lock the cluster, create a namespace, and clean up afterwards.

    The same happens on each of `clusters` now, and on any other when a step first names it.
    `installs_first` are the systems whose release the scenario chooses before it does anything.
    """
    exclusive = exclusive or quiet
    with (
        _turn(run, installs_first, exclusive=exclusive, quiet=quiet),
        contextlib.ExitStack() as locks,
    ):
        state = _begin(run, Steps(at, timeout or run.config.timeout), exclusive, locks)
        try:
            for cluster in sorted(clusters):  # in one order, so that no two runs deadlock
                state.on(cluster, quiet=quiet, installs_first=installs_first)
            yield state
        finally:
            _end(state)


@contextlib.contextmanager
def _turn(
    run: Run, installs_first: Collection[str], *, exclusive: bool, quiet: bool
) -> Iterator[None]:
    is_alone = exclusive or run.session.namespace is not None
    with lock_cluster(run.session.cluster.files, exclusive=is_alone):
        run.reset_releases(but=installs_first)  # or an earlier scenario's would answer the steps
        if quiet and (problems := run.await_namespaces(of_any_run=True)):
            raise SetupError(f"The cluster did not fall quiet. {problems[0]}")
        yield


def _begin(
    run: Run,
    steps: Steps,
    exclusive: bool,
    locks: contextlib.ExitStack,
    first: ScenarioState | None = None,
) -> ScenarioState:
    try:
        return ScenarioState(run, steps, exclusive, locks, first)
    except GherkubeError as error:
        if name := run.config.namespace.name:
            raise SetupError(
                f'Namespace "{name}" cannot be used{run.where}: {error}\n'
                "It must exist, and you need `admin` there or the Role in docs/existing-cluster.md."
            ) from error
        message = f"The scenario's namespace could not be made{run.where}: {error}"
        raise SetupError(message) from error


def _end(state: ScenarioState) -> None:
    has_run_scripts = state.cleanup.kill_scripts()
    state.systems.allow_crashes()
    if state.systems or has_run_scripts:  # either may have printed a Secret that no step named
        for each in state.on_each_cluster:
            each.run.watch_secrets().learn_namespaces(each.namespaces)
    state.cleanup.run([monitor.system for monitor in state.systems])
