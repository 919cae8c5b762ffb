import pytest

from gherkube.checks.patches import json_patch, merge_patch
from gherkube.errors import InputError


def test_merge_patch():
    obj = {"a": {"b": 1, "c": 2}, "l": [1, 2], "s": 1}
    patch = {"a": {"b": None}, "l": [None], "s": {"x": None, "y": 1}}
    assert merge_patch(obj, patch) == {"a": {"c": 2}, "l": [None], "s": {"y": 1}}
    assert obj["a"] == {"b": 1, "c": 2}


@pytest.mark.parametrize(
    ("operation", "result"),
    [
        ({"op": "add", "path": "/l/-", "value": 3}, {"l": [1, 2, 3], "m": {}}),
        ({"op": "add", "path": "/l/-1", "value": 3}, {"l": [1, 2, 3], "m": {}}),
        ({"op": "add", "path": "/l/1", "value": 3}, {"l": [1, 3, 2], "m": {}}),
        ({"op": "add", "path": "/m/0", "value": None}, {"l": [1, 2], "m": {"0": None}}),
        ({"op": "remove", "path": "/l/0"}, {"l": [2], "m": {}}),
        ({"op": "remove", "path": "/l/-1"}, {"l": [1], "m": {}}),
        ({"op": "add", "path": "/l/-2", "value": 3}, {"l": [1, 3, 2], "m": {}}),
        ({"op": "move", "from": "/l/0", "path": "/l/-1"}, {"l": [2, 1], "m": {}}),
        ({"op": "replace", "path": "/l/1", "value": 3}, {"l": [1, 3], "m": {}}),
        ({"op": "move", "from": "/l/0", "path": "/l/1"}, {"l": [2, 1], "m": {}}),
        ({"op": "copy", "from": "/l/0", "path": "/m/a~1b"}, {"l": [1, 2], "m": {"a/b": 1}}),
        ({"op": "test", "path": "/l", "value": [1, 2]}, {"l": [1, 2], "m": {}}),
    ],
)
def test_json_patch(operation, result):
    obj = {"l": [1, 2], "m": {}}
    assert json_patch(obj, [operation]) == result
    assert obj == {"l": [1, 2], "m": {}}


@pytest.mark.parametrize(
    "operation",
    [
        "add",
        {"op": "set", "path": "/l"},
        {"op": "add", "path": "/l/0"},
        {"op": "add", "path": ".l", "value": 1},
        {"op": "add", "path": "/l/2", "value": 1},
        {"op": "add", "path": "/x/y", "value": 1},
        {"op": "replace", "path": "/x", "value": 1},
        {"op": "remove", "path": "/l/1"},
        {"op": "move", "from": "/l", "path": "/l/0"},
        {"op": "test", "path": "/l/0", "value": True},
    ],
)
def test_a_json_patch_that_cannot_apply(operation):
    with pytest.raises(InputError, match="Operation 1"):
        json_patch({"l": [1]}, [operation])
