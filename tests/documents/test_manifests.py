import json
from pathlib import Path

import pytest

from gherkube.documents.manifests import find_files, parse_manifests, read_manifests
from gherkube.errors import InputError, Location

AT = Location(Path("a.yaml"), 1)
HEAD = "apiVersion: v1\nkind: ConfigMap\n"


def test_lists_are_flattened():
    text = """\
kind: List
items:
  - {apiVersion: v1, kind: Secret, metadata: {generateName: a-}}
  - apiVersion: v1
    kind: ConfigMapList
    items:
      - metadata: {name: b}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: c}}
"""
    found = [(m.obj["apiVersion"], m.obj["kind"], m.at.line) for m in parse_manifests(text, AT)]
    assert found == [
        ("v1", "Secret", 3),
        ("v1", "ConfigMap", 7),
        ("example.com/v1", "AllowList", 9),
    ]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("# nothing\n---\n", ":1: .*no objects"),
        ("kind: List\nitems: []", "no objects"),
        ("kind: List\nitem: [{}]", "needs a list under items"),
        ("- kind: Secret", "must be a map"),
        ("Kind: Secret", 'no kind. Is "Kind" misspelt'),
        ("kind: Secret\nmetadata: {name: a}", "no apiVersion"),
        (HEAD, "no metadata"),
        (HEAD + "metadata: a", ":3: metadata must be a map"),
        (HEAD + "metadata:\n  namespace: a", r":3: .*no metadata.name.$"),
        (HEAD + "metadata:\n  name: 123", ":4: metadata.name must be text"),
    ],
)
def test_bad_manifests(text, says):
    with pytest.raises(InputError, match=says):
        parse_manifests(text, AT)


def test_a_partial_manifest_needs_only_its_kind():
    assert parse_manifests("kind: Pod", AT, partial=True)[0].obj == {"kind": "Pod", "metadata": {}}
    with pytest.raises(InputError, match="no kind"):
        parse_manifests("spec: {}", AT, partial=True)


def test_files_directories_and_globs(tmp_path):
    base = tmp_path / "suite [é]"
    (base / "sub").mkdir(parents=True)
    (base / "empty").mkdir()
    for name in ["b.yml", "a.yaml", "c.json", "[a].yaml", "notes.md", ".#a.yaml", "sub/d.yaml"]:
        (base / name).touch()

    def names(pattern):
        return [file.name for file in find_files(pattern, base)]

    assert names(".") == ["[a].yaml", "a.yaml", "b.yml", "c.json"]
    assert names("[a].yaml") == ["[a].yaml"]
    assert names("[ab].y*") == ["a.yaml", "b.yml"]
    assert names("**/d.yaml") == names(str(base / "sub")) == ["d.yaml"]
    for pattern, says in [
        ("b.yl", '"b.yml"'),
        ("*.x", "No file"),
        ("empty", "contains no"),
        ("", "empty"),
    ]:
        with pytest.raises(InputError, match=says):
            names(pattern)


def test_files_expand_known_names_only_and_only_if_asked(tmp_path):
    obj = {
        "apiVersion": "v1",
        "kind": "X",
        "metadata": {"name": "a"},
        "run": "${ID} ${HOME} $${ID}",
    }
    (tmp_path / "a.json").write_text(json.dumps(obj), encoding="utf-16")
    assert read_manifests(".", tmp_path)[0].obj == obj
    assert read_manifests(".", tmp_path, {"ID": 7})[0].obj["run"] == "7 ${HOME} ${ID}"
