"""Draws a scenario's edits, each with the parts that "preserved" must find in every version."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass

from kinds import SCHEMAS, List, Map, Open, Scalar, Struct, draw
from paths import MISSING, Filter, at, json_path, nested, pointer, put, same


@dataclass(frozen=True)
class Part:
    """One thing that an edit did."""

    what: str
    path: tuple
    holds: Callable
    """Whether the value at the path, or MISSING, still shows it."""
    undo: Callable
    """From the value at the path to one that does not."""


@dataclass(frozen=True)
class Edit:
    words: str
    document: object
    parts: list


def places(obj):
    """The path and schema of each field that the object has and a scenario may edit."""

    def below(path, schema):
        schema = schema.like if isinstance(schema, Open) else schema
        if (value := at(obj, path)) is MISSING or path in (("status",), ("spec", "replicas")):
            return
        if len(path) > 1 or path == ("data",):
            yield path, schema
        if isinstance(schema, Struct):
            for name, field in schema.fields.items():
                if name not in ("name", "containerPort"):
                    yield from below((*path, name), field)
        elif isinstance(schema, Map):
            for key in schema.keys:
                yield from below((*path, key), schema.of)
        elif isinstance(schema, List) and schema.key:
            yield from below((*path, len(value) - 1), schema.of)

    return list(below((), SCHEMAS[obj["kind"]]))


def overlap(a, b):
    return a[: len(b)] == b[: len(a)]


def draw_edit(random, obj, taken):
    """An edit that overlaps none of the paths in `taken`, or None."""
    free = [place for place in places(obj) if not any(overlap(place[0], path) for path in taken)]
    shape, drawer = random.choice(DRAWERS)
    fitting = [(p, s) for p, s in free if isinstance(s, shape) and not isinstance(p[-1], int)]
    return drawer(random, obj, *random.choice(fitting)) if fitting else None


def other_value(random, schema, old):
    return random.choice([value for value in schema.values if not same(value, old)])


def _set_scalar(random, obj, path, schema):
    old = at(obj, path)
    new = other_value(random, schema, old)
    part = _value_part(path, schema, old, new)
    ways = [
        _replace(path, new),
        (f'field "{_text(random, obj, path)}" is set to {json.dumps(new)}', None),
    ]
    if _is_of_maps(path):
        ways.append(("is patched with:", nested(path, new)))
    if path[0] == "metadata":
        verb = "labelled" if path[1] == "labels" else "annotated"
        ways.append((f'is {verb} with "{path[2]}" = "{new}"', None))
    return Edit(*random.choice(ways), [part])


def _remove_field(random, obj, path, schema):
    if path[-1] == "image" or path[-1] == "revisionHistoryLimit":
        return None  # one is required, and the other comes back as a default
    old = at(obj, path)
    ways = [
        (f'field "{_text(random, obj, path)}" is removed', None),
        ("is patched with:", [{"op": "remove", "path": pointer(path)}]),
    ]
    if _is_of_maps(path):
        ways.append(("is patched with:", nested(path, None)))
    return Edit(*random.choice(ways), [_removal_part(path, old)])


def _patch_map(random, obj, path, schema):
    """One merge patch that sets, adds and removes keys."""
    if not _is_of_maps(path):
        return None
    patch, parts = {}, []
    for key in random.sample(schema.keys, 2):
        old = at(obj, (*path, key))
        if old is not MISSING and random.random() < 0.4:
            patch[key] = None
            parts.append(_removal_part((*path, key), old))
        else:
            patch[key] = other_value(random, schema.of, old)
            parts.append(_value_part((*path, key), schema.of, old, patch[key]))
    return Edit("is patched with:", nested(path, patch), parts)


def _empty(random, obj, path, schema):
    old = at(obj, path)
    is_needed = path[-1] in ("containers", "template", "spec", "resources")
    # The Deployment controller writes an annotation of its own.
    if not old or is_needed or (obj["kind"], path[-1]) == ("Deployment", "annotations"):
        return None
    is_list = isinstance(old, list)
    some = old[:1] if is_list else dict([random.choice(list(old.items()))])
    back = random.choice([old, some])
    what = f"an emptied {'list' if is_list else 'map'} is refilled"
    part = Part(what, path, lambda now: now is MISSING or not now, lambda _: back)
    ways = [_replace(path, type(old)())]
    if is_list and _is_of_maps(path):
        ways.append(("is patched with:", nested(path, [])))
    return Edit(*random.choice(ways), [part])


def _remove_item(random, obj, path, schema):
    if len(old := at(obj, path)) < 2:
        return None
    index = random.randrange(len(old))
    gone, spot = _ids(schema, old)[index], random.choice([index, 0, len(old)])
    part = Part(
        "a removed item is put back",
        path,
        lambda now: gone not in _ids(schema, now),
        lambda now: [*now[:spot], old[index], *now[spot:]],
    )
    ways = [
        (f'field "{_text(random, obj, (*path, index))}" is removed', None),
        ("is patched with:", [{"op": "remove", "path": pointer((*path, index))}]),
        _whole_list(random, path, old[:index] + old[index + 1 :]),
    ]
    return Edit(*random.choice(ways), [part])


def _add_item(random, obj, path, schema):
    old = at(obj, path)
    unused = [i for i in draw(random, schema) if _ids(schema, [i])[0] not in _ids(schema, old)]
    if not unused:
        return None
    (added,) = _ids(schema, unused[:1])
    part = Part(
        "an added item is removed", path, lambda now: added in _ids(schema, now), lambda _: old
    )
    ways = [
        ("is patched with:", [{"op": "add", "path": pointer((*path, end)), "value": unused[0]}])
        for end in ("-", 0)
    ]
    return Edit(*random.choice([*ways, _whole_list(random, path, old + unused[:1])]), [part])


def _reorder(random, obj, path, schema):
    if len(old := at(obj, path)) < 2:
        return None
    new = old[-1:] + old[:-1]
    order = _ids(schema, new)
    part = Part(
        "a reordering is undone", path, lambda now: _ids(schema, now) == order, lambda _: old
    )
    move = {"op": "move", "from": pointer((*path, len(old) - 1)), "path": pointer((*path, 0))}
    ways = [_whole_list(random, path, new)] * 2 + [("is patched with:", [move])]
    return Edit(*random.choice(ways), [part])


DRAWERS = [
    *[(Scalar, _set_scalar)] * 2,
    (Scalar, _remove_field),
    (Map, _patch_map),
    ((Map, Struct, List), _empty),
    (List, _remove_item),
    (List, _add_item),
    (List, _reorder),
]


def _value_part(path, schema, old, new):
    is_omitted = schema.omits_zero and not new
    what = "a zero is overwritten" if is_omitted else "a value is reverted"
    return Part(what, path, lambda now: same(now, MISSING if is_omitted else new), lambda _: old)


def _removal_part(path, old):
    return Part("a removed field is put back", path, lambda now: now is MISSING, lambda _: old)


def undo(part, obj):
    value = part.undo(at(obj, part.path))
    put(obj, part.path, value if value is MISSING else copy.deepcopy(value))


def _ids(schema, items):
    return [] if items is MISSING else [item[schema.key] if schema.key else item for item in items]


def _replace(path, value):
    return "is patched with:", [{"op": "replace", "path": pointer(path), "value": value}]


def _whole_list(random, path, items):
    if _is_of_maps(path) and random.random() < 0.6:
        return "is patched with:", nested(path, items)
    return _replace(path, items)


def _is_of_maps(path):
    return all(isinstance(step, str) for step in path)


def _text(random, obj, path):
    """The path, with some of its indexes written as filters."""
    steps = list(path)
    for depth in range(len(path)):
        name = at(obj, (*path[: depth + 1], "name"))
        if isinstance(path[depth], int) and name is not MISSING and random.random() < 0.5:
            steps[depth] = Filter("name", name)
    return json_path(random, steps)
