"""Paths as tuples of keys, indexes, filters and wildcards: what they find, and their text."""

import json
from dataclasses import dataclass

EVERY = "*"
MISSING = object()


@dataclass(frozen=True)
class Filter:
    key: str
    value: object


def json_type(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def same(a, b):
    return json_type(a) == json_type(b) and a == b


def find(value, path):
    """Every value at the path."""
    if not path:
        return [value]
    step, children = path[0], []
    if isinstance(value, dict) and step in value:
        children = [value[step]]
    elif isinstance(value, list) and step == EVERY:
        children = value
    elif isinstance(value, list) and isinstance(step, Filter):
        children = [item for item in value if same(at(item, (step.key,)), step.value)]
    elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
        children = [value[step]]
    return [found for child in children for found in find(child, path[1:])]


def at(value, path):
    return next(iter(find(value, path)), MISSING)


def put(obj, path, value):
    """Set the field in place, or remove it if the value is MISSING."""
    for step in path[:-1]:
        obj = obj.setdefault(step, {}) if isinstance(step, str) else at(obj, (step,))
    if value is MISSING:
        obj.pop(path[-1], None)
    else:
        obj[path[-1]] = value


def nested(path, value):
    """The partial object that has the value at the path."""
    for step in reversed(path):
        if isinstance(step, Filter):
            value = [{step.key: step.value} | (value if isinstance(value, dict) else {})]
        else:
            value = {step: value} if isinstance(step, str) and step != EVERY else [value]
    return value


def literal(value):
    """As in a filter or in CEL."""
    return f"'{value}'" if isinstance(value, str) else json.dumps(value)


def json_path(random, path):
    """The text of a path, in any of its spellings."""

    def spell(step):
        if isinstance(step, Filter):
            return f"[?(@.{step.key}=={literal(step.value)})]"
        if isinstance(step, int) or step == EVERY:
            return f"[{step}]"
        is_bracketed = random.random() < (0.5 if "." in step else 0.05)
        return f"['{step}']" if is_bracketed else "." + step.replace(".", r"\.")

    return random.choice(["%s"] * 8 + ["{%s}", "$%s"]) % "".join(map(spell, path))


def cel_path(path):
    return "self" + "".join(
        f".{step}" if str(step).isidentifier() else f"[{literal(step)}]" for step in path
    )


def pointer(path):
    return "".join("/" + str(step).replace("/", "~1") for step in path)
