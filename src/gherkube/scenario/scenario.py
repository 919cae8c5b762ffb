"""The typed API that sentences, users' own steps and plain pytest tests all use."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from gherkube import progress
from gherkube.documents.manifests import Manifest, read_manifests
from gherkube.documents.variables import expand_text
from gherkube.errors import CleanupFailed, GherkubeError, InputError, Location, SetupError
from gherkube.interruption import INTERRUPTED, hurried
from gherkube.run.cluster_lock import lock_cluster
from gherkube.run.run import Run, unknown_system
from gherkube.scenario.access import Access
from gherkube.scenario.admission import Admission
from gherkube.scenario.claims import Claims
from gherkube.scenario.context import Context
from gherkube.scenario.control import SystemControl
from gherkube.scenario.crashes import Crashes
from gherkube.scenario.editor import Editor
from gherkube.scenario.events import Events
from gherkube.scenario.history import History
from gherkube.scenario.observer import Observer
from gherkube.scenario.output import Output
from gherkube.scenario.reconciler import Reconciler
from gherkube.scenario.requests import Requests
from gherkube.scenario.scripts import Scripts
from gherkube.scenario.seeds import Seeds
from gherkube.scenario.shipped import Shipped
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits
from gherkube.scenario.writer import Writer


class Scenario:
    """Gathers the parts of a scenario; each ability is documented on the part that has it."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.id = context.id
        self.namespace = context.namespace
        self.variables = context.variables
        self._deferred: list[Callable[[], object]] = []

        claims = Claims()
        self.waits = Waits(context)
        observer = Observer(context, self.waits)
        self._writer = writer = Writer(context, self.waits, observer, claims)
        editor = Editor(context, observer, claims)
        history = History(context, self.waits, observer, claims)
        reconciler = Reconciler(context, self.waits, observer, editor, history.recipe_writes)
        admission = Admission(context, self.waits, writer)
        self._scripts = scripts = Scripts(context)
        seeds = Seeds(context, self.waits, observer, writer, self.defer)
        events = Events(context, self.waits, history.require_evidence)
        requests = Requests(context, self.waits, self.system, history.require_evidence)

        self.apply = writer.apply
        self.create = writer.create
        self.created = writer.created
        self.delete = writer.delete
        self.recreate = writer.recreate
        self.target_of = writer.target_of

        self.add_owner = seeds.add_owner
        self.hold = seeds.hold
        self.name_of_only = seeds.name_of_only
        self.release = seeds.release
        self.seed = seeds.seed

        self.annotate = editor.annotate
        self.label = editor.label
        self.patch = editor.patch
        self.remove_field = editor.remove_field
        self.restart = editor.restart
        self.set_field = editor.set_field
        self.set_key = editor.set_key

        self.expect = observer.expect
        self.expect_absent = observer.expect_absent
        self.expect_count = observer.expect_count
        self.expect_manifests = observer.expect_manifests
        self.expect_settled = observer.expect_settled
        self.get = observer.get
        self.ref = observer.ref
        self.poll = self.waits.poll

        self.digest_of_field = history.digest_of_field
        self.digest_of_key = history.digest_of_key
        self.expect_changed = history.expect_changed
        self.expect_field_unchanged = history.expect_field_unchanged
        self.expect_not_recreated = history.expect_not_recreated
        self.expect_preserved = history.expect_preserved
        self.expect_rollouts = history.expect_rollouts
        self.expect_unchanged = history.expect_unchanged
        self.read_field = history.read_field
        self.remember = history.remember
        self.require_evidence = history.require_evidence

        self.count_requests_from_now = requests.count_from_now
        self.expect_deletion_order = requests.expect_deletion_order
        self.expect_events = events.expect
        self.expect_no_event = events.expect_none
        self.expect_no_request = requests.expect_none
        self.expect_no_writes = requests.expect_no_writes
        self.expect_request = requests.expect

        self.expect_accepted = admission.expect_accepted
        self.expect_rejected = admission.expect_rejected
        self.expect_repair = reconciler.expect_repair
        self.expect_script_output = scripts.expect_output
        self.reconcile = reconciler.reconcile
        self.reconcile_by_setting = reconciler.reconcile_by_setting
        self.run_script = scripts.run

        output = Output(context, self.waits, history, self.system)
        self.expect_log = output.expect_log
        self.expect_not_in_log = output.expect_not_in_log
        self.expect_pod_log = output.expect_pod_log
        self.expect_served = output.expect_served
        self.mark_log = output.mark_log

        crashes = Crashes(context, self.waits)
        self.expect_crash = crashes.expect_crash
        self.expect_no_restart = crashes.expect_no_restart

        access = Access(context, self.waits, observer)
        self.expect_access = access.expect_access
        self.permission = access.permission

    def target(self, kind: str, name: str, namespace: str | None = None) -> Target:
        return Target(kind, name, namespace)

    def install(self, name: str) -> SystemControl:
        """Use a system of the config. It is installed once a run."""
        context = self.context
        if name not in context.systems:
            context.systems[name] = SystemControl(context, self.waits, context.run.system(name))
            context.evidence.acted()
        return context.systems[name]

    def system(self, name: str) -> SystemControl:
        """A system that this scenario has installed."""
        if name not in self.context.run.config.systems:
            raise unknown_system(name, self.context.run.config)
        if name not in self.context.systems:
            raise InputError(f'Add `Given system "{name}" is installed` before this step.')
        return self.context.systems[name]

    def shipped(self, system: str, form: str | None = None) -> Shipped:
        """A system's manifests, or one of its `forms`. It need not be installed."""
        return Shipped(self.context, system, form)

    def expand(self, text: str) -> str:
        return expand_text(text, self.variables)

    def read(self, pattern: str, *, partial: bool = False) -> list[Manifest]:
        """The manifests of a file, directory or glob beside the feature file, variables expanded."""
        return read_manifests(pattern, self.context.directory, self.variables, partial=partial)

    def note(self, text: str) -> None:
        """Show a value that this step saw in the reports."""
        self.context.notes.append(text)

    def defer(self, undo: Callable[[], object], *, last: bool = False) -> None:
        """Call something when the scenario ends, before its objects are deleted. Newest first."""
        self._deferred.insert(0 if last else len(self._deferred), undo)

    @property
    def has_deferred(self) -> bool:
        return bool(self._deferred)

    def expect_crashes(self) -> None:
        """From now on, a system's crash does not end waits."""
        self.context.expects_crashes = True

    def within(self, seconds: float) -> contextlib.AbstractContextManager[None]:
        """Give the waits inside another time-out."""
        return self._with("timeout", min(_positive(seconds), self.context.longest_wait))

    def during(self, seconds: float) -> contextlib.AbstractContextManager[None]:
        """Demand that each check inside holds now, and in every version for that long."""
        return self._with("window", _positive(seconds))

    def acting_as(
        self, *, manager: str | None = None, user: str | None = None
    ) -> contextlib.AbstractContextManager[None]:
        """Make the writes inside under a field manager's name, or as another user."""
        if "" in (manager, user):
            raise InputError("The name to act as is empty.")
        actor = self.context.actor
        changed = dataclasses.replace(
            actor, manager=manager or actor.manager, user=user or actor.user
        )
        return self._with("actor", changed)

    def clean_up(self) -> None:
        """Restore the systems first, since they may have to finalize what is deleted."""
        self._scripts.leftovers.close()
        context = self.context
        context.expects_crashes = True
        if context.systems or self._scripts.has_run:
            context.secrets.look_into(context.namespaces)
        if INTERRUPTED.is_set():
            self._clean_up_in_a_hurry()
            return
        self._deferred += [control.restore for control in reversed(context.systems.values())]
        try:
            problems = [*self._undo(), *self._writer.clean_up(context.timeout)]
        except KeyboardInterrupt:
            self._clean_up_in_a_hurry()
            raise
        if problems:
            raise CleanupFailed("\n".join(problems))

    def _clean_up_in_a_hurry(self) -> None:
        """Never raises, since the reports are still to be written."""
        context = self.context
        context.timeout = hurried(context.timeout)
        if context.run.is_lasting and context.exclusive:
            self._deferred += [control.system.revive for control in context.systems.values()]
        try:
            problems = self._undo()
            problems += self._writer.clean_up(context.timeout) if context.run.is_lasting else []
        except Exception as error:  # noqa: BLE001 - also from a suite's own code
            problems = [f"Clean-up failed: {error}"]
        for problem in problems:
            progress.say(context.masker.text(problem))

    def _undo(self) -> list[str]:
        problems = []
        while self._deferred:
            try:
                self._deferred.pop()()
            except GherkubeError as error:
                problems.append(str(error))
        return problems

    @contextlib.contextmanager
    def _with(self, setting: str, value: object) -> Iterator[None]:
        before = getattr(self.context, setting)
        setattr(self.context, setting, value)
        try:
            yield
        finally:
            setattr(self.context, setting, before)


@contextlib.contextmanager
def open_scenario(
    run: Run,
    at: Location,
    *,
    exclusive: bool = False,
    quiet: bool = False,
    timeout: float | None = None,
) -> Iterator[Scenario]:
    """Take a turn on the cluster, make a namespace, and clean up afterwards."""
    alone = exclusive or quiet
    with lock_cluster(run.session.cluster.files, exclusive=alone):
        try:
            if quiet and (problems := run.await_namespaces(of_any_run=True)):
                raise GherkubeError(f"The cluster did not fall quiet. {problems[0]}")
            scenario = Scenario(Context(run, at, exclusive=alone, timeout=timeout))
        except GherkubeError as error:
            raise SetupError(f"The scenario's namespace could not be made: {error}") from error
        try:
            yield scenario
        finally:
            scenario.clean_up()


def _positive(seconds: float) -> float:
    if seconds <= 0:
        raise InputError("A time of 0 seconds would prove nothing.")
    return seconds
