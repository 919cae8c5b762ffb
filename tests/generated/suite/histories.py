"""The scenario edits an object, and the operator then keeps, adds to or undoes a part of that."""

import functools

from edits import draw_edit, other_value, overlap, places, undo
from kinds import SCHEMAS, Scalar, draw_object
from paths import MISSING, at, json_path, put, same
from player import BRIEFLY, Check

KINDS = ("ConfigMap", "Secret", "Deployment", "Gadget", "Gadget", "Gadget")
MOVES = ("keep", "add", "add", "undo", "undo", "undo", "undo and redo", "recreate")


def history(random, player, operator, name):
    kind = random.choice(KINDS)
    subject, manifest = f'{kind} "{name}"', draw_object(random, kind, name, fullness=0.95)
    if kind == "Deployment":
        manifest["spec"]["replicas"] = 0
    player.act("resources are created:", manifest)
    if not (parts := _edit(random, player, operator, kind, name)):
        return
    player.act(f"{subject} is remembered")
    move, undone = random.choice(MOVES), random.choice(parts)
    if (move, kind) == ("recreate", "Deployment"):
        move = "keep"
    player.story.append(f"the operator's move: {move}, {undone.path if 'undo' in move else ''}")
    versions = _respond(random, operator, operator.get(kind, name), move, parts, undone)
    first, last = versions[0], versions[-1]
    is_same_object = first["metadata"]["uid"] == last["metadata"]["uid"]

    def check(words, holds, why):
        why = why if is_same_object else "the object is recreated"
        player.judge(Check(words, holds and is_same_object, why, prefix=BRIEFLY))

    def is_kept(part):
        return all(part.holds(at(version, part.path)) for version in versions)

    preserved = f"the changes to {subject} are preserved"
    player.judge(Check(preserved, False, "no evidence"))
    # The law, which needs no model: to undo any part is to fail.
    assert "undo" not in move or not is_kept(undone)
    check(
        preserved, all(map(is_kept, parts)), undone.what if "undo" in move else "the edit is kept"
    )
    for part in parts:
        if part.what in ("a value is reverted", "a removed field is put back"):
            words = f'{subject} field "{json_path(random, part.path)}" is preserved'
            check(words, is_kept(part), part.what if not is_kept(part) else "the edit is kept")
    check(f"{subject} was not recreated", True, "the uid")
    if kind != "Deployment":  # whose controller writes its status meanwhile
        check(f"{subject} is unchanged", move in ("keep", "recreate"), "a change")
    scalars = [path for path, schema in places(first) if isinstance(schema, Scalar)]
    near = [path for path in scalars if overlap(path, undone.path)]
    for path in random.sample(scalars, min(1, len(scalars))) + near[:1]:
        field, values = (
            f'{subject} field "{json_path(random, path)}"',
            [at(v, path) for v in versions],
        )
        check(f"{field} is unchanged", all(same(v, values[0]) for v in values), "a change")
        if is_same_object and values[-1] is not MISSING:
            player.judge(
                Check(f"{field} has changed", not same(values[-1], values[0]), "no change")
            )


def _edit(random, player, operator, kind, name):
    parts = []
    for _ in range(random.randint(1, 4)):
        if edit := draw_edit(random, operator.get(kind, name), [part.path for part in parts]):
            player.act(f'{kind} "{name}" {edit.words}', edit.document)
            parts += edit.parts
    return parts


def _respond(random, operator, edited, move, parts, undone):
    """Make the operator's writes, and return each version from the edited one on."""
    kind, name = edited["kind"], edited["metadata"]["name"]
    update, versions = functools.partial(operator.update, kind, name), [edited]
    if "undo" in move:
        versions.append(update(functools.partial(undo, undone)))
    if "redo" in move:
        versions.append(update(lambda obj: put(obj, undone.path, at(edited, undone.path))))
    if move == "add":
        versions.append(update(functools.partial(_add, *_free_field(random, edited, parts))))
    if move == "recreate":
        operator.delete(kind, name)
        kept = {
            k: v
            for k, v in edited["metadata"].items()
            if k in SCHEMAS[kind].fields["metadata"].fields
        }
        versions.append(operator.create(edited | {"metadata": kept | {"name": name}}))
    return versions


def _free_field(random, obj, parts):
    """A field that no edit touched, and a new value for it."""
    taken = [part.path for part in parts]
    fields = [
        (path, other_value(random, schema, at(obj, path)))
        for path, schema in places(obj)
        if isinstance(schema, Scalar)
    ]
    beside = [(*path[:-1], "added") for path in taken if path[-2:-1] in (("labels",), ("data",))]
    fields += [(path, "YWRk") for path in beside * 3]
    free = [field for field in fields if not any(overlap(field[0], path) for path in taken)]
    return random.choice(free or [(("metadata", "generateName"), "added-")])


def _add(path, value, obj):
    put(obj, path, value)
