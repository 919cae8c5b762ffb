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


def test_an_unseen_character_at_a_keyword_is_named(suite):
    action, check = 'ConfigMap "a" is deleted', 'ConfigMap "a" exists'
    cases = {
        "first": (f"Scenario: s\nGiven\u00a0{action}\nThen {check}", 3, "no-break space"),
        "later": (f"Scenario: s\nGiven {action}\nThen\u00a0{check}", 4, "no-break space"),
        "tab": (f"Scenario: s\nGiven\t{action}\nThen {check}", 3, "tab"),
        "unseen": (f"Scenario: s\n\u200bGiven {action}\nThen {check}", 3, "zero width space"),
        "heading": (f"Scenario\u00a0: s\nScenario: t\nThen {check}", 2, "no-break space"),
    }
    for name, (text, _, _) in cases.items():
        suite.write(f"features/{name}.feature", f"Feature: f\n{text}")
    suite.write("features/prose.feature", f"Feature: f\nIt takes 5\u00a0s.\nScenario: s\n* {check}")
    ran = suite.command("run")
    assert ran.status == 2
    for name, (_, line, cause) in cases.items():
        assert f"{name}.feature:{line}: A {cause} (U+" in ran.output
    assert "prose.feature:" not in ran.output
