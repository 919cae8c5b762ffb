import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import ABSENT, from_pointer, to_pointer, value_at, with_value
from gherkube.errors import InputError

OBJ = {
    "data": {"tls.crt": "c", "0": "zero", "a/b": None, "json": "[1]"},
    "items": [
        {"type": "Ready", "n": 1, "app-name": "x", "labels": {"a.io/b": "v"}},
        {"type": "a]b.c", "n": 2.5},
    ],
}
seeded = settings(derandomize=True, database=None, deadline=None)
keys = st.text(st.sampled_from(".[]'\"\\ */~$@?{}0-é\na"), max_size=5)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, "c") for text in (r".data.tls\.crt", r"{.data.tls\.crt}", "$.data['tls.crt']")],
        *[(text, "c") for text in ('data["tls.crt"]', r".data['tls\.crt']", ".data.['tls.crt']")],
        (".data['0']", "zero"),
        (".data.0", "zero"),
        (".data[0]", ABSENT),
        (".data.a/b", None),
        (".data.a/b.c", ABSENT),
        (".data.json[0]", ABSENT),
        (".data.json[?(@>0)]", ABSENT),
        (".items[-1].n", 2.5),
        (".items[-3]", ABSENT),
        (".items[*].n", [1, 2.5]),
        (".items[*].app-name", ["x"]),
        (".items[*].nope", ABSENT),
        (".items[0:1].n", [1]),
        (".items[1,0].n", [2.5, 1]),
        ("..n", [1, 2.5]),
        ('.items[?(@.type=="Ready")].n', 1),
        (".items[?(@.type == 'a]b.c')].n", 2.5),
        (".items[?(@.n>1.5)].n", 2.5),
        (".items[?(@.n>0)].n", [1, 2.5]),
        (".items[?(@.n==true)].n", ABSENT),
        (".items[?(@.app-name)].n", 1),
        (r".items[?(@.labels.a\.io/b=='v')].n", 1),
        (".items[?(@.labels['a.io/b']=='v' && @.n!=2)].n", 1),
    ],
)
def test_reading(text, value):
    assert FieldPath(text).get(OBJ) == value


@pytest.mark.parametrize(
    "text",
    [
        *["", ".", "$", "{}", ".a.", ".a..", ".a...b", ".a[", ".a[]", ".a[b]", ".a b", ".a['b]"],
        ".a[?(@.b>1e999)]",
        *["/spec/a", "{.a}{.b}", ".a=1", ".a[?(@.b='c')]", ".a[?(@.b==c)]", ".a[?(@.b==“c”)]"],
    ],
)
def test_malformed_paths(text):
    with pytest.raises(InputError, match=r"\.spec\.replicas"):
        FieldPath(text)


def test_plain_and_root():
    assert (FieldPath(".a[1]['b.c']").plain, FieldPath(".a[1]").root) == (("a", 1, "b.c"), "a")
    assert (FieldPath(".a[*]").plain, FieldPath("..a").root) == (None, "")


def test_targets():
    assert FieldPath(".new.key").target(OBJ) == ("new", "key")
    assert FieldPath(".items[-1].new").target(OBJ) == ("items", 1, "new")
    assert FieldPath(".items[?(@.n==1)].a.b").target(OBJ) == ("items", 0, "a", "b")


@pytest.mark.parametrize(
    "text", [".items[*].app-name", ".items[?(@.n==9)].a", ".items[2].a", ".items.n", ".data.json.a"]
)
def test_a_write_needs_exactly_one_field(text):
    with pytest.raises(InputError):
        FieldPath(text).target(OBJ)


@seeded
@given(keys, st.lists(keys | st.integers(0, 2), max_size=4))
def test_any_field_can_be_named_read_and_written(first, rest):
    segments, obj = (first, *rest), "leaf"
    for segment in reversed(segments):
        obj = {segment: obj} if isinstance(segment, str) else [*[None] * segment, obj]
    before, path = copy.deepcopy(obj), FieldPath.of(segments)
    assert path.plain == path.target(obj) == from_pointer(to_pointer(segments), obj) == segments
    assert path.locate(obj) == [(segments, "leaf")]
    assert path.get(with_value(obj, segments, 7)) == 7
    assert value_at(with_value(obj, segments, ABSENT), segments) is ABSENT
    assert obj == before


@seeded
@given(st.lists(st.sampled_from([*".[]()*:,'\"\\0-", ".items", "[?(@", ".n", "==", "1", ")]"])))
def test_any_text_is_refused_or_finds_real_fields(pieces):
    try:
        path = FieldPath("".join(pieces))
    except InputError:
        return
    assert all(value_at(OBJ, segments) is value for segments, value in path.locate(OBJ))
