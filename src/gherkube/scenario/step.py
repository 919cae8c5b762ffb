"""The step that is running: where it is written, its prefixes, and what it has seen."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from gherkube.errors import Location
from gherkube.kube.api import HARNESS, Actor, Ref
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.view import Query, View
from gherkube.masking.masker import Masker
from gherkube.masking.values import describe_each, describe_object, within_limits

Expectation = tuple[Sequence[View], Callable[[], list[str]]]
"""The views that a check reads, and its function that finds problems. A poll has no views."""


@dataclass(frozen=True)
class RunningStep:
    """One step. A plain pytest test counts as a single one."""

    at: Location
    docstring_at: Location
    timeout: float
    longest_timeout: float = float("inf")
    """What `within` may ask for at most."""
    shortest_timeout: float = 0.0
    """What `within` gets at least."""
    window: float | None = None
    """The seconds of `for N seconds,`."""
    actor: Actor = HARNESS
    cluster: str | None = None
    """The name in `on cluster "…",`."""
    is_then: bool = False
    is_when: bool = False
    notes: list[str] = field(default_factory=list)
    """The values that it saw, for the reports."""
    objects_read: dict[str, Object] = field(default_factory=dict)
    """By uid. The reports show these for a check that has no notes."""
    evidence: list[str] = field(default_factory=list)
    """What showed that the system had its turn, if it says that something did not happen."""
    warnings: list[tuple[str, str]] = field(default_factory=list)
    """A code and a message for each thing that gherkube could not tell."""
    queries: list[Query] = field(default_factory=list)
    """The objects that it named, whose changes are shown if it fails."""
    query_clusters: list[str] = field(default_factory=list)
    """The cluster of each of `queries`."""
    expectations: list[Expectation] = field(default_factory=list)
    """What it waited for. `prove` tries these on earlier versions."""
    deleted: list[Ref] = field(default_factory=list)
    is_guard: bool = False
    """Whether it had a window, or asked for evidence."""

    def queries_on(self, cluster: str) -> list[Query]:
        named = zip(self.queries, self.query_clusters, strict=True)
        return [query for query, where in named if where == cluster]

    def record_read(self, objects: Iterable[Object]) -> None:
        self.objects_read.update((uid_of(obj), obj) for obj in objects)

    def seen(self, masker: Masker, *, is_check: bool) -> list[str]:
        """Say what the step saw, once it has ended."""
        notes = self.notes
        if is_check and not notes:
            notes = describe_each(
                list(self.objects_read.values()), partial(describe_object, masker)
            )
        evidence = [f"the evidence: {what}" for what in dict.fromkeys(self.evidence)]
        return within_limits(masker, notes) + evidence

    def warn(self, code: str, message: str) -> None:
        """Note a warning once, though a wait may evaluate its check many times."""
        if (code, message) not in self.warnings:
            self.warnings.append((code, message))


class Steps:
    """Keeps a scenario's current step."""

    def __init__(self, at: Location, timeout: float) -> None:
        self._timeout = timeout
        self.current = RunningStep(at, at, timeout)

    def begin(
        self, at: Location, docstring_at: Location, *, is_then: bool, is_when: bool = False
    ) -> None:
        """Start the next step. A prefix that a fixture holds open stays in force."""
        self._change(at=at, docstring_at=docstring_at, is_then=is_then, is_when=is_when)
        self._change(notes=[], objects_read={}, evidence=[])
        self._change(warnings=[], queries=[], query_clusters=[])
        self._change(expectations=[], deleted=[], is_guard=self.current.window is not None)

    def mark_guard(self) -> None:
        """Note that the current step says that something did not happen."""
        self._change(is_guard=True)

    def extend_default_timeout(self, seconds: float) -> None:
        """Let no wait end sooner from now on, unless its step says `within`."""
        self._timeout = max(self._timeout, seconds)
        self._change(timeout=self._timeout)

    def extend_timeout(self, seconds: float) -> None:
        """Let no wait end sooner from now on, whatever a step asks for."""
        self.extend_default_timeout(seconds)
        self._change(shortest_timeout=seconds)

    def limit_timeout(self, seconds: float) -> None:
        """Let no wait take longer from now on, whatever a step asks for."""
        self._change(longest_timeout=seconds, timeout=min(self._timeout, seconds))

    @contextlib.contextmanager
    def prefixed(self, **changes: Any) -> Iterator[None]:
        """Change the time-out, window, actor or cluster for the length of a `with` block."""
        before = {name: getattr(self.current, name) for name in changes}
        self._change(**changes)
        if self.current.window is not None:
            self.mark_guard()
        try:
            yield
        finally:
            self._change(**before)

    def _change(self, **changes: Any) -> None:
        self.current = replace(self.current, **changes)
