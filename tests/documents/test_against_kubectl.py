"""The real kubectl is the oracle for what YAML means. It needs no server for this."""

import json
import random
import subprocess
import textwrap
from pathlib import Path

import pytest

from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings
from gherkube.documents.yaml import dump, parse
from gherkube.errors import InputError, Location

AT = Location(Path("a.yaml"), 1)
HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n"
WORDS = """
y Y n N yes Yes YES yEs no NO on On ON oN off true True TRUE tRUE false ~ null Null NULL nULL =
<< 2024-01-01 2024-01-01T00:00:00Z 12:30 1:2:3 0 -0 +0 -0.0 00 0755 0o755 0O7 089 0x1F 0X1f
-0x1F 0x 0xg 0b101 -0b1 0b2 1_000 1__0 _1 1_ 0_x1 +_1 1.0 1.10 1. .5 -.5 ._5 .5_0 .5_ 1e3 1E3
1.0e3 1e-7 1e+21 1e18 1e400 1e e1 .e1 1.2.3 .iNf +.nan inf NaN 500m 3072Mi 9223372036854775807
9223372036854775808 0x1p-2 -9223372036854775809 18446744073709551616 123456789.123456789
100000.0 1000000.0 0.0001 0.00001 ٣ é 🌱
""".split()  # noqa: SIM905
SNIPPETS = [
    "a:\t1",
    "a: |\n  x\n  ---\n  y",
    "a: |+\n  x\n\nb: >-\n  one\n  two\n\n  three",
    "a: one\n  two # note\nb: x#y",
    'a: "\\t\\u00e9\\x41\\U0001F331\\0"',
    "a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}",
    "a: &x {b: 1, c: 2}\nd: {c: 3, <<: *x}",
    "a: {<<: [{b: 1}, {b: 2, c: 2}], '<<': 1}",
    "a: &k 1\nb: {*k : 2}\nc: &k 3\nd: *k",
    "a: [!!str 1, !!int '1', !!float 1, !!bool 'yes', !!null '', !!binary aGk=, !Ref 1, ! 1]",
    "a: !!set {b, c}\nd: !!timestamp 2024-01-01",
    "a: [b: 1, {c}, http://x:1/y]",
    "? a\n: 1\nb:\nc: ''",
    ".inf: 1\n-.inf: 2\n.nan: 3",
]
REFUSED = ["a: .inf", "a: .NaN", "~: 1", "[a]: 1", "a: *x", "a: !!int x", "<<: 1", "a: b: c"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    home = tmp_path_factory.mktemp("kubectl")
    (home / "config").touch()
    command = [program("kubectl", ClusterSettings()), "label", "--local", "-f-", "-ojson", "a=b"]

    def read(text):
        """The spec of each document, or None if kubectl refuses the text."""
        environment = {"KUBECONFIG": str(home / "config"), "HOME": str(home)}
        ended = subprocess.run(command, input=text.encode(), capture_output=True, env=environment)
        if ended.returncode:
            print(ended.stderr.decode())
            return None
        output = "[" + ended.stdout.decode().replace("\n}\n{", "\n},\n{") + "]"
        return [obj["spec"] for obj in json.loads(output, parse_int=number)]

    return read


def number(text):
    """Go prints a large float without an exponent."""
    return int(text) if -(2**63) <= int(text) < 2**63 else float(text)


def manifests(specs):
    return "\n---\n".join(f"{HEAD}spec:\n{textwrap.indent(spec, '  ')}" for spec in specs)


def typed(value):
    return json.dumps(value, sort_keys=True)


def assert_agreement(kubectl, specs, text=None):
    text = text or manifests(specs)
    ours = [document.value["spec"] for document in parse(text, AT)]
    results = zip(specs, map(typed, ours), map(typed, kubectl(text)), strict=True)
    assert [result for result in results if result[1] != result[2]] == []


def numberlike(rng):
    pieces = [*"00112789", *"._-+exob", "E", "X", "f", "1e", "0x", "000"]
    word = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
    return "-1" if word == "-" else word


def generated(rng, depth):
    """A value's text in flow style."""
    kind = rng.choice("wwqlm" if depth else "wwq")
    if kind in "wq":
        quote = rng.choice("'\"") if kind == "q" else ""
        return quote + rng.choice(WORDS) + quote
    items = [generated(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    if kind == "l":
        return f"[{', '.join(items)}]"
    keys = rng.sample(["a", "on", "No", "1.50", "0x10", "'y'", "12:30"], len(items))
    return "{" + ", ".join(f"{key}: {item}" for key, item in zip(keys, items, strict=True)) + "}"


def test_known_traps(kubectl):
    no_keys = {"~", "null", "Null", "NULL", "<<", "9223372036854775808"}
    keys = [f"{word}: 1" for word in WORDS if word not in no_keys]
    assert_agreement(kubectl, [*(f"a: {word}" for word in WORDS), *keys, *SNIPPETS, "a: |\n  end"])


def test_generated_documents(kubectl):
    rng = random.Random(1)
    specs = [f"{numberlike(rng)}: {numberlike(rng)}" for _ in range(1000)]
    specs += [f"a:\n- {generated(rng, 3)}\nb: {generated(rng, 3)}" for _ in range(100)]
    assert_agreement(kubectl, specs)


def test_json(kubectl):
    head = (
        '{"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "a"},\n\t"spec": '
    )
    specs = ['["\\ud83c\\udf31", "\\ud83c", "\\/", "y"]', "[1.0, 1e3, 0.5, 1E-2, true, null]"]
    assert_agreement(kubectl, specs, "".join(f"{head}{spec}}}" for spec in specs))


@pytest.mark.parametrize("spec", REFUSED)
def test_both_refuse(kubectl, spec):
    assert kubectl(manifests([spec])) is None
    with pytest.raises(InputError):
        parse(manifests([spec]), AT)


def test_what_is_dumped_reads_back(kubectl):
    rng = random.Random(2)
    pieces = [*" \n\n\t:#-'\"\\\r\x85\u2028\x00\ufeff|>{[&*!%", "---", "...", "a", "é", "🌱"]
    texts = [*WORDS, "", *(numberlike(rng) for _ in range(300))]
    texts += ["".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(300)]
    specs = [{text: [text, 1e-7, 2.5e30, None, True], "last": text} for text in texts]
    head = parse(HEAD, AT)[0].value
    text = "---\n".join(dump({**head, "spec": spec}) for spec in specs)
    assert kubectl(text) == specs
    assert [document.value["spec"] for document in parse(text, AT)] == specs
