"""Features, manifests and config, as people and their editors save them."""

import json

import pytest

FEATURE = '''\
Feature: Cafés
  Scenario: NAME
    Given file "MANIFEST" is applied
    When ConfigMap "a" is labelled with:
      | key  | value |
      | team | blue  |
    Then ConfigMap "a" matches:
      """
      metadata:
        labels: {team: blue}
      data:
        text: |
          Müller
          ${greeting}
      """
    And the script runs:
      """
      test "$greeting" = "$(printf 'gr\\303\\274n')" # grün
      """
'''
OBJECT = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "a"},
    "data": {"text": "Müller\n${greeting}\n"},
}
MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
data:
  text: |
    Müller
    ${greeting}
"""
GERMAN = {
    "Feature:": "# language: de\nFunktionalität:",
    "Scenario:": "Szenario:",
    "Given ": "Angenommen ",
    "When ": "Wenn ",
    "Then ": "Dann ",
    "And ": "Und ",
}
SAVED = {
    "clean": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
}


def german(text):
    for english, word in GERMAN.items():
        text = text.replace(english, word)
    return text


TYPED = {
    "tabs": lambda text: text.replace("\n      ", "\n\t\t\t").replace("\n    ", "\n\t\t"),
    "no final newline": str.rstrip,
    "no-break spaces": lambda text: text.replace('" is ', '"\u00a0is\u00a0'),
    "trailing spaces": lambda text: text.replace(":\n", ": \n").replace("applied\n", "applied \n"),
    "German": german,
}
MANIFESTS = {
    "a.yml": MANIFEST,
    "a.json": json.dumps(OBJECT, indent="\t"),
    "list.yaml": json.dumps({"apiVersion": "v1", "kind": "List", "items": [OBJECT]}),
    "dépôt [1].YAML": MANIFEST,
}
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, ASCII], ids=["C locale", "ASCII only"])
def test_each_variant_passes_as_the_clean_file_does(demo, tmp_path, env):
    top = tmp_path / "Mes fichiers (copie 2) é"
    variants = [(name, save, str, "a.yaml", MANIFEST) for name, save in SAVED.items()]
    variants += [(name, str.encode, edit, "a.yaml", MANIFEST) for name, edit in TYPED.items()]
    variants += [(name, str.encode, str, name, text) for name, text in MANIFESTS.items()]
    for name, save, edit, file, manifest in variants:
        (directory := top / name).mkdir(parents=True)
        text = FEATURE.replace("NAME", name).replace("MANIFEST", file)
        (directory / "é.feature").write_bytes(save(edit(text)))
        (directory / file).write_bytes(save(manifest))
    config = demo.directory / "saved on Windows.yml"
    config.write_bytes(SAVED["UTF-16"]("timeout: 5s\nvariables:\n  greeting: grün"))
    ran = demo.run(top, f"--config={config}", "-v", env=env)
    assert ran.status == 0, ran.output
    statuses = {name: result["status"] for name, result in ran.scenarios.items()}
    assert statuses == {name: "passed" for name, *_ in variants}
