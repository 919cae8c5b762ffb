import pytest
import yaml

from gherkube import Location
from gherkube.documents.features import Step
from gherkube.lint.arguments import argument_warnings
from gherkube.lint.scripts import ignored_failures, misspelt_variables


@pytest.mark.parametrize(
    "script",
    [
        "! kubectl get cm c\necho done",
        "#!/bin/bash\n! kubectl get cm \\\n  c | grep 'a;b'\necho done",
        "kubectl get cm c && echo ok\necho done",
        'test -n "$a" &&\n  [ "$(cat b)" = c ]\necho done',
        "kubectl get cm c | cat",
        "for n in a b; do\nkubectl get cm $n && test $n = b\ndone",
        'if [[ "$a" != two ]]; then exit 1; fi',
        "kubectl get cm c &\nwait",
        "kubectl get cm c | sort | tee out\necho done",
    ],
)
def test_an_ignored_failure(script):
    assert len(list(ignored_failures(script))) == 1


@pytest.mark.parametrize(
    "script",
    [
        "echo first\n! kubectl get cm c\n# the end",
        "! kubectl get cm c || exit 1\necho done",
        '! kubectl get cm c\ntest "$?" = 0',
        "gone() {\n! kubectl get cm c\n}\ngone",
        "if true &&\n! false\nthen echo a\nfi",
        "if test a && test b\nthen echo a\nfi",
        "cat <<'END'\n! text\nmore\nEND\necho done",
        "echo 'a\n! b\nc'\necho done",
        "[ -f a ] && rm a\necho done",
        "kubectl get cm c &\nwait $!",
        "#!/bin/bash\n[[ -f a && -f b ]]\necho done",
        "grep -q a b && exit 1\necho done",
        "test a && test b",
        "kubectl get cm c | grep a | cat",
        "kubectl get cm c | grep a",
        'test "$(kubectl get cm | wc -l)" = 2',
        "#!/bin/bash\nset -o pipefail\nkubectl get cm c | cat",
        "#!/usr/bin/env node\n! a\nb",
        "",
    ],
)
def test_a_sound_script(script):
    assert list(ignored_failures(script)) == []


@pytest.mark.parametrize(
    ("text", "docstring", "codes"),
    [
        ('is not "$uid"', "", ["not-a-variable"]),
        ('is not "${uid}"', "", []),
        ('is not "$other"', "", []),
        ('is not "a $uid"', "", []),
        ('is not "$(uid)"', "", ["not-a-variable"]),
        ('is not "{{ uid }}"', "", ["not-a-variable"]),
        ("matches:", "data:\n  colour:\n  size: 1", ["empty-value"]),
        ("matches:", "spec:\n  volumes: ", ["empty-value"]),
        ("matches:", "a:\n- a: null\nb:\n\n  b: null", []),
        ("matches:", "data:\n  colour: #ff0000", ["comment-for-value"]),
        ("matches:", "data:\n  colour: '#ff0000'", []),
        ("matches:", "data:\n  colour: # gone", []),
        ("matches:", "data: #nested\n  colour: red", []),
        ("matches:", "css: |\n  colour: #ff0000", []),
    ],
)
def test_arguments(tmp_path, text, docstring, codes):
    step, values = Step("Then", "then", text, 1, docstring), {"document": yaml.safe_load(docstring)}
    found = argument_warnings(step, values, Location(tmp_path, 1), ["uid"], is_check=True)
    assert [warning.code for warning in found] == codes


@pytest.mark.parametrize(
    ("values", "always_holds"),
    [
        ({"regex": "slow|"}, True),
        ({"regex": "^[0-9]*"}, True),
        ({"regex": "^[0-9]*$"}, False),
        ({"regex": "[0-9]+"}, False),
        ({"regex": "^(?!debug)"}, False),
        ({"selector": "app=a,app=b"}, True),
        ({"selector": "app in (a,b),app=b,tier=c"}, False),
        ({"expression": "self.spec.size >= self.spec.size"}, True),
        ({"expression": "self.spec.size == self.status.size"}, False),
    ],
)
def test_an_argument_with_which_nothing_can_fail(tmp_path, values, always_holds):
    step = Step("Then", "then", "", 1)
    found = argument_warnings(step, values, Location(tmp_path, 1), [], is_check=True)
    assert [warning.code for warning in found] == ["always-holds"] * always_holds


def test_a_column_that_nothing_uses(suite):
    suite.write(
        "a.feature",
        """
        Feature: F
          Scenario Outline: <case>
            Then ConfigMap "<name>" key "mode" is "fast"
            Examples:
              | case | name | expected |
              | one  | c    | slow     |
        """,
    )
    output = suite.command("lint", "a.feature").output
    assert "No step uses the column <expected>" in output
    assert "1 warning" in output


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ('test a != "${befor}"', 1),
        ("test a != $BEFORE", 1),
        ('test a != "$before$HOME"', 0),
        ("befor=1; test a != $befor", 0),
    ],
)
def test_a_misspelt_variable_in_a_script(script, count):
    assert len(list(misspelt_variables(script, ["before"]))) == count
