"""Checks of a key's decoded value."""

import base64
import gzip
import re

import pytest

from gherkube.checks import decoded, fields
from gherkube.checks.decoding import MAX_DECODED_BYTES, Formats
from gherkube.checks.paths import FieldPath
from gherkube.errors import InputError
from gherkube.masking.masker import Masker

YAML = b"users: {quentin: {pin: 4711, word: opensesame}}\nlist: [{name: zebra}]\n"
JSON = b'{"a": {"b": [1, 2]}}'
CPU = {"resources": {"limits": {"cpu": "500m"}}}
NEGATIVE = [
    decoded.text_does_not_contain("x"),
    decoded.value_does_not_match({"x": 1}),
    fields.field_absent(FieldPath(".x")),
]


def gzipped(data, level=9):
    """Without the time, which would give each xdist worker other test ids."""
    return gzip.compress(data, level, mtime=0)


def problems(data, formats, check, kind="ConfigMap", masker=None):
    masker = masker or Masker()
    section = "data" if kind == "Secret" else "binaryData"
    obj = {"kind": kind, section: {"k" if data is not None else "j": base64.b64encode(data or b"")}}
    obj[section] = {key: value.decode() for key, value in obj[section].items()}
    found = decoded.decoded_key("k", Formats(formats), check, masker.learn_value)(obj)
    return "\n".join(each.render(masker.formatter_for(obj)) for each in found)


@pytest.mark.parametrize(
    ("data", "formats", "make", "right", "wrong"),
    [
        (gzipped(YAML), "gzip", decoded.text_contains, "pin: 4711", "pin: 1"),
        (gzipped(b"a") + gzipped(b"b"), "GZIP", decoded.text_is, "ab", "a"),
        (YAML, "text", decoded.text_does_not_contain, "yak", "zebra"),
        (JSON, "JSON", decoded.text_matches, r"\[1, \d", r"^\["),
        (b"\xef\xbb\xbf" + JSON, "json", decoded.value_matches, {"a": {"b": [1, 2]}}, {"a": 1}),
        (YAML, "YAML", decoded.value_does_not_match, {"list": []}, {"list": [{"name": "zebra"}]}),
        (b"[1]", "YAML", decoded.value_does_not_match, [2], {"a": 1}),
        (
            base64.encodebytes(gzipped(JSON)),
            "base64 then gzip then JSON",
            lambda value: fields.field_is(FieldPath(".a.b[1]"), value),
            2,
            "2",
        ),
        (
            b"a: 1\r\n---\r\nb: 2",
            "YAML",
            lambda p: fields.field_absent(FieldPath(p)),
            "[0].b",
            ".b",
        ),
        (b"[{a: 1}]", "YAML", lambda value: fields.field_is(FieldPath("[0].a"), value), 1, 2),
    ],
)
def test_each_check_can_pass_and_fail(data, formats, make, right, wrong):
    assert problems(data, formats, make(right)) == ""
    assert problems(data, formats, make(wrong)).startswith('key "k", decoded as')


@pytest.mark.parametrize(
    ("data", "formats", "says"),
    [
        (None, "YAML", "holds j"),
        (b"", "gzip then YAML", "empty"),
        (YAML, "gzip then YAML", "not gzip"),
        (gzipped(YAML)[:-4], "gzip then YAML", "cut short"),
        (gzipped(YAML) + b"tail", "gzip then YAML", "damaged"),
        (gzipped(YAML), "YAML", "but gzip data"),
        (gzipped(bytes(MAX_DECODED_BYTES + 1), 1), "gzip then YAML", "limit of 16 MiB"),
        (YAML, "base64 then YAML", "not base64"),
        (YAML, "JSON", "not JSON at line 1"),
        (b'{"a": NaN}', "JSON", "not JSON"),
        (b"[" * 100_000, "JSON", "nested"),
        (b"a: 1\nb: [", "YAML", "as YAML at line"),
        (b"any old text", "YAML", "not a map or a list"),
        (b"", "YAML", "not a map or a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decoded_passes_no_negative_check(data, formats, says):
    for check in NEGATIVE:
        assert says in problems(data, formats, check)


@pytest.mark.parametrize(
    ("data", "check", "holds"),
    [
        (b"values: 'debug: true'", fields.field_absent(FieldPath(".values.debug")), False),
        (b"jobs: {name: a}", fields.field_absent(FieldPath(".jobs[0]")), False),
        (b"jobs: null", fields.field_absent(FieldPath(".jobs[0]")), True),
        (b"jobs: [a, {name: b}]", fields.field_absent(FieldPath(".jobs[*].port")), True),
        (b"port: 80", decoded.value_does_not_match({"port": "80"}), False),
        (b"jobs: [{name: a}]", decoded.value_does_not_match({"jobs": {"name": "a"}}), False),
        (b"jobs: [{a: 1}, {a: 2}]", decoded.value_does_not_match({"jobs": [{"a": "1"}]}), False),
        (b"{port: 80, on_: a}", decoded.value_does_not_match({"port": "80", "on_": "b"}), True),
        (b"port: null", decoded.value_does_not_match({"port": 80}), True),
        (b"resources: {limits: {cpu: 1}}", decoded.value_does_not_match(CPU), True),
    ],
)
def test_another_type_alone_passes_no_negative_check(data, check, holds):
    assert (problems(data, "YAML", check) == "") == holds


@pytest.mark.parametrize(
    ("data", "check"),
    [
        (YAML, decoded.text_contains("nope")),
        (YAML, decoded.text_does_not_contain("zebra")),
        (YAML, decoded.value_matches({"users": {"other": 1}, "list": [{"name": "yak"}]})),
        (YAML, decoded.value_matches({"users": 1})),
        (YAML, fields.field_is(FieldPath(".users.quentim"), 1)),
        (YAML, fields.field_is(FieldPath(".users.*.pin"), 1)),
        (YAML, fields.field_absent(FieldPath(".users"))),
        (b"quentin: 1\nquentin: 2", NEGATIVE[0]),
    ],
)
def test_a_failure_shows_nothing_of_a_secret(data, check):
    def shown(kind):
        text = problems(gzipped(data), "gzip then YAML", check, kind)
        assert text
        return [word for word in ("quentin", "4711", "opensesame", "zebra") if word in text]

    assert shown("ConfigMap")
    assert shown("Secret") == []


def test_what_was_decoded_is_masked_in_other_text():
    masker = Masker()
    assert problems(gzipped(YAML), "gzip then YAML", NEGATIVE[0], "Secret", masker) == ""
    assert "opensesame" not in masker.text("logging in with opensesame")


def test_each_of_many_lines_that_begin_alike_is_masked_whole():
    masker, lines = Masker(), [f"{'job: a long shared beginning ' * 6}{n}." for n in range(300)]
    assert problems("\n".join(lines).encode(), "text", NEGATIVE[0], "Secret", masker) == ""
    assert re.fullmatch(r"(<secret[^>]*> \| ){300}", masker.text(" | ".join([*lines, ""])))


@pytest.mark.parametrize(("formats", "says"), [("gzp", '"gzip"?'), ("YAML then gzip", "outermost")])
def test_formats_that_make_no_sense_are_refused(formats, says):
    with pytest.raises(InputError) as raised:
        Formats(formats)
    assert says in raised.value.message
