"""Opens a scenario: puts together the parts that live as long as it does, and closes them."""

import contextlib
from collections.abc import Iterator

from gherkube.errors import GherkubeError, InputError, Location, SetupError
from gherkube.kube.objects import namespace_of
from gherkube.run.cluster_lock import lock_cluster
from gherkube.run.run import Run
from gherkube.scenario.cleanup import Cleanup
from gherkube.scenario.evidence import EvidenceTracker
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.lookup import Lookup
from gherkube.scenario.namespace import ScenarioNamespace
from gherkube.scenario.settling import Settling
from gherkube.scenario.step import Steps
from gherkube.scenario.system_monitor import InstalledSystems
from gherkube.scenario.variables import ScenarioVariables
from gherkube.scenario.waits import Waits
from gherkube.scenario.written_fields import WrittenFields


class ScenarioState:
    """The parts of one scenario. Each changes only through its own methods.

    What outlives the scenario is in `run.session`, and what a step changes is in `steps.current`.
    """

    def __init__(self, run: Run, steps: Steps, exclusive: bool) -> None:
        """Create the scenario's namespace, and begin the journal there."""
        self.run, self.steps, self.exclusive = run, steps, exclusive
        session = run.session
        run.watch_secrets()
        self.namespace = ScenarioNamespace.create(session)
        session.journal.begin(self.namespace.resource_version)
        built_in = {"NAMESPACE": self.namespace.name, "ID": self.namespace.id}
        self.systems = InstalledSystems(run, self.namespace.id, exclusive=exclusive)
        self.evidence = EvidenceTracker()
        self.variables = ScenarioVariables({**run.config.variables, **built_in})
        self.lookup = Lookup(session, self.namespace.name, steps)
        self.written = WrittenFields()
        self.last_action = LastAction(session.api, self.namespace.name)
        journal, systems, last_action = session.journal, self.systems, self.last_action
        self.waits = Waits(journal, steps, systems, self.evidence, last_action, run.masker)
        seconds = run.config.settling_time
        self.settling = Settling(journal, steps, systems, last_action, self.waits, seconds)
        self.cleanup = Cleanup(run, self.namespace, steps)

    @property
    def namespaces(self) -> set[str]:
        """The scenario's own, those that it has looked into, and its systems'."""
        workloads = (obj for monitor in self.systems for obj in monitor.pods.workloads)
        others = [*(q.namespace for q in self.lookup.watched), *map(namespace_of, workloads)]
        return {self.namespace.name, *filter(None, others)}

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
) -> Iterator[ScenarioState]:
    """Lock the cluster, create a namespace, and clean up afterwards."""
    exclusive = exclusive or quiet
    with lock_cluster(run.session.cluster.files, exclusive=exclusive):
        if quiet and (problems := run.await_namespaces(of_any_run=True)):
            raise SetupError(f"The cluster did not fall quiet. {problems[0]}")
        try:
            state = ScenarioState(run, Steps(at, timeout or run.config.timeout), exclusive)
        except GherkubeError as error:
            raise SetupError(f"The scenario's namespace could not be made: {error}") from error
        try:
            yield state
        finally:
            _end(state)


def _end(state: ScenarioState) -> None:
    has_run_scripts = state.cleanup.kill_scripts()
    state.systems.allow_crashes()
    if state.systems or has_run_scripts:  # either may have printed a Secret that no step named
        state.run.watch_secrets().learn_namespaces(state.namespaces)
    state.cleanup.run([monitor.system for monitor in state.systems])
