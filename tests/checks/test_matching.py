import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gherkube.checks.matching import match, same_value
from gherkube.checks.mismatch import Mismatch
from gherkube.checks.paths import FieldPath

CPU = ("spec", "containers", 0, "resources", "limits", "cpu")
seeded = settings(derandomize=True, database=None, deadline=None)
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "1", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=10,
)
flat_maps = st.dictionaries(st.sampled_from("abc"), st.integers(0, 1))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        *[(0.5, "500m", True), ("3072Mi", "3Gi", True), ("1e3", "1k", True), ("1E", "1e18", True)],
        *[(1e-07, "100n", True), ("1G", "1Gi", False), ("1m", "1M", False), (True, "1", False)],
        *[("x", "y", False), ("1e999999999", "1", False), (True, 1, False), (1, 1.0, True)],
    ],
)
def test_quantities(one, other, same):
    assert same_value(one, other, CPU) is same


@pytest.mark.parametrize(
    ("path", "by_value"),
    [
        (".status.hard['requests.cpu']", True),
        (".status.capacity.storage", True),
        (".spec.limits[0].defaultRequest.cpu", True),
        (".spec.volumes[0].emptyDir.sizeLimit", True),
        (".data.sizeLimit", False),
        (".data.resources.limits.cpu", False),
        (".spec.template.metadata.labels.sizeLimit", False),
        (".metadata.annotations.sizeLimit", False),
        (".spec.containers[0].env[0].value", False),
        (".spec.limits.version", False),
    ],
)
def test_where_quantities_are(path, by_value):
    assert same_value("1", "1000m", FieldPath(path).plain) is by_value


@pytest.mark.parametrize(
    ("expected", "actual", "passes"),
    [
        ({"a": None, "b": None, "c": [], "d": []}, {"a": None, "c": []}, True),
        ({"a": None}, {"a": 0}, False),
        ({"a": []}, {"a": [1]}, False),
        ({"a": {}}, {"a": {"b": 1}}, True),
        ({"a": {}}, {}, False),
        ({"a": {"b": None}}, {}, False),
        ({"a": False}, {}, False),
        ({"a": [1]}, {"a": [True]}, False),
        (["a", "b"], ["b", "a"], False),
        (["a"], ["a", "b"], False),
        ([{"a": 1}, {"a": 1, "b": 2}], [{"a": 1, "b": 2}, {"a": 1}], True),
        ([{"a": 1}, {"a": 1}], [{"a": 1}, {"a": 2}], False),
        ([{"a": 1}], [], False),
    ],
)
def test_subsets(expected, actual, passes):
    assert (match(expected, actual) == []) is passes


def test_exactly_fixes_length_and_order_but_maps_stay_subsets():
    actual = [{"a": 1, "x": 0}, {"a": 2}]
    assert not match([{"a": 1}, {"a": 2}], actual, exactly=True)
    assert match([{"a": 2}, {"a": 1}], actual, exactly=True)
    assert match([{"a": 1}], actual, exactly=True)


def test_the_nearest_item_is_shown():
    actual = [{"name": "proxy", "image": "new", "tty": True}, {"name": "app", "image": "old"}]
    found = match([{"name": "app", "image": "new", "tty": True}], actual, path=("containers",))
    assert found[1].render() == '.containers[1].image: expected "new", found "old"'


def test_rendering():
    assert Mismatch(("a",), expected=3, actual="3").render() == (
        '.a: expected the number 3, found the string "3"'
    )
    long = Mismatch(("a",), expected="x" * 999 + "a", actual="x" * 999 + "b").render()
    assert len(long) < 750
    assert "differ from character 1000" in long


def test_masked_values_tell_nothing_of_their_common_start():
    mismatch = Mismatch(("data", "a"), expected="hunter2", actual="hunter3")
    assert mismatch.render(lambda path, value: "***") == ".data.a: expected ***, found ***"


@seeded
@given(values, st.booleans())
def test_a_value_matches_itself(value, exactly):
    assert match(value, value, exactly=exactly) == []


@seeded
@given(values, values)
def test_equality_is_that_of_typed_json_and_exact_matches_are_matches(one, other):
    equal = json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
    assert same_value(one, other, ()) is equal
    assert match(one, other, exactly=True) or not match(one, other)
    assert all(mismatch.render() for mismatch in match(one, other))


@seeded
@given(st.lists(flat_maps, min_size=1, max_size=4), st.lists(flat_maps, max_size=5))
def test_lists_match_if_and_only_if_some_assignment_does(expected, actual):
    possible = any(
        all(want.items() <= item.items() for want, item in zip(expected, order, strict=True))
        for order in permutations(actual, len(expected))
    )
    assert (match(expected, actual) == []) is possible
