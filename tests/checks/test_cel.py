"""CEL as its specification has it."""

import pytest

from gherkube.checks.cel import satisfies
from gherkube.errors import InputError

OBJ = {
    "containers": [{"name": "a"}, {"name": "é", "workingDir": "/w"}],
    "on": True,
    "at": "2024-01-01T10:00:00Z",
    "huge": 2**70,
    "many": list(range(200)),
    "nul": "a\0b",
    "text": "it's .? existsOne(x)",
}


@pytest.mark.parametrize(
    "expression",
    [
        "self.containers.exists(c, c.workingDir == '/w')",
        "!self.containers.all(c, c.workingDir == '/x')",
        "string(self.on) == 'true' && bool('true')",
        "int(timestamp(self.at)) == 1704103200",
        "string(timestamp(self.at)) == self.at && string(duration('1m')) == '60s'",
        "timestamp(self.at).getHours('+01:00') == 11",
        "matches(self.at, '^2024')",
        r"!self.containers[1].name.matches('\\w')",
        "size(self.containers[1].name) == 1",
        "self.nul != 'a' && self.nul.endsWith('b') && size(self.nul) == 3",
        "self.text == '''it's .? existsOne(x)'''",
    ],
)
def test_what_the_specification_makes_true(expression):
    assert satisfies(expression)(OBJ) == []


@pytest.mark.parametrize(
    "expression",
    [
        "self.containers.existsOne(c, c.name == 'a') && 'existsOne(' == 'exists' + 'One('",
        "optional.of(self.on).hasValue()",
        "size(self.containers) < 2.5 && size(self.containers) == 2.0",
        "self.huge > 1",
        " && ".join(["self.on"] * 100),
    ],
)
def test_what_is_accepted_besides(expression):
    assert satisfies(expression)(OBJ) == []


@pytest.mark.parametrize(
    "expression",
    [
        "self.containers.exists(c, c.workingDir == '/x')",
        "!self.containers.exists(c, c.workingDir == '/x')",
        "self.containers.all(c, c.workingDir == '/w')",
    ],
)
def test_an_error_that_nothing_outweighs_fails(expression):
    problem = satisfies(expression)(OBJ)[0].render()
    assert 'reads the field "workingDir", which is not there' in problem


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("self.on || self.at.split('-') == []", 'knows no "split"'),
        ("self.?misspelt.orValue(true)", "has"),
        ("self.at == '\ud800'", "not valid CEL"),
    ],
    ids=["unknown function", "optional field", "not Unicode"],
)
def test_what_is_refused_before_any_object_is_read(expression, says):
    with pytest.raises(InputError, match=says):
        satisfies(expression)


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("self.many.all(x, self.many.all(y, x + y >= 0))", "10,000 iterations"),
        ("self" + ".a" * 40 + " == 1", "32 levels"),
        ("optional.of(self.on)", "not true or false"),
        (r"!self.nul.contains('\x00')", "NUL"),
    ],
    ids=["iterations", "nesting", "optional", "NUL"],
)
def test_a_limit_is_an_error_and_no_verdict(expression, says):
    with pytest.raises(InputError, match=says):
        satisfies(expression)(OBJ)
