import pytest

from gherkube import Location
from gherkube.lint.manifests import manifest_warnings

MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a-${ID}}\n"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (
            MAP + "data:\n  start: |\n    . /etc/os-release\n    run ${ID}\n",
            ["shell-text-rewritten"],
        ),
        (MAP + "data: {run.sh: 'run ${ID}'}", ["shell-text-rewritten"]),
        (MAP + "spec: {command: [/bin/sh, -ec], args: ['run ${ID}']}", ["shell-text-rewritten"]),
        (MAP + "data: {run.sh: 'run $${ID} ${HOME}'}", []),
        (MAP + "spec: {command: [run, -c, '${ID}']}", []),
        (MAP + "data:\n  config: |\n    id: ${ID}\n    mode: echo\n", []),
        (f"{MAP}---\n{MAP}", ["asserted-twice"]),
        (f"{MAP}---\n{MAP.replace('ConfigMap', 'Secret')}", []),
        (f"{MAP}---\n{MAP.replace('{name', '{namespace: b, name')}", []),
        ("kind: Pod\n---\nkind: Pod", []),
    ],
)
def test_warnings(tmp_path, text, codes):
    (tmp_path / "a.yaml").write_text(text)
    at = Location(tmp_path / "a.feature", 1)
    found = manifest_warnings({"file": "a.yaml"}, "partial manifests", at, ["ID"])
    assert [warning.code for warning in found] == codes
