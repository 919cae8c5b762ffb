"""`@action`, `@check`, `@trial` and `@memory`: define a sentence for pytest-bdd."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import pytest
import pytest_bdd
from pytest_bdd.parsers import StepParser

from gherkube.documents.variables import Variables
from gherkube.errors import InputError, Location
from gherkube.scenario.repeating import run_check
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.state import ScenarioState
from gherkube.steps.attachments import DOCSTRING_READERS, TABLE, read_table
from gherkube.steps.bodies import run_body
from gherkube.steps.grammar import Argument, Template
from gherkube.steps.prefixes import applied, cluster_of, split_prefixes

Role = Literal["action", "check", "trial", "memory"]
F = TypeVar("F", bound=Callable[..., object])


class SentenceOptions(TypedDict, total=False):
    """The keywords that the decorators take."""

    example: str
    """A step that uses the sentence, with any doc string or table."""
    columns: Sequence[str]
    """Of the table. One whose name ends in ? may be left out."""
    exclusive: bool
    """A scenario that uses the sentence runs alone."""
    requires: str
    """A capability, as in `@requires:`."""
    expects_crash: bool
    """In a scenario that uses the sentence, a system's crash ends no wait."""
    installs: Sequence[str]
    """Systems that the sentence installs, other than one in a `"system"` argument."""
    defines: str
    """The parameter that names a variable which the sentence sets."""
    needs_evidence: bool
    """It says that something did not happen, so `lint` looks for a reconcile before it."""
    assumes_no_fault: bool
    """It reads what a fault may rightly change, such as a log, so `chaos` leaves it out."""
    takes_window: bool
    """A trial that may begin with `for N seconds,`."""
    ignore_case: bool
    reads_file: Literal["manifests", "partial manifests"]
    """What the `"file"` argument names, so that it can be linted."""


class Sentence(StepParser):
    """A step definition: its template, its function, and the rules of its kind."""

    def __init__(
        self, role: Role, template: str, function: Callable[..., object], traits: SentenceOptions
    ) -> None:
        super().__init__(template)
        self.role = role
        self.template = Template(template, ignore_case=traits.get("ignore_case", False))
        self.function = function
        self.traits = traits

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @property
    def docstring_reader(self) -> str | None:
        """The parameter that takes the doc string, whose name says how it is read."""
        return next((name for name in DOCSTRING_READERS if name in self.parameters), None)

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("gherkube.")

    def arguments(self, text: str) -> dict[str, Argument] | None:
        return self.template.match(split_prefixes(text)[1])

    def is_matching(self, name: str) -> bool:
        return self.arguments(name) is not None

    def parse_arguments(self, name: str) -> dict[str, Any]:
        return {"text": name}

    def refuse_misuse(self, text: str, *, is_then: bool) -> None:
        if self.role == "action" and is_then:
            raise InputError(
                "This is an action. Under Then it would read as a check, and pass by doing it. "
                "Put it under Given or When."
            )
        prefixes = split_prefixes(text)[0]
        words = [prefix.word for prefix in prefixes if prefix.word != "precondition"]
        if "for" in words and self.role != "check" and not self.traits.get("takes_window"):
            raise InputError("Only a check can begin with `for N seconds,`.")
        if set(words) - {"within", "for", "cluster"} and self.role in ("check", "memory"):
            raise InputError("Only an action or a trial can begin with `as …,`.")
        groups = [{"for": "within", "ServiceAccount": "user"}.get(word, word) for word in words]
        if len(set(groups)) < len(groups):
            raise InputError("Two of this step's prefixes contradict each other. Keep one.")
        if any(p.word in ("within", "for") and not p.seconds for p in prefixes):
            raise InputError("A time of 0 seconds would prove nothing.")

    def read(
        self,
        text: str,
        docstring: str | None,
        table: Sequence[Sequence[str]] | None,
        docstring_at: Location,
        variables: Variables,
    ) -> dict[str, Any]:
        """The function's arguments that come from the step."""
        written = self.arguments(text) or {}
        values = {name: arg.read(arg.written, variables) for name, arg in written.items()}
        reader = self.docstring_reader
        for name, given, what in ((reader, docstring, "doc string"), (TABLE, table, "table")):
            parameter = self.parameters.get(name or "")
            if given is not None and parameter is None:
                raise InputError(f"This sentence takes no {what}, so it would be ignored.")
            if given is None and parameter and parameter.default is parameter.empty:
                between = ', between two lines of """' if what != "table" else ""
                raise InputError(f"This sentence needs a {what} under it{between}.")
        if reader and docstring is not None:
            values[reader] = DOCSTRING_READERS[reader](docstring, docstring_at, variables)
        if table is not None:
            values[TABLE] = read_table(table, self.traits.get("columns", ()), variables)
        return values

    def perform(
        self,
        request: pytest.FixtureRequest,
        text: str,
        docstring: str | None = None,
        datatable: list[list[str]] | None = None,
    ) -> None:
        scenario: Scenario = request.getfixturevalue("scenario")
        cluster = cluster_of(text, scenario.variables)
        with contextlib.nullcontext() if cluster is None else scenario.on_cluster(cluster):
            self._perform(request, scenario, text, docstring, datatable)

    def _perform(
        self,
        request: pytest.FixtureRequest,
        scenario: Scenario,
        text: str,
        docstring: str | None,
        datatable: list[list[str]] | None,
    ) -> None:
        state: ScenarioState = request.getfixturevalue("gherkube_state").current
        step = state.steps.current
        self.refuse_misuse(text, is_then=step.is_then)
        values = self.read(text, docstring, datatable, step.docstring_at, scenario.variables)
        arguments = {
            name: values[name] if name in values else request.getfixturevalue(name)
            for name, parameter in self.parameters.items()
            if name in values or parameter.default is parameter.empty
        }
        state.lookup.fragment = str(values.get("fragment", ""))
        is_action = self.role == "action"
        as_one = (
            state.last_action.step(is_when=step.is_when) if is_action else contextlib.nullcontext()
        )
        is_check = self.role in ("check", "trial")
        body = functools.partial(run_body, self.function, arguments, request, is_check=is_check)
        with applied(split_prefixes(text)[0], scenario), as_one:
            if self.role == "check":
                run_check(state, body)
            else:
                body()
        if is_action:
            state.evidence.record_action()
        elif self.role != "memory":
            state.last_action.forget_when()


def action(template: str, **traits: Unpack[SentenceOptions]) -> Callable[[F], F]:
    """Define a sentence that changes something. It may not stand under Then."""
    return _definer("action", template, traits)


def check(template: str, **traits: Unpack[SentenceOptions]) -> Callable[[F], F]:
    """Define a sentence that only looks. It may begin with `within` or `for N seconds,`."""
    return _definer("check", template, traits)


def trial(template: str, **traits: Unpack[SentenceOptions]) -> Callable[[F], F]:
    """Define a sentence that both acts and checks, under any keyword."""
    return _definer("trial", template, traits)


def memory(template: str, **traits: Unpack[SentenceOptions]) -> Callable[[F], F]:
    """Define a sentence that remembers something for later steps, under any keyword."""
    return _definer("memory", template, traits)


def _definer(role: Role, template: str, traits: SentenceOptions) -> Callable[[F], F]:
    def define(function: F) -> F:
        sentence = Sentence(role, template, function, traits)
        pytest_bdd.step(sentence, stacklevel=2)(sentence.perform)
        return function

    return define
