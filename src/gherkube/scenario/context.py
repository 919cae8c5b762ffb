"""The state that the parts of one scenario share."""

from __future__ import annotations

import itertools
import secrets
import string
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.selectors import Selector
from gherkube.errors import InputError, Location
from gherkube.kube.api import HARNESS, Listing, Ref, with_run_label
from gherkube.kube.audit import AUDIT_LIMIT
from gherkube.kube.discovery import NAMESPACES, Kind
from gherkube.kube.objects import Object, namespace_of, resource_version_of, title_of
from gherkube.kube.view import Query, View
from gherkube.run.run import Run
from gherkube.scenario.target import Target
from gherkube.scenario.variables import ScenarioVariables

if TYPE_CHECKING:
    from gherkube.scenario.control import SystemControl


class Evidence:
    """Orders the scenario's actions and the system's chances to react to them."""

    def __init__(self) -> None:
        self._clock = itertools.count(1)
        self._last_action = self._last_chance = 0
        self.caveat = ""
        """Why the last reconcile did not count."""

    def now(self) -> int:
        return next(self._clock)

    def acted(self) -> None:
        self._last_action, self.caveat = self.now(), ""

    def gave_chance(self) -> None:
        self._last_chance = self.now()

    def had_chance(self, since: int = 0) -> bool:
        return self._last_chance > max(self._last_action, since)


class Context:
    def __init__(self, run: Run, at: Location, *, exclusive: bool, timeout: float | None) -> None:
        self.run = run
        self.session = run.session
        self.api = self.session.api
        self.journal = self.session.journal
        self.masker = run.masker
        self.secrets = run.secrets
        self.exclusive = exclusive
        self.at = at
        """The step that is running."""
        self.docstring_at = at
        self.is_then = False
        self.directory: Path = at.file.parent
        self.id = _unique_id()
        self.namespace = f"gherkube-{self.id}"
        self.variables = ScenarioVariables(
            {**run.variables, "NAMESPACE": self.namespace, "ID": self.id}
        )
        self.timeout = timeout or run.config.timeout
        self.longest_wait = float("inf")
        """What `within` may ask for at most."""
        self.window: float | None = None
        self.actor = HARNESS
        self.evidence = Evidence()
        self.systems: dict[str, SystemControl] = {}
        self.expects_crashes = False
        self.own_groups: set[str] = set()
        """API groups that the scenario has written to; these win where a kind is ambiguous."""
        self.looked_at: dict[Query, Listing | None] = {}
        """What the scenario has named, and how that stood when it first looked."""
        self.step_queries: list[Query] = []
        self.notes: list[str] = []
        self.audit = self.session.audit_from_now(limit=AUDIT_LIMIT)
        self.namespace_object = self._create_namespace()
        self.journal.begin(resource_version_of(self.namespace_object))

    def begin_step(self, at: Location, docstring_at: Location, *, is_then: bool) -> None:
        self.at, self.docstring_at, self.is_then = at, docstring_at, is_then
        self.step_queries, self.notes = [], []

    @property
    def namespaces(self) -> set[str]:
        """Its own, those that it has looked into, and its systems'."""
        workloads = (obj for control in self.systems.values() for obj in control.pods.workloads)
        others = [*(query.namespace for query in self.looked_at), *map(namespace_of, workloads)]
        return {self.namespace, *filter(None, others)}

    def kind(self, word: str) -> Kind:
        if word == "system":
            raise InputError(
                '"system" is not a kind, and this sentence does not apply to a system.'
            )
        return self.api.discovery.resolve(word, self.own_groups)

    def query(self, target: Target) -> Query:
        kind = self.kind(target.kind)
        if target.name is not None and (not target.name.strip() or "/" in target.name):
            raise InputError(f'"{target.name}" cannot be the name of a {kind.name}.')
        selector = None if target.selector is None else Selector(target.selector)
        return Query(kind, self.namespace_for(kind, target.namespace), target.name, selector)

    def namespace_for(self, kind: Kind, written: str | None) -> str | None:
        if written is not None and not kind.namespaced:
            raise InputError(f"A {kind.name} is in no namespace. Leave out `in namespace`.")
        if written is not None and not written.strip():
            raise InputError("The namespace's name is empty.")
        return (written or self.namespace) if kind.namespaced else None

    def view(self, query: Query, start: Listing | None = None) -> View:
        view = View(self.journal, query, start)
        self.look_at(query, Listing(view.objects, view.resource_version))
        return view

    def look_at(self, query: Query, state: Listing | None = None) -> None:
        """Watch these objects, and show them if the step fails."""
        self.journal.watch(query.kind)
        self.looked_at.setdefault(query, state)
        self.step_queries.append(query)

    def describe(self, obj: Object, mismatches: Iterable[Mismatch]) -> list[str]:
        """Mismatches as lines fit to be shown."""
        return [f"{title_of(obj)}: {m.render(self.masker.formatter_for(obj))}" for m in mismatches]

    def _create_namespace(self) -> Object:
        metadata = {"name": self.namespace, "labels": self.run.config.namespace.labels}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        return self.api.create(
            Ref.of(NAMESPACES, namespace), with_run_label(namespace, self.run.id)
        )


def _unique_id() -> str:
    """Starts with a letter, so that it is a valid name, and never a number to YAML."""
    tail = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(7))
    return secrets.choice(string.ascii_lowercase) + "".join(tail)
