"""An argument of a shared step stays text, wherever the body has it."""

from pathlib import Path

import pytest

from gherkube.documents.yaml import parse_one
from gherkube.errors import InputError, Location
from gherkube.steps.filling import Arguments
from gherkube.steps.grammar import Template

TEXTS = ["a: b", "a, b: c}", "# x", 'say "hi"', "it's", "back\\slash", "<other>", "*a", "&a", "!x"]
TEXTS += ["", "null", "~", "no", "007", "1.10", "1e3", "- a", "[a]", "|", "é 😀", "a #b"]
BODY = """\
plain: <v>
flow: {a: <v>, ${ID}: [<v>]}
joined: x\\"<v>-<other>
double: "\\t<v>"
single: '<v>'
block: |-
  é <v>
"""


def arguments(value):
    return Arguments({"v": value.replace('"', '\\"'), "other": "o"})


def read(body, value):
    return parse_one(arguments(value).in_yaml(body), Location(Path("a"), 1), {"ID": "id"})


@pytest.mark.parametrize("text", TEXTS)
def test_yaml_keeps_its_structure(text):
    assert read(BODY, text) == {
        "plain": text,
        "flow": {"a": text, "id": [text]},
        "joined": f'x\\"{text}-o',
        "double": f"\t{text}",
        "single": text,
        "block": f"é {text}",
    }


@pytest.mark.parametrize(
    ("text", "value"), [("3", 3), ("-0.5", -0.5), ("true", True), ("a-${ID}", "a-id")]
)
def test_numbers_booleans_and_variables_mean_what_they_say(text, value):
    assert read("{a: <v>, b: '<v>'}", text) == {"a": value, "b": text.replace("${ID}", "id")}


@pytest.mark.parametrize("text", ['a" is "b', "<other>", "a\\d"])
def test_a_sentence_keeps_its_arguments(text):
    found = Template('key "k" is "v"').match(arguments(text).in_sentence('key "<v>" is "<other>"'))
    assert [each.read(each.written, {}) for each in found.values()] == [text, "o"]


@pytest.mark.parametrize(("text", "says"), [("a\nb", "break"), ("a\x85", "break"), (" a", "space")])
def test_what_would_change_the_layout_is_refused(text, says):
    with pytest.raises(InputError, match=says):
        read("a: |\n  <v>\n", text)


def test_outside_quotes_an_argument_is_one_word():
    assert arguments("3").in_sentence("is <v>") == "is 3"
    with pytest.raises(InputError, match="one word"):
        arguments("not 3").in_sentence("is <v>")


@pytest.mark.parametrize(
    ("script", "value", "is_refused"),
    [
        ("grep <v> f", "a-${ID}", False),
        ('grep "<v>" f', "a b", False),
        ("grep <v> f", "a b", True),
        ('echo "a" <v> "b"', "a b", True),
        ("grep <v> f", "", True),
        ("grep <v> f", "a||true", True),
        ('grep "<v>" f', "$(id)", True),
        ("! grep '<v>' f", "${ID}", True),
        ('#!/bin/python\nprint("<v>")', "${ID}", True),
    ],
)
def test_a_script_takes_only_plain_values(script, value, is_refused):
    if is_refused:
        with pytest.raises(InputError, match="could change what this script does"):
            arguments(value).in_script(script)
    else:
        assert arguments(value).in_script(script) == script.replace("<v>", value)
