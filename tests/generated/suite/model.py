"""The right verdict of a check of one object, by the documented rules. It uses no gherkube code.

Each function returns True for a pass and False for a failure. It raises `Refused` where a rule
forbids a pass whatever the values are, and `Undecided` where the rules allow either verdict.
"""

import base64
import itertools
import re
from fractions import Fraction

from kinds import PASSWORDS, SCHEMAS, List, Map, Open, Scalar, Struct, encoded
from paths import EVERY, MISSING, Filter, at, find, json_type, same

ANYTHING = Open(Struct({}))
JSON_TYPES = {
    "string": {"str"},
    "bytes": {"str"},
    "integer": {"number"},
    "number": {"number"},
    "boolean": {"bool"},
    "quantity": {"str", "number"},
}


class Refused(Exception):
    """The check must not pass, for the reason given."""


class Undecided(Exception):
    """The rules leave the verdict open."""


def field(obj, path, relation, value):
    """`field "path" is VALUE`, and its other relations."""
    schema, found = schema_at(obj, path), find(obj, path)
    if EVERY in path or len(found) > 1:
        if relation != "contains":
            raise Undecided
        return _contains(schema, found, value)
    if not found and _is_counter(schema):
        if relation == "is not" and value != 0:
            raise Undecided
        found = [0]
    if not found:
        return False
    actual = found[0]
    if relation == "contains":
        if isinstance(actual, list):
            return _contains(schema.of, actual, value)
        if _type(schema) in ("bytes", "quantity"):
            raise Undecided
        return isinstance(actual, str) and isinstance(value, str) and value in actual
    if value is None:
        return relation == "is not"
    _check_type(schema, value, actual)
    if relation in ("is", "is not"):
        return _equal(schema, actual, value) == (relation == "is")
    if _type(schema) == "quantity":
        actual, value = _quantity(actual), _quantity(value)
    elif json_type(actual) != "number":
        raise Undecided
    return actual > value if relation == "is greater than" else actual < value


def absent(obj, path):
    """`field "path" is absent`."""
    schema = schema_at(obj, path)
    if find(obj, path):
        return False
    for depth, step in enumerate(path):
        if isinstance(step, Filter) and not step.value:
            items = find(obj, (*path[:depth], EVERY))
            if lacking := [item for item in items if step.key not in item]:
                key = schema_at(obj, (*path[:depth], 0, step.key))
                if key.omits_zero and find(lacking, (EVERY, *path[depth + 1 :])):
                    raise Refused("an omitted zero")
                raise Undecided
    if getattr(schema, "omits_zero", False):
        raise Undecided  # it may mean "is zero", or be true only because of that
    return True


def matches(obj, pattern, *, exactly=False):
    obj, schema = _with_string_data(obj)
    _check_pattern(schema, pattern, obj)
    return _fits(schema, pattern, obj, exactly, lambda leaf, _: _is_counter(leaf))


def does_not_match(obj, pattern):
    obj, schema = _with_string_data(obj)
    _check_pattern(schema, pattern, obj)
    if _fits(schema, pattern, obj, False, lambda *_: False):
        return False

    def surely_omitted(leaf, has_parent):
        return has_parent and getattr(leaf, "omits_zero", False)

    if _fits(schema, pattern, obj, False, surely_omitted):
        raise Refused("an omitted zero")
    if _fits(schema, pattern, obj, False, lambda *_: True):
        raise Undecided  # an operator's own types may omit a zero too
    return True


def cel_equals(obj, path, value, *, negated):
    """`self.path == value`. Reading a field that is not there is an error in CEL."""
    schema, actual = schema_at(obj, path), at(obj, path)
    if _type(schema) == "quantity":
        raise Undecided
    _check_type(schema, value, actual)
    if actual is MISSING and _is_counter(schema):
        if negated and value != 0:
            raise Undecided
        actual = 0
    return actual is not MISSING and same(actual, value) != negated


def cel_has(obj, path, *, negated):
    """`has(self.path)`."""
    schema = schema_at(obj, path)
    if not find(obj, path[:-1]):
        return False
    if not find(obj, path) and getattr(schema, "omits_zero", False):
        raise Undecided
    return bool(find(obj, path)) != negated


def cel_exists(obj, path, *, negated):
    """`self.list.exists(x, x.key == value)`, for a path that ends in a filter."""
    schema_at(obj, path)
    if (items := at(obj, path[:-1])) is MISSING:
        return False
    if any(path[-1].key not in item for item in items):
        raise Undecided  # CEL forgives the error in one item only if another decides
    return bool(find(obj, path)) != negated


def schema_at(obj, path):
    schema = SCHEMAS[obj["kind"]]
    if obj["kind"] == "Secret" and path[0] == "stringData":
        raise Refused("a write-only field")
    for depth, step in enumerate(path):
        if isinstance(schema, Open):
            parent = at(obj, path[:depth])
            if parent is not MISSING and not (isinstance(parent, dict) and isinstance(step, str)):
                raise Refused("a path that the object's own types rule out")
        schema = _child(schema, step)
        if isinstance(step, Filter):
            try:
                _check_type(_child(schema, step.key), step.value, MISSING)
            except Refused as refusal:
                raise Refused(f"a filter with {refusal}") from None
    return schema


def _child(schema, step):
    is_key = isinstance(step, str) and step != EVERY
    if schema is ANYTHING or (isinstance(schema, Open) and is_key):
        return ANYTHING
    if isinstance(schema, Struct) and is_key:
        if step not in schema.fields:
            raise Refused("a field that the kind does not have")
        return schema.fields[step]
    if isinstance(schema, Map if is_key else List):
        return schema.of
    raise Refused("a map, list or scalar taken for another")


def _check_type(schema, value, actual):
    if schema is ANYTHING:
        if actual is not MISSING and json_type(actual) != json_type(value):
            raise Refused("a value of another type than an open field has")
    elif not isinstance(schema, Scalar):
        if json_type(value) != ("list" if isinstance(schema, List) else "dict"):
            raise Refused("a map, list or scalar taken for another")
    elif json_type(value) not in JSON_TYPES[schema.type]:
        raise Refused("a value of the wrong type")
    elif schema.type == "integer" and value != int(value):
        raise Undecided
    elif schema.type == "quantity":
        _quantity(value)
    elif schema.type == "bytes" and value not in map(encoded, PASSWORDS):
        if len(value) % 4 or encoded(value) == actual:
            raise Refused("plain text against a Secret's encoded data")
        raise Undecided  # it could be base64


def _check_pattern(schema, pattern, actual):
    if pattern is None:
        return
    _check_type(schema, pattern, actual)
    if isinstance(pattern, dict):
        for key, part in pattern.items():
            _check_pattern(_child(schema, key), part, at(actual, (key,)))
    elif isinstance(pattern, list):
        for item in pattern:
            _check_pattern(_child(schema, 0), item, MISSING)


def _fits(schema, pattern, actual, exactly, is_zero, has_parent=True):
    """`is_zero` tells whether an absent field counts as 0, false or ""."""
    if pattern is None:
        return actual is MISSING
    if isinstance(pattern, dict):
        is_there = actual is not MISSING
        fits = all(
            _fits(_child(schema, key), part, at(actual, (key,)), exactly, is_zero, is_there)
            for key, part in pattern.items()
        )
        return fits and (is_there or is_zero(schema, False))
    if not isinstance(pattern, list):
        if actual is MISSING:
            return not pattern and is_zero(schema, has_parent)
        return _equal(schema, actual, pattern)
    items = [] if actual is MISSING else actual
    if exactly or not pattern or not isinstance(pattern[0], dict):
        orders = [items] if len(items) == len(pattern) else []
    else:
        orders = itertools.permutations(items, len(pattern))
    return any(
        all(
            _fits(_child(schema, 0), part, item, exactly, is_zero)
            for part, item in zip(pattern, order, strict=True)
        )
        for order in orders
    )


def _with_string_data(obj):
    schema = SCHEMAS[obj["kind"]]
    if obj["kind"] != "Secret":
        return obj, schema
    plain = {key: base64.b64decode(value).decode() for key, value in obj["data"].items()}
    fields = schema.fields | {"stringData": Map(Scalar("string", ()), ())}
    return obj | {"stringData": plain}, Struct(fields)


def _contains(schema, items, value):
    return any(_equal(schema, item, value) for item in items)


def _equal(schema, actual, value):
    if _type(schema) == "quantity":
        return _quantity(actual) == _quantity(value)
    return same(actual, value)


def _quantity(value):
    if not (found := re.fullmatch(r"([\d.]+)(m?)", str(value))):
        raise Undecided
    return Fraction(found[1]) / (1000 if found[2] else 1)


def _type(schema):
    return getattr(schema, "type", None)


def _is_counter(schema):
    """Only Deployments whose generation is observed are checked."""
    return getattr(schema, "is_counter", False)
