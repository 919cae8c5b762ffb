from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gherkube.documents.variables import expand_text, parse_set_value
from gherkube.documents.yaml import parse_one
from gherkube.errors import InputError, Location

AT = Location(Path("a.feature"), 10)
VARIABLES = {"ID": "x1", "n": 3, "on": True, "map": {"a": [1]}, "port:web-1.a": 80, "self": "${ID}"}
seeded = settings(derandomize=True, database=None, deadline=None)
awkward_text = st.lists(
    st.sampled_from([": ", " #", "\n", "---", "${v}", "$${", "}", "'", '"', "\\1", "- ", "<<", "1"])
    | st.text(max_size=3)
).map("".join)


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("a-${ID}-${n}-${on}", "a-x1-3-true"),
        ("${map}", '{"a": [1]}'),
        ("${port:web-1.a}", "80"),
        ("${self}", "${ID}"),
        ("$${ID} $${nope} $${ $ID $$", "${ID} ${nope} ${ $ID $$"),
    ],
)
def test_expansion(text, expanded):
    assert expand_text(text, VARIABLES) == expanded


@pytest.mark.parametrize("text", ["${id}", "${ ID }", "${}", "${ID", "${A:-${ID}}"])
def test_a_misspelt_reference_is_an_error(text):
    with pytest.raises(InputError, match=r"write \$\$\{"):
        expand_text(text, VARIABLES)


def test_an_unknown_name_gets_a_suggestion_and_its_line():
    with pytest.raises(InputError, match=r'a.feature:11: .*\$\{id\}.*Did you mean "ID"'):
        parse_one("a: 1\nb: {c: ${id}}", AT, VARIABLES)


def test_applied_files_keep_what_belongs_to_a_shell():
    script = "${HOME} $${HOME} ${A:-b} ${#x[@]} ${ "
    assert expand_text(script, VARIABLES, keep_unknown=True) == script
    assert expand_text("${A:-${ID}} $${ID}", VARIABLES, keep_unknown=True) == "${A:-x1} ${ID}"


def test_names_may_be_computed():
    class Ports(dict):
        def __contains__(self, name):
            return name.startswith("port:")

        def __missing__(self, name):
            return len(name)

    assert parse_one("[${port:a}, x${port:bb}]", AT, Ports()) == [6, "x7"]


@pytest.mark.parametrize(("text", "value"), [("3", 3), ("-3", -3), ("0", 0), ("false", False)])
def test_set_values_that_are_typed(text, value):
    assert repr(parse_set_value(text)) == repr(value)


@pytest.mark.parametrize("text", ["1.10", "007", "-0", "+1", "1e3", "True", "null", "", "9" * 19])
def test_set_values_that_stay_text(text):
    assert parse_set_value(text) == text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{name: web-${ID}}", {"name": "web-x1"}),
        ("[${n}, '${n}', \"${n}\", !!str ${n}, ${n}${n}]", [3, "3", "3", "3", "33"]),
        ("a: ${map}", {"a": {"a": [1]}}),
        ("${n}: a # ${nope}", {"3": "a"}),
        ("a: |\n  ${n} # ${n}", {"a": "3 # 3\n"}),
        ("{a: $${n}}", {"a": "${n}"}),
        ('{"a": "${n}"}', {"a": "3"}),
    ],
)
def test_expansion_in_yaml(text, value):
    assert parse_one(text, AT, VARIABLES) == value


def test_keys_that_expand_to_the_same_are_duplicates():
    with pytest.raises(InputError, match="duplicate"):
        parse_one("{x1: 1, ${ID}: 2}", AT, VARIABLES)


def test_a_document_does_not_share_a_variable():
    parse_one("a: ${map}", AT, VARIABLES)["a"]["a"].append(2)
    assert VARIABLES["map"] == {"a": [1]}


@seeded
@given(awkward_text)
def test_no_value_changes_the_structure(value):
    text = "a: ${v}\nb: {c: x${v}y, ${v}: ['${v}', \"${v}\"]}\nd: |-\n  ${v}\n".replace(
        "c:", "c${v}:"
    )
    assert parse_one(text, AT, {"v": value}) == {
        "a": value,
        "b": {f"c{value}": f"x{value}y", value: [value, value]},
        "d": value,
    }


@seeded
@given(awkward_text)
def test_any_text_can_be_escaped_or_kept(text):
    assert expand_text(text.replace("${", "$${"), {"v": 1}) == text
    assert expand_text(text, {}, keep_unknown=True) == text
