"""Draws checks of one stored object, right and wrong, each together with its negation."""

import base64
import json

import model
from kinds import SCHEMAS, List, Map, Open, Scalar, Struct, draw
from paths import EVERY, MISSING, Filter, at, cel_path, json_path, literal, nested
from player import Check


def draw_checks(random, obj):
    """One or two checks, of which at most one may pass."""
    form = random.choices(list(FORMS), FORMS.values())[0]
    subject = f'{obj["kind"]} "{obj["metadata"]["name"]}"'
    return [
        Check(f"{subject} {words}", *_verdict(judge), document=document[0] if document else None)
        for words, judge, *document in form(random, obj)
    ]


def _verdict(judge):
    try:
        return judge(), "the values"
    except model.Refused as refusal:
        return False, str(refusal)
    except model.Undecided:
        return None, ""


def _field(random, obj):
    path, value = _draw_field(random, obj)
    relations = random.choice([("is", "is not")] * 3 + [("is greater than", "is less than")])
    if relations[0] == "is" and random.random() < 0.04:
        value = None
    words = f'field "{json_path(random, path)}"'
    for each in relations:
        yield f"{words} {each} {json.dumps(value)}", lambda r=each: model.field(obj, path, r, value)


def _contains(random, obj):
    path, value = _draw_field(random, obj)
    if isinstance(path[-1], int):
        path = path[:-1]
    elif random.random() < 0.7:
        path = tuple(step if isinstance(step, str) else EVERY for step in path)
    if value != "":
        words = f'field "{json_path(random, path)}" contains {json.dumps(value)}'
        yield words, lambda: model.field(obj, path, "contains", value)


def _absent(random, obj):
    path, _ = _draw_field(random, obj)
    if random.random() < 0.4:
        path = path[: random.randint(1, len(path))]
    yield f'field "{json_path(random, path)}" is absent', lambda: model.absent(obj, path)


def _pattern(random, obj):
    pattern = _draw_pattern(random, obj)
    if random.random() < 0.3:
        pattern = _merged(pattern, _draw_pattern(random, obj))
    if random.random() < 0.15:
        yield "matches exactly:", lambda: model.matches(obj, pattern, exactly=True), pattern
    else:
        yield "matches:", lambda: model.matches(obj, pattern), pattern
    yield "does not match:", lambda: model.does_not_match(obj, pattern), pattern


def _cel(random, obj):
    path, value = _draw_field(random, obj)
    path = tuple(abs(step) if isinstance(step, int) else step for step in path)
    filters = [depth for depth, step in enumerate(path) if isinstance(step, Filter)]
    if filters:
        path, judge, arguments = path[: filters[0] + 1], model.cel_exists, ()
        items, item = cel_path(path[:-1]), f"x.{path[-1].key}"
        claim = f"{items}.exists(x, {item} == {literal(path[-1].value)})"
        opposite = f"{items}.all(x, {item} != {literal(path[-1].value)})"
    elif str(path[-1]).isidentifier() and random.random() < 0.4:
        judge, arguments = model.cel_has, ()
        claim, opposite = f"has({cel_path(path)})", f"!has({cel_path(path)})"
    else:
        judge, arguments = model.cel_equals, (value,)
        claim, opposite = (f"{cel_path(path)} {sign} {literal(value)}" for sign in ("==", "!="))
    opposite = random.choice([opposite, opposite, f"!({claim})"])
    yield f'satisfies "{claim}"', lambda: judge(obj, path, *arguments, negated=False)
    yield f'satisfies "{opposite}"', lambda: judge(obj, path, *arguments, negated=True)


FORMS = {_field: 4, _contains: 1, _absent: 4, _pattern: 5, _cel: 3}


def _draw_pattern(random, obj):
    path, value = _draw_field(random, obj)
    if isinstance(path[-1], int) and isinstance(items := at(obj, path[:-1]), list):
        path, value = path[:-1], random.choice([items, items[::-1], [value], []])
    elif isinstance(path[-1], str) and random.random() < 0.05:
        value = None
    return nested(path, value)


def _merged(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return a | {key: _merged(a.get(key), part) for key, part in b.items()}
    are_lists_of_maps = all(isinstance(at(each, (0,)), dict) for each in (a, b))
    return a + b if are_lists_of_maps else b


def _draw_field(random, obj):
    """A path to a scalar, and a value to compare it with. Either may be mistaken."""
    path, schema, typed = (), SCHEMAS[obj["kind"]], []
    while not isinstance(schema, Scalar):
        if isinstance(schema, Open):
            schema = schema.like
        elif isinstance(schema, Struct):
            typed.append(len(path))
            names = list(schema.fields)
            name = random.choices(names, [WEIGHTS.get(name, 1) for name in names])[0]
            path, schema = (*path, name), schema.fields[name]
        elif isinstance(schema, Map):
            path, schema = (*path, random.choice(schema.keys)), schema.of
        else:
            path, schema = (*path, _draw_item(random, schema)), schema.of
    value = _draw_value(random, schema, at(obj, path))
    if obj["kind"] == "Secret" and path[0] == "data" and random.random() < 0.25:
        return ("stringData", path[1]), value
    return (_mistaken(random, path, typed) if random.random() < 0.22 else path), value


WEIGHTS = {"metadata": 0.3, "template": 4, "containers": 3, "spec": 2, "extra": 2, "steps": 2}


def _draw_item(random, schema: List):
    if schema.key is None or random.random() < 0.4:
        return random.choice([0, 0, 0, 1, -1, 2])
    scalars = [name for name, field in schema.of.fields.items() if isinstance(field, Scalar)]
    key = schema.key if random.random() < 0.7 else random.choice(scalars)
    value = draw(random, schema.of.fields[key])
    chance = random.random()
    if chance < 0.1:
        return Filter(key, _of_another_type(random, value))
    return Filter(_misspelt(random, key) if chance < 0.17 else key, value)


def _draw_value(random, schema, actual):
    value = actual if actual is not MISSING and random.random() < 0.5 else draw(random, schema)
    chance = random.random()
    if schema.type == "bytes" and chance < 0.5:
        return base64.b64decode(value).decode()
    if schema.type == "quantity" and chance < 0.5:
        return int(value[:-1]) / 1000 if value.endswith("m") else f"{value}000m"
    return _of_another_type(random, value) if chance > 0.82 else value


def _of_another_type(random, value):
    """Mostly the same text with its quotes added or forgotten."""
    if not isinstance(value, str):
        return random.choice([json.dumps(value)] * 3 + [int(value) if value is True else "fast"])
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    return int(value) if value.isdigit() else random.choice([7, True])


def _mistaken(random, path, typed):
    """The path with one mistake. `typed` has the depths of its fields, as opposed to map keys."""
    items = [depth for depth, step in enumerate(path[:-1]) if not isinstance(step, str)]
    chance, depth = random.random(), random.choice(typed)
    if chance < 0.15 and items:
        depth = random.choice(items)
        return path[:depth] + path[depth + 1 :]
    if chance < 0.3 and path[:3] == ("spec", "template", "spec"):
        return path[:1] + path[3:]
    if chance < 0.38 and isinstance(path[-1], str):
        return (*path, "value")
    if chance < 0.45 and isinstance(path[-2], str) and isinstance(path[-1], str):
        return (*path[:-1], 0, path[-1])
    return (*path[:depth], _misspelt(random, path[depth]), *path[depth + 1 :])


def _misspelt(random, word):
    spot = random.randrange(1, len(word))
    doubled, dropped = word[:spot] + word[spot - 1 :], word[:spot] + word[spot + 1 :]
    return random.choice([doubled, dropped, word + "s", word[0].upper() + word[1:]])
