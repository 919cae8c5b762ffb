from pathlib import Path

import pytest

from gherkube.documents.yaml import dump, parse, parse_one
from gherkube.errors import InputError, Location

AT = Location(Path("a.feature"), 10)


def test_documents_know_their_lines():
    first, second = parse("# note\n---\na: 1\n---\n---\nb:\n  - x\n  - c: 1\n    d: 2\n---\n", AT)
    assert (first.value, first.at.line, second.at.line) == ({"a": 1}, 12, 15)
    assert second.locate(["b", 1, "d"]).line == 18
    assert second.locate(["b", 1, "missing", 3]).line == 17


def test_json_with_tabs_surrogates_and_several_objects():
    first, second = parse('\t{\n\t"a": "\\ud83c\\udf31\\/",\n\t"b": [1.0, "1", null]}{"c": {}}', AT)
    assert repr(first.value) == repr({"a": "🌱/", "b": [1, "1", None]})
    assert (first.locate(["b"]).line, second.value) == (12, {"c": {}})


def test_aliases_are_copies():
    value = parse_one("a: &x {b: [1]}\nc: *x", AT)
    value["a"]["b"].append(2)
    assert value["c"] == {"b": [1]}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: hunter2\nb: 1\na: hunter2", 12, '"a" is a duplicate of the one on line 10'),
        ('{"a": 1,\n"a": "hunter2"}', 11, "duplicate"),
        ("on: hunter2\n'true': 2", 11, "duplicate"),
        ("a:\n\tb: hunter2", 11, "indented with a tab"),
        ("a: 1\nb: “hunter2: x”", 11, "curly quotes"),
        ("a: 1\nb: hunter2: x", 11, "quote text"),
        ("a: 1\nb: 'hunter2\nc: 1", 11, "quote is not closed"),
        ('a: "hunter2\\q"', 10, "backslash"),
        ("a: 1\nhunter2\nb: 1", 11, "needs a colon"),
        ("a: 1\nb: @hunter2", 11, "begins with @"),
        ("a: 1\nb: *hunter2", 11, "needs quotes"),
        ("a: &x [*x]", 10, "names no anchor"),
        ("a: &x 1\n---\nb: *x", 12, "names no anchor"),
        ("é: 1\nb: hunter2\x1b", 11, r"U\+001B"),
        ("a: 1\nb: {{ hunter2 }}", 11, "template"),
        ("a: !!int hunter2", 10, "tag"),
        ("a: 1\n~: hunter2", 11, "null"),
        ("a: .inf", 10, "infinity"),
        ("<<: hunter2", 10, "merge key"),
        ("# nothing", 10, "empty"),
        ("a: 1\n---\nb: hunter2", 12, "One YAML document"),
    ],
)
def test_errors_name_line_and_cause_but_no_value(text, line, cause):
    with pytest.raises(InputError, match=f"a.feature:{line}: .*{cause}") as caught:
        parse_one(text, AT)
    assert "hunter2" not in str(caught.value)


def test_dump_is_readable():
    value = {"b": "y", "a": ["1e3", "é", 1], "text": "one\ntwo\n"}
    assert dump(value) == 'b: "y"\na:\n- "1e3"\n- é\n- 1\ntext: |\n  one\n  two\n'
    assert dump("a") == "a\n"
