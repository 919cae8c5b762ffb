import subprocess
import sys

import pytest

from gherkube.checks import fields as f
from gherkube.checks.cel import MAX_EXPRESSION_LENGTH, satisfies
from gherkube.checks.paths import FieldPath as P
from gherkube.errors import InputError

OBJ = {
    "kind": "Widget",
    "metadata": {"labels": {"app": "web"}, "annotations": {"a.io/b": "c"}},
    "spec": {
        "replicas": 3,
        "count": "3",
        "on": True,
        "none": None,
        "args": ["--a", 1],
        "at": "2026-01-02T00:00:00Z",
        "pods": [{"name": "a", "resources": {"limits": {"cpu": "500m"}}}, {"name": "b"}],
    },
}
CPU = P(".spec.pods[0].resources.limits.cpu")
SECRET = {"kind": "Secret", "metadata": {}, "data": {"tls.key": "aHVudGVyMg==", "empty": ""}}


def rendered(check, obj=OBJ, show=None):
    return "\n".join(mismatch.render(show) for mismatch in check(obj))


@pytest.mark.parametrize(
    "check",
    [
        f.field_is(P(".spec.replicas"), 3.0),
        f.field_is(P(".spec.none"), None),
        f.field_is(CPU, 0.5),
        f.field_is(P(".spec.pods[*].name"), ["a", "b"]),
        f.field_is_not(P(".spec.replicas"), 2),
        f.field_is_not(P(".spec.replicas"), None),
        f.field_is_not(CPU, 1),
        f.field_greater(P(".spec.replicas"), 2.5),
        f.field_greater(P(".spec.at"), "2026-01-02T00:30:00+01:00"),
        f.field_less(CPU, "1"),
        f.field_contains(P(".spec.args"), 1),
        f.field_contains(P(".spec.at"), "01-02"),
        f.field_contains(P(".spec.pods[*].name"), "b"),
        f.field_matches(P(".spec.at"), r"\d\dZ$"),
        f.field_absent(P(".status.a")),
        f.field_absent(P("..nope")),
        f.field_present(P(".spec.on")),
        f.has_label("app", "web"),
        f.has_annotation("a.io/b", "c"),
        f.matches({"spec": {"pods": [{"name": "b"}]}}),
        f.does_not_match({"spec": {"replicas": 2}}),
        satisfies("self.spec.pods.exists(p, p.name == 'b') && !has(self.status)"),
    ],
)
def test_checks_that_pass(check):
    assert rendered(check) == ""


@pytest.mark.parametrize(
    ("check", "says"),
    [
        (f.field_is(P(".spec.count"), 3), 'expected the number 3, found the string "3"'),
        (f.field_is(P(".spec.on"), 1), "found the boolean true"),
        (f.field_is(P(".spec.replica"), 3), 'pods, replicas. Did you mean "replicas"?'),
        (f.field_is(P(".spec.nope"), None), "found nothing"),
        (f.field_is_not(P(".spec.nope"), 1), "found nothing"),
        (f.field_is_not(P(".spec.count"), 3), "is a string, not a number"),
        (f.field_is_not(P(".spec.pods[*].name"), "a"), "is a list, not a string"),
        (f.field_is_not(CPU, 0.5), "anything but 0.5"),
        (f.field_greater(P(".spec.replicas"), 3), "expected more than 3, found 3"),
        (f.field_greater(P(".spec.count"), 2), "is a string"),
        (f.field_greater(P(".spec.count"), "2"), "have an order only"),
        (f.field_less(P(".spec.on"), 2), "is a boolean"),
        (f.field_contains(P(".spec.args"), "a"), 'containing "a"'),
        (f.field_contains(P(".spec.args"), True), "containing true"),
        (f.field_contains(P(".spec.count"), 3), "is a string"),
        (f.field_contains(P(".metadata.labels"), "app"), "is a map"),
        (f.field_matches(P(".spec.replicas"), "3"), "is a number"),
        (f.field_matches(P(".spec.count"), "4"), 'a match of "4"'),
        (f.field_absent(P(".spec.none")), "expected nothing, found null"),
        (f.field_absent(P(".spec.pods.name")), "pick one with [0]"),
        (f.field_absent(P(".metadata.annotations.a.io/b")), "annotations['a.io/b']"),
        (f.field_present(P(".spec.pods[?(@.name=='c')]")), "selects nothing"),
        (f.has_label("app", "db"), 'expected "db", found "web"'),
        (f.matches({"sepc": {"a": 1}}), 'Did you mean "spec"'),
        (f.does_not_match({"spec": {"replicas": 3}}), "should not"),
        (satisfies("self.spec.replicas > 3"), "is false\nself.spec.replicas: found 3"),
        (satisfies("self.spec.replica > 1"), 'Did you mean "replicas"'),
        (satisfies("self.spec.args[2] == 1"), "past the end"),
        (satisfies("self.spec.count > 1"), "types do not fit"),
    ],
)
def test_checks_that_fail(check, says):
    assert says in rendered(check)


@pytest.mark.parametrize(
    "make",
    [
        lambda: f.field_contains(P(".a"), ""),
        lambda: f.field_matches(P(".a"), ""),
        lambda: f.field_matches(P(".a"), "("),
        lambda: f.field_greater(P(".a"), True),
        lambda: f.matches({}),
        lambda: f.matches("replicas:3"),
        lambda: f.does_not_match(None),
        lambda: f.key_is("a", "b")(OBJ),
        lambda: satisfies(" "),
        lambda: satisfies("true"),
        lambda: satisfies("self.a =="),
        lambda: satisfies("self.spec.replicas")(OBJ),
        lambda: satisfies("self.kind.split('a') == []")(OBJ),
        lambda: satisfies("self.kind.matches('(')")(OBJ),
        lambda: satisfies("self" + " " * MAX_EXPRESSION_LENGTH),
    ],
)
def test_bad_expectations(make):
    with pytest.raises(InputError):
        make()


def test_the_deepest_expressions_do_not_overflow_the_native_stack():
    script = """
from gherkube.checks.cel import MAX_EXPRESSION_LENGTH, satisfies
from gherkube.errors import InputError
n = MAX_EXPRESSION_LENGTH // 2 - 8
for text in ("(" * n + "self" + ")" * n, "self" + ".a" * n, "self.a" + "+1" * n + ">0"):
    try:
        satisfies(text)({"a": 1})
    except InputError:
        pass
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_keys():
    config_map = {"kind": "ConfigMap", "data": {"a": "aGk="}, "binaryData": {"b": "/w=="}}
    assert [f.key_bytes(config_map, key) for key in "abc"] == [b"aGk=", b"\xff", None]
    assert rendered(f.key_is("b", "\\xff"), config_map)
    assert not rendered(f.key_is("tls.key", "hunter2"), SECRET)
    assert not rendered(f.key_is("empty", ""), SECRET)
    assert "found nothing" in rendered(f.key_is("nope", ""), SECRET)
    assert not rendered(f.matches({"stringData": {"tls.key": "hunter2", "nope": None}}), SECRET)
    assert rendered(f.does_not_match({"stringData": {"tls.key": "hunter2"}}), SECRET)


@pytest.mark.parametrize(
    "check",
    [
        f.key_is("tls.key", "hunter3"),
        f.key_is("tls", "hunter2"),
        f.matches({"stringData": {"tls.key": "hunter3"}}),
        f.matches({"stringData": {"tls.key": None}}),
        f.matches({"data": []}),
        f.field_is(P(".data.*"), "x"),
        f.field_absent(P(".data")),
        satisfies("int(self.data['tls.key']) == 1"),
        satisfies("self.data[self.data['tls.key']] == 'x'"),
    ],
)
def test_values_pass_only_through_show_with_their_path(check):
    text = rendered(
        check, SECRET, lambda path, value: "***" if path[:1] == ("data",) else repr(value)
    )
    assert "***" in text
    assert "hunter" not in text
    assert "aHVudGVy" not in text
