"""Each mistake is refused, and its sound twin is not. A CRD's schema needs no cluster."""

import pytest
import yaml

from gherkube.checks import fields
from gherkube.checks.cel import satisfies
from gherkube.checks.paths import FieldPath
from gherkube.checks.sets import consists_of, has_keys
from gherkube.errors import InputError, Location
from gherkube.kube.discovery import Kind
from gherkube.scenario.step import Steps
from gherkube.scenario.validation import Validator
from gherkube.schemas.schema import Schema

ROOT = yaml.safe_load("""
type: object
properties:
  data: {type: object, additionalProperties: {type: string}}
  spec:
    type: object
    properties:
      size: {type: integer}
      paused: {type: boolean}
      mode: {type: string, enum: [Fast, Slow]}
      port: {x-kubernetes-int-or-string: true}
      tags: {type: array, items: {type: string}}
      extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
      child:
        type: object
        x-kubernetes-embedded-resource: true
        x-kubernetes-preserve-unknown-fields: true
      parts:
        type: array
        items: {type: object, properties: {name: {type: string}, weight: {type: integer}}}
  status: {type: object, properties: {count: {type: integer}}}
""")
CRD = {"spec": {"versions": [{"name": "v1", "served": True, "schema": {"openAPIV3Schema": ROOT}}]}}
OBJ = yaml.safe_load("""
metadata: {name: a}
data: {pin: Y2hhbmdlbWU=}
spec: {size: 1, mode: Fast, port: 80, tags: [a], extra: {port: "80"}, parts: [{name: a}]}
""")


class Store:
    def __init__(self):
        self.fetches = 0

    def of(self, kind):
        self.fetches += 1
        return Schema.of_crd(CRD)["v1"]


def outcome(check, kind="Gadget", script="", tmp_path=None):
    """What a check says of the object: an error, mismatches or warnings."""
    steps = Steps(Location(tmp_path), 0)
    validator = Validator(Store(), steps)
    validator.written.add_script(script, tmp_path)
    gadgets = Kind("example.com", "v1", kind, "gadgets", namespaced=True)
    try:
        found = validator.validated(gadgets, check)({**OBJ, "kind": kind})
    except InputError as error:
        return f"error: {error}"
    return "\n".join([*(m.render() for m in found), *(c for c, _ in steps.current.warnings)])


def absent(path):
    return fields.field_absent(FieldPath(path))


def is_not(path, value):
    return fields.field_is_not(FieldPath(path), value)


def unlike(text):
    return fields.does_not_match(yaml.safe_load(text))


# Each: the mistake, what must be said, and its sound twin.
CASES = [
    (absent(".spec.pasued"), "paused", absent(".spec.paused")),
    (absent(".spec.count"), "Did you mean .status.count?", absent(".status.count")),
    (absent(".spec.weight"), ".spec.parts[*].weight?", absent(".spec.parts[*].weight")),
    (absent(".metadata.label"), ".metadata.labels?", absent(".metadata.labels.a")),
    (absent(".metadata.labels.a.io/b"), "['a.io/b']", absent(r".metadata.labels.a\.io/b")),
    (absent(".spec.child.metadata.nme"), ".metadata.name?", absent(".spec.child.spec.any")),
    (absent(".spec.size[0]"), "not a list", absent(".spec.tags[3]")),
    (absent(".spec.size.*"), "selects nothing", absent(".spec.*.other")),
    (absent(".spec.parts..wieght"), '"weight"?', absent(".spec.parts..weight")),
    (absent(".spec.parts[0:2].nam"), ".name?", absent(".spec.parts[1:2].name")),
    (absent(".spec.parts[?(@.nmae=='a')]"), "name", absent(".spec.parts[?(@.name=='b')]")),
    (absent(".spec.parts[?(@.weight=='1')]"), "quotes", absent(".spec.parts[?(@.weight==1)]")),
    (absent(".spec.tags[?(1==@)]"), "quotes", absent(".spec.tags[?(@=='1')]")),
    (absent(".spec.extra.port.a"), "in this object it is a string", absent(".spec.extra.a.b")),
    (is_not(".spec.mode", "slow"), 'Did you mean "Slow"?', is_not(".spec.mode", "Slow")),
    (is_not(".spec.size", 1.5), "whole number", is_not(".spec.size", 2.0)),
    (unlike("spec: {parts: {name: a}}"), "is a list", unlike("spec: {parts: [{name: b}]}")),
    (unlike("spec: {port: '80'}"), "the same amount", unlike("spec: {port: http}")),
    (unlike("spec: {extra: {port: 80}}"), "in this object", unlike("spec: {extra: {other: 80}}")),
    (unlike("status: {count: 0}"), "an omitted 0", unlike("status: {count: 1}")),
    (unlike("spec: {paused: false}"), "omitted-zero", unlike("data: {other: ''}")),
    (
        fields.matches({"spec": {"tgas": []}}),
        "tags",
        fields.matches({"metadata": {"finalizers": []}}),
    ),
    (
        fields.field_is(FieldPath(".spec.parts[?(@.nme!='b')].name"), "a"),
        ".name?",
        fields.field_is(FieldPath(".spec.parts[?(@.name!='b')].name"), "a"),
    ),
    (
        fields.field_contains(FieldPath(".spec.tags"), 1),
        "error: In a Gadget, .spec.tags[*] is a string",
        consists_of(FieldPath(".spec.parts[*].name"), ["a"]),
    ),
    (has_keys(FieldPath(".spec"), ["sizes"]), ".spec.size?", has_keys(FieldPath(".data"), ["pin"])),
]
EXPRESSIONS = [
    ("!has(self.spec.pause)", ".spec.paused?", "!has(self.spec.paused)"),
    ("!('pause' in self.spec)", ".spec.paused?", "!('paused' in self.spec)"),
    ("'1' != self.spec['size']", "a string", "-1 != self.spec['size'] // '1'"),
    ("!(self.spec.size in ['1'])", "a string", "!(self.spec.size in [2, 3u])"),
    ("!(1 in self.spec.tags)", "a number", "!('1' in self.spec.tags)"),
    ("self.spec.tags != [1]", "a number", "self.spec.tags != []"),
    ("self.spec.tags != 'a'", "is a list", "self.spec.tags[0] != r'\\b'"),
    ("size(self.spec.tags) != '1'", "size()", "string(size(self.spec.tags)) == '1'"),
    (
        "self.spec.size != self.spec.mode",
        ".spec.mode, a string",
        "self.spec.size != self.spec.port",
    ),
    ("self.spec.extra.port != 80", "this object", "self.spec.extra.port in [80, '80']"),
    ("self.data.all(k, k != 1)", "a key of .data", "self.data.all(k, self.data[k] != '1')"),
    (
        "self.spec.parts.filter(p, p.name == 'b').all(q, q.wait > 0)",
        "has no field .spec.parts[*].wait",
        "self.spec.parts.filter(p, p.name == 'b').all(q, q.weight > 0)",
    ),
    (
        "self.spec.parts.map(p, p.name) != [1]",
        "a number",
        "self.spec.parts.map(p, p.name).all(self, self != 'b')",
    ),
    (
        "!has(self.status) || self.status.count != 0",
        "an omitted 0",
        "has(self.status) ? self.status.count > 0 : {'a': 1}.a == 1",
    ),
]
SECRETS = [
    (is_not(".data.pin", "changeme"), "plain text", is_not(".data.pin", "b3RoZXI=")),
    (is_not(".data.pin", "password"), "plain text", unlike("stringData: {pin: password}")),
    (unlike("data: {other: hunter-2}"), "plain text", unlike("data: {pin: ''}")),
    (
        satisfies("!self.data.pin.contains('change')"),
        "plain text",
        satisfies("self.data.pin.endsWith('=')"),
    ),
    (satisfies("!has(self.stringData)"), "write-only", satisfies("!has(self.data.other)")),
]


@pytest.mark.parametrize(
    ("mistake", "says", "twin"),
    CASES + [(satisfies(mistake), says, satisfies(twin)) for mistake, says, twin in EXPRESSIONS],
)
def test_a_mistake_is_named_and_its_twin_passes(mistake, says, twin):
    assert says in outcome(mistake)
    assert outcome(twin) == ""


@pytest.mark.parametrize(("mistake", "says", "twin"), SECRETS)
def test_a_secret_is_read_as_the_server_returns_it(mistake, says, twin, monkeypatch):
    monkeypatch.setitem(ROOT["properties"], "stringData", ROOT["properties"]["data"])
    said = outcome(mistake, "Secret")
    assert says in said
    assert not any(value in said for value in ("change", "password", "hunter"))
    assert outcome(twin, "Secret") == ""


@pytest.mark.parametrize(
    ("script", "path", "is_meant"),
    [
        ("""kubectl patch g a -p '{"spec": {"old": 1}}'""", ".spec.old", True),
        ("""kubectl patch g a -p "{\\"spec\\": {\\"count\\": $N}}" """, ".spec.count", True),
        ("""kubectl patch g a -p '[{"op": "add", "path": "/spec/count"}]'""", ".spec.count", True),
        ("kubectl apply -f - <<EOF\nkind: Gadget\nspec:\n  count: ${N}\nEOF", ".spec.count", True),
        ("kubectl apply --validate=false -f old.yaml", ".spec.count", True),
        ("""kubectl patch g a -p '{"status": {"count": 1}}'""", ".spec.count", False),
        ("kubectl get g a -o jsonpath={.spec.old}", ".spec.old", False),
    ],
)
def test_a_field_that_a_script_wrote_is_meant(script, path, is_meant, tmp_path):
    (tmp_path / "old.yaml").write_text("spec: {count: 1}")
    assert (outcome(absent(path), script=script, tmp_path=tmp_path) == "") == is_meant


def test_a_positive_check_fetches_no_schema_while_it_briefly_waits():
    store, kind = Store(), Kind("example.com", "v1", "Gadget", "gadgets", namespaced=True)
    validator = Validator(store, Steps(Location(None), 30))
    assert validator.validated(kind, fields.field_is(FieldPath(".status.count"), 1))(OBJ)
    assert store.fetches == 0
