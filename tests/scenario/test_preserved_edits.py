"""Undoing any part of an edit is a loss. What others add beside it is not."""

import pytest

from gherkube import Kind, Ref
from gherkube.checks.patches import json_patch, merge_patch
from gherkube.scenario.written_fields import WrittenFields

REF = Ref(Kind("example.com", "v1", "Thing", "things", namespaced=True), "ns", "a")
A, B, C = ({"name": name, "image": name} for name in "abc")
SIDECAR = {"name": "sidecar", "image": "s"}
START = {
    "kind": "Thing",
    "metadata": {"name": "a", "uid": "u", "labels": {"old": "1"}},
    "spec": {
        "items": [A, B, C],
        "one": [A],
        "args": ["-x", "-y", "-y"],
        "map": {"k": 1, "l": 2},
        "rules": [{"verb": "get", "on": "pods", "all": True}, {"verb": "list"}],
    },
}


def op(verb, path, value=None, source=None):
    operands = {"from": f"/spec/{source}"} if source else {"value": value}
    return {"op": verb, "path": f"/spec/{path}", **operands}


def patched(obj, patch):
    return (json_patch if isinstance(patch, list) else merge_patch)(obj, patch)


def spec(**fields):
    return {"spec": fields}


def lost(written, obj):
    return [m for each in written.on(REF) if each.is_in_force(99) for m in each.mismatches(obj)]


EDITS = {
    # The scenario's patches, a patch that undoes a part of them, and one that does not.
    "removed item": (
        [[op("remove", "items/1")]],
        spec(items=[A, C, B | {"image": "new"}]),
        spec(items=[SIDECAR, A, C]),
    ),
    "only item": ([[op("remove", "one/0")]], spec(one=[A]), spec(one=[SIDECAR])),
    "two removals": (
        [spec(items=[A, C]), spec(items=[A])],
        spec(items=[A, B]),
        spec(items=[A, SIDECAR]),
    ),
    "removed and put back": (
        [spec(items=[A]), spec(items=[A, B])],
        spec(items=[A, B, C]),
        spec(items=[A, B]),
    ),
    "one of two equals": (
        [[op("remove", "args/1")]],
        spec(args=["-x", "-y", "-y"]),
        spec(args=["-x", "-y", "-z"]),
    ),
    "order": ([spec(items=[B, A, C])], spec(items=[A, B, C]), spec(items=[B, SIDECAR, A, C])),
    "swap": (
        [[op("replace", "items/0", B), op("replace", "items/1", A)]],
        spec(items=[A, B, C]),
        spec(items=[SIDECAR, B, A, C]),
    ),
    "moved item": (
        [[op("move", "items/0", source="items/2")]],
        spec(items=[A, B, C]),
        spec(items=[C, A, B, SIDECAR]),
    ),
    "replaced item": (
        [[op("replace", "one/0", B)]],
        spec(one=[B, A]),
        spec(one=[SIDECAR, B]),
    ),
    "field of an item": (
        [[op("replace", "items/1/image", "c")]],
        spec(items=[A, C]),
        spec(items=[SIDECAR, A, B | {"image": "c"}]),
    ),
    "key of an item": (
        [spec(one=[{"name": "a"}])],
        spec(one=[A]),
        spec(one=[{"name": "a", "own": 1}]),
    ),
    "key of a nameless item": (
        [spec(rules=[{"verb": "get"}, {"verb": "list"}])],
        spec(rules=[{"verb": "get", "all": True}, {"verb": "list"}]),
        spec(rules=[{"verb": "watch", "all": True}, {"verb": "get"}, {"verb": "list"}]),
    ),
    "emptied list": ([spec(items=[])], spec(items=[SIDECAR]), spec(items=None)),
    "emptied map": ([[op("replace", "map", {})]], spec(map={"own": 1}), spec(map=None)),
    "emptied, then filled": (
        [[op("replace", "map", {})], spec(map={"m": 3})],
        spec(map={"k": 1}),
        spec(map={"own": 1}),
    ),
    "emptied labels": (
        [[{"op": "replace", "path": "/metadata/labels", "value": {}}]],
        {"metadata": {"labels": {"old": "1"}}},
        {"metadata": {"labels": {"own": "1"}}},
    ),
    "new empty map": ([spec(on={})], spec(on=None), spec(on={"own": 1})),
    "replaced map": (
        [spec(map={"m": 3}), [op("replace", "map", {"k": 1})]],
        spec(map={"l": 5}),
        spec(map={"own": 1}),
    ),
    "moved key": ([[op("move", "map/m", source="map/k")]], spec(map={"k": 1}), spec(map={"l": 3})),
    "copy over a map": (
        [[op("copy", "map", source="items/0")]],
        spec(map={"k": 1}),
        spec(map={"own": 1}),
    ),
    "removed, then added": (
        [[op("remove", "map"), op("add", "map", {"k": 1})]],
        spec(map={"l": 2}),
        spec(map={"own": 1}),
    ),
}


@pytest.mark.parametrize(("patches", "undoing", "harmless"), EDITS.values(), ids=EDITS)
def test_patches(patches, undoing, harmless):
    written, obj = WrittenFields(), START
    for version, patch in enumerate(patches, 1):
        before, obj = obj, patched(obj, patch)
        written.record_patch(REF, patch, before, obj, version)
    assert lost(written, obj) == []
    assert lost(written, patched(obj, harmless)) == []
    assert lost(written, patched(obj, undoing))


def test_a_dropped_key_may_get_its_default_but_not_its_old_value():
    written, patch = WrittenFields(), [op("replace", "map", {"k": 1})]
    written.record_patch(REF, patch, START, stored := patched(START, spec(map={"l": 0})), 1)
    assert lost(written, stored) == []
    assert lost(written, START)


def test_an_item_that_a_webhook_puts_back_was_not_removed():
    written = WrittenFields()
    written.record_patch(REF, spec(items=[A, B]), START, START, 1)
    assert lost(written, START)


def test_an_apply_removes_only_what_its_manager_leaves_out():
    written, obj = WrittenFields(), None

    def apply(version, sent, stored):
        nonlocal obj
        before, obj = obj, START | stored
        written.record_apply(REF, "me", sent, obj, version, at_creation=not before, before=before)

    apply(1, spec(items=[A, B], one=[A]), spec(items=[A, B, SIDECAR], one=[A]))
    apply(2, spec(items=[A]), spec(items=[A, SIDECAR]))
    assert lost(written, START | spec(items=[A], one=[SIDECAR])) == []
    assert lost(written, START | spec(items=[A, B]))
    assert lost(written, START | spec(items=[A], one=[A]))
    apply(3, spec(items=[A, B], one=[A]), spec(items=[A, B], one=[A]))
    assert lost(written, obj) == []
