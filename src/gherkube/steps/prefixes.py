"""The words that may open any sentence: `within`, `for` and `as`."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gherkube.rbac.permissions import account_user
from gherkube.scenario.scenario import Scenario
from gherkube.steps.grammar import QUOTED, unquote

_PREFIX = re.compile(
    rf"""(?: (?P<timing>within|for)\s+(?P<amount>\d{{1,6}}(?:\.\d+)?)
             \s+(?P<unit>(?:milli)?second|minute)s?
           | as\s+(?P<who>manager|user|ServiceAccount)\s+(?P<name>{QUOTED})
             (?:\s+in\s+namespace\s+(?P<namespace>{QUOTED}))?
           | as\s+a\s+precondition
         )\s*,\s*""",
    re.VERBOSE,
)
_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60}


@dataclass(frozen=True)
class Prefix:
    """One prefix of a step."""

    word: str
    """within, for, manager, user, ServiceAccount or precondition."""
    seconds: float = 0
    name: str = ""
    namespace: str | None = None


@functools.lru_cache(maxsize=256)
def split_prefixes(text: str) -> tuple[tuple[Prefix, ...], str]:
    """A step's prefixes, and the sentence that follows them."""
    prefixes = []
    while found := _PREFIX.match(text):
        if found["timing"]:
            seconds = float(found["amount"]) * _SECONDS[found["unit"]]
            prefixes.append(Prefix(found["timing"], seconds))
        elif found["who"]:
            prefixes.append(Prefix(found["who"], name=found["name"], namespace=found["namespace"]))
        else:
            prefixes.append(Prefix("precondition"))
        text = text[found.end() :]
    return tuple(prefixes), text


@contextlib.contextmanager
def applied(prefixes: tuple[Prefix, ...], scenario: Scenario) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for prefix in prefixes:
            stack.enter_context(_effect(prefix, scenario))
        yield


def _effect(prefix: Prefix, scenario: Scenario) -> contextlib.AbstractContextManager[None]:
    if prefix.word == "precondition":  # only `prove` reads it
        return contextlib.nullcontext()
    if prefix.word == "within":
        return scenario.within(prefix.seconds)
    if prefix.word == "for":
        return scenario.during(prefix.seconds)
    name = unquote(prefix.name, scenario.variables)
    if prefix.word == "manager":
        return scenario.acting_as(manager=name)
    if prefix.word == "ServiceAccount":
        written = prefix.namespace
        namespace = unquote(written, scenario.variables) if written else scenario.namespace
        name = account_user(namespace, name)
    return scenario.acting_as(user=name)
