"""The words that may open any sentence: `within`, `for`, `as` and `on cluster`."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gherkube.documents.variables import Variables
from gherkube.rbac.permissions import account_user
from gherkube.scenario.scenario import Scenario
from gherkube.steps.grammar import QUOTED, unquote

_PREFIX = re.compile(
    rf"""(?: (?P<timing>within|for)\s+(?P<amount>\d{{1,6}}(?:\.\d+)?)
             \s+(?P<unit>(?:milli)?second|minute)s?
           | as\s+(?P<who>manager|user|ServiceAccount)\s+(?P<name>{QUOTED})
             (?:\s+in\s+namespace\s+(?P<namespace>{QUOTED}))?
           | as\s+a\s+precondition
           | on\s+cluster\s+(?P<cluster>{QUOTED})
         )\s*,\s*""",
    re.VERBOSE,
)
_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60}


@dataclass(frozen=True)
class Prefix:
    """One prefix of a step."""

    word: str
    """within, for, manager, user, ServiceAccount, precondition or cluster."""
    seconds: float = 0
    name: str = ""
    namespace: str | None = None
    written: str = field(default="", compare=False)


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
        elif found["cluster"]:
            prefixes.append(Prefix("cluster", name=found["cluster"]))
        else:
            prefixes.append(Prefix("precondition"))
        prefixes[-1] = replace(prefixes[-1], written=found[0])
        text = text[found.end() :]
    return tuple(prefixes), text


def cluster_of(text: str, variables: Variables) -> str | None:
    """The cluster that a step's prefix names."""
    named = (prefix for prefix in split_prefixes(text)[0] if prefix.word == "cluster")
    return next((unquote(prefix.name, variables) for prefix in named), None)


@contextlib.contextmanager
def applied(prefixes: tuple[Prefix, ...], scenario: Scenario) -> Iterator[None]:
    """Put all prefixes into effect but `on cluster`, which must come before anything is read."""
    with contextlib.ExitStack() as stack:
        for prefix in prefixes:
            stack.enter_context(_effect(prefix, scenario))
        yield


def _effect(prefix: Prefix, scenario: Scenario) -> contextlib.AbstractContextManager[None]:
    if prefix.word in ("precondition", "cluster"):  # only `prove` reads the first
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
