"""The methods of `Scenario` that all topics build on: names, systems, prefixes and notes."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.seen import Values
from gherkube.clusters.session import ClusterSession
from gherkube.documents.manifests import Manifest, read_manifests
from gherkube.documents.variables import expand_text
from gherkube.errors import InputError
from gherkube.kube.api import Api
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, title_of
from gherkube.masking.masker import Masker
from gherkube.masking.values import describe_each, describe_values
from gherkube.run.run import require_on_cluster
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.lookup import Lookup
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.step import RunningStep
from gherkube.scenario.system_handle import SystemHandle
from gherkube.scenario.system_monitor import SystemMonitor
from gherkube.scenario.target import Quantifier, Target
from gherkube.scenario.variables import ScenarioVariables
from gherkube.scenario.waits import Waits

F = TypeVar("F", bound=Callable[..., Any])


class ScenarioBase:
    """Names, systems, prefixes and notes."""

    def __init__(self, state: ScenarioState) -> None:
        self._first_state = state
        self._masker = state.run.masker
        self._evidence = state.evidence
        self._handles: dict[str, SystemHandle] = {}

    @property
    def id(self) -> str:
        """`${ID}`: unique to the scenario. Put it in the name of anything cluster-scoped."""
        return self._state.namespace.id

    @property
    def namespace(self) -> str:
        """`${NAMESPACE}`: the scenario's own, and the default for all objects."""
        return self._state.namespace.name

    @property
    def variables(self) -> ScenarioVariables:
        """The values of `${name}`, which a step can read and set."""
        return self._state.variables

    @property
    def is_then(self) -> bool:
        """Whether the running step stands under Then."""
        return self._step.is_then

    def target(
        self,
        kind: str,
        name: str | None = None,
        namespace: str | None = None,
        *,
        selector: str | None = None,
        quantifier: Quantifier = "the only",
    ) -> Target:
        """Name an object, or select objects by label. The kind is any word that kubectl takes.

        Example:
            web = scenario.target("Deployment", "web")
            pods = scenario.target("Pod", selector="app=web", quantifier="every")
        """
        return Target(kind, name, namespace, selector, quantifier)

    def target_of(self, obj: Object) -> Target:
        """Return the target that a manifest describes."""
        return Target.of(self._lookup.locate(obj)[0])

    def with_namespace(self, obj: Object) -> Object:
        """Return a copy of a manifest with the namespace that `apply` would give it."""
        return self._lookup.locate(obj)[1]

    def expand(self, text: str) -> str:
        """Replace each `${name}` in a text."""
        return expand_text(text, self.variables)

    def read(self, pattern: str, *, partial: bool = False) -> list[Manifest]:
        """Read the manifests of a file, directory or glob, with variables expanded.

        The pattern is relative to the feature or test file. A `partial` manifest needs only a kind.
        """
        return read_manifests(pattern, self._step.at.file.parent, self.variables, partial=partial)

    def install(self, name: str, *, release: str | None = None) -> SystemHandle:
        """Install a system of the config, once a run, and wait until it is ready.

        `release` names one of its `releases`. Only an exclusive scenario may give it.

        Example:
            operator = scenario.install("demo")
        """
        config = self._state.run.config
        require_on_cluster(name, self._step.cluster, config)
        state = self._state.on(config.systems[name].cluster)
        systems = state.systems
        if release is not None:
            self._state.require_exclusive(f'install another release of system "{name}"')
        if name not in systems.names or systems[name].system.release != release:
            if name in systems.names:  # a Background may have installed the present release
                systems[name].require_present_release()
                systems.raise_on_crash()
                if any(each.has_acted for each in self._last_action.everywhere):
                    raise InputError(
                        f'System "{name}" has seen this scenario\'s earlier steps at its present '
                        f'release, so release "{release}" would not be the first to. Install it '
                        "before any other action, also those of a Background."
                    )
            systems.install(name, release)
            if bystanders := state.bystanders:
                bystanders.record_installed()
            self._evidence.record_action()
        self._last_action.record_nothing()
        return self.system(name)

    def system(self, name: str) -> SystemHandle:
        """Return a system that this scenario has installed."""
        return self._handles.setdefault(name, SystemHandle(self._state, name))

    def within(self, seconds: float) -> AbstractContextManager[None]:
        """Give the waits in a `with` block another time-out, as `within N seconds,` does."""
        timeout = max(_positive(seconds), self._step.shortest_timeout)
        timeout = min(timeout, self._step.longest_timeout)
        return self._for_a_block("within", self._state.steps.prefixed(timeout=timeout))

    def during(self, seconds: float) -> AbstractContextManager[None]:
        """Make each check in a `with` block hold now and for that long, as `for N seconds,` does.

        Example:
            with scenario.during(2):
                scenario.expect_absent(scenario.target("Secret", "copy"))
        """
        return self._for_a_block("during", self._window(_positive(seconds)))

    def on_cluster(self, name: str) -> AbstractContextManager[None]:
        """Do all that a `with` block does on one of `clusters`, as `on cluster "…",` does.

        Example:
            with scenario.on_cluster("edge"):
                scenario.get(scenario.target("ConfigMap", "copy"))
        """
        self._state.on(name)
        return self._for_a_block("on_cluster", self._state.steps.prefixed(cluster=name))

    def on_cluster_of(self, system: str) -> AbstractContextManager[None]:
        """As `on_cluster` with a system's cluster, unless the step names one already."""
        config = self._state.run.config
        if self._step.cluster or not config.clusters or system not in config.systems:
            return contextlib.nullcontext()
        return self.on_cluster(config.systems[system].cluster)

    def acting_as(
        self, *, manager: str | None = None, user: str | None = None
    ) -> AbstractContextManager[None]:
        """Make the writes in a `with` block under another field manager, or as another user."""
        if "" in (manager, user):
            raise InputError("The name to act as is empty.")
        self._lookup.require_account(user)
        now = self._step.actor
        actor = dataclasses.replace(now, manager=manager or now.manager, user=user or now.user)
        return self._for_a_block("acting_as", self._state.steps.prefixed(actor=actor))

    def note(self, text: str) -> None:
        """Show a value that this step saw in the reports."""
        self._step.notes.append(text)

    def warn(self, code: str, message: str) -> None:
        """Let the verdict stand, with a warning. An author acknowledges it by its `code`."""
        self._step.warn(code, message)

    def defer(self, undo: Callable[[], object], *, last: bool = False) -> None:
        """Call a function when the scenario ends, before its objects are deleted.

        The newest is called first, unless it is to be the `last`.
        """
        self._state.cleanup.defer(self._on_this_cluster(undo), last=last)

    @property
    def _step(self) -> RunningStep:
        return self._first_state.steps.current

    @property
    def _state(self) -> ScenarioState:
        return self._first_state.current

    @property
    def _session(self) -> ClusterSession:
        return self._state.run.session

    @property
    def _api(self) -> Api:
        return self._session.api

    @property
    def _lookup(self) -> Lookup:
        return self._state.lookup

    @property
    def _waits(self) -> Waits:
        return self._state.waits

    @property
    def _last_action(self) -> LastAction:
        return self._state.last_action

    def _for_a_block(
        self, name: str, manager: AbstractContextManager[None]
    ) -> AbstractContextManager[None]:
        """Warn of a context manager until it is entered."""
        warnings = self._step.warnings
        warnings.append(warning := ("no-effect", f"`{name}` does nothing without `with`."))

        @contextlib.contextmanager
        def entered() -> Iterator[None]:
            with contextlib.suppress(ValueError):
                warnings.remove(warning)
            with manager:
                yield

        return entered()

    @contextlib.contextmanager
    def _window(self, seconds: float) -> Iterator[None]:
        end = time.monotonic() + seconds
        with self._state.steps.prefixed(window=seconds):
            yield
        if time.monotonic() < end:
            doubt = "Nothing waited out the window: an `assert` looks only once."
            self.warn("no-effect", f"{doubt} Use `expect` or `poll`.")

    def _on_this_cluster(self, function: Callable[[], object]) -> Callable[[], object]:
        """Bind a function to the running step's cluster, for a later step to call."""
        cluster = self._step.cluster

        def bound() -> object:
            with self._state.steps.prefixed(cluster=cluster):
                return function()

        return bound

    def _monitor(self, system: str | SystemHandle) -> SystemMonitor:
        return self._state.systems[system if isinstance(system, str) else system.name]

    def _watched_until(self, kind: Kind, namespace: str | None) -> int:
        """Return a resourceVersion that is known to precede the next read or write of a kind."""
        watch = self._session.journal.watch(kind, self._lookup.namespace_for(kind, namespace))
        return watch.past_resource_version

    def _note_values(
        self, objects: Sequence[Object], values_of: Callable[[Object], Values]
    ) -> None:
        """Show some fields of each object in the reports."""
        self._step.notes.extend(
            describe_each(objects, lambda obj: describe_values(self._masker, obj, values_of(obj)))
        )

    def _describe(self, obj: Object, mismatches: Iterable[Mismatch]) -> list[str]:
        return describe(self._masker, obj, mismatches)


def on_systems_cluster(method: F) -> F:
    """Run a method whose first argument may be a system on that system's cluster by default."""

    @functools.wraps(method)
    def located(self: ScenarioBase, *arguments: Any, **keywords: Any) -> Any:
        who = arguments[0] if arguments else keywords.get("system", keywords.get("who"))
        name = who.name if isinstance(who, SystemHandle) else who
        with self.on_cluster_of(name) if isinstance(name, str) else contextlib.nullcontext():
            return method(self, *arguments, **keywords)

    return cast(F, located)


def describe(masker: Masker, obj: Object, mismatches: Iterable[Mismatch]) -> list[str]:
    """Render an object's mismatches as masked lines."""
    return [f"{title_of(obj)}: {m.render(masker.formatter_for(obj))}" for m in mismatches]


def _positive(seconds: float) -> float:
    if seconds <= 0:
        raise InputError("A time of 0 seconds would prove nothing.")
    return seconds
