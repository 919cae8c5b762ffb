"""Each call that a signature in signatures.txt allows is still allowed, and means the same."""

import ast
import inspect
from pathlib import Path

import gherkube
from gherkube.checks import conditions, fields
from gherkube.scenario import events


def problems_of(old: ast.arguments, function):
    """A default of `...` stands for any."""
    new = inspect.signature(function).parameters
    positional = [n for n, p in new.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    if positional[: len(old.args)] != [arg.arg for arg in old.args]:
        yield f"its positional parameters are {positional}"
    if old.vararg and not any(p.kind is p.VAR_POSITIONAL for p in new.values()):
        yield f"it lacks *{old.vararg.arg}"
    defaults = [None] * (len(old.args) - len(old.defaults)) + old.defaults + old.kw_defaults
    names = [arg.arg for arg in old.args + old.kwonlyargs]
    for name, default in zip(names, defaults, strict=True):
        if name not in new:
            yield f"it lacks {name}"
        elif default and ast.literal_eval(default) not in (..., new[name].default):
            yield f"the default of {name} is {new[name].default!r}"
    optional = [name for name, default in zip(names, defaults, strict=True) if default]
    for name, p in new.items():
        is_required = p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        if is_required and (name in optional or name not in names):
            yield f"it requires {name}"


def test_signatures(scenario):
    owners = {
        "gherkube": gherkube,
        "fields": fields,
        "conditions": conditions,
        "events": events,
        "scenario": scenario,
        "system": scenario.install("demo"),
        "shipped": scenario.shipped("demo"),
    }
    problems = []
    for line in Path(__file__).with_name("signatures.txt").read_text().splitlines():
        owner, signature = line.split(".", 1)
        (old,) = ast.parse(f"def {signature}: pass").body
        function = getattr(owners[owner], old.name)
        problems += [f"{line}: {problem}" for problem in problems_of(old.args, function)]
    assert not problems, "\n".join(problems)
