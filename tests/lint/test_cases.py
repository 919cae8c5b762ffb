"""Bad input stops a run before any cluster starts, with its file, line and fix."""

import pytest
from forked import gherkube

CHECK = 'Then ConfigMap "a" exists'


def scenario(*lines):
    return "\n".join(["Feature: f", "  Scenario: s", *lines, ""])


# Each: the file, the line that must be named, and what must be said.
BAD = {
    "same-name": (
        f"Feature: f\nRule: a\nScenario: s\n{CHECK}\nRule: b\nScenario: s\n{CHECK}",
        6,
        "line 3 has this name too",
    ),
    "givn": (scenario('Givn ConfigMap "a" is deleted', CHECK), 3, 'Did you mean "Given"?'),
    "givn-unknown": (scenario('Givn the "thing" is odd', CHECK), 3, 'Did you mean "Given"?'),
    "lower-case": (scenario('given ConfigMap "a" is deleted', CHECK), 3, "never runs"),
    "no-keyword": (scenario('ConfigMap "a" is deleted', CHECK), 3, "Begin it with Given"),
    "later-keyword": (scenario(CHECK, 'Adn ConfigMap "b" exists'), 4, '"Adn" is not a keyword'),
    "heading": (f"Feature: f\nBackgrund:\n{CHECK}\nScenario: s\n{CHECK}", 2, "`Background:`"),
    "no-colon": (f"Feature: f\nScenario s\n{CHECK}\nScenario: t\n{CHECK}", 3, "outside any"),
    "no-steps": (scenario(), 2, "has no steps"),
    "only-background": (f"Feature: f\nBackground:\n{CHECK}\nScenario: s\n", 4, "has no steps"),
    "no-scenario": ("Feature: f\n", 1, "has no scenario"),
    "comment-only": ("# soon\n", 1, "no `Feature:`"),
    "no-rows": (scenario(CHECK, "Examples:", "| a |"), 4, "no rows"),
    "no-examples": (f"Feature: f\nScenario Outline: s\n{CHECK}", 2, "no `Examples:`"),
    "column": (
        scenario('Then ConfigMap "<nme>" exists', "Examples:", "| name |", "| a |"),
        3,
        'no column <nme>. Did you mean "name"?',
    ),
    "column-in-text": (
        scenario(
            'Then cm "a" matches:', '"""', "a: 1 < 2", "b: <y>", '"""', "Examples:", "|x|", "|1|"
        ),
        6,
        "no column <y>",
    ),
    "undefined": (scenario('Then Pod "a" has conditon "Ready" = "True"'), 3, "has condition"),
    "action": (scenario('Then Deployment "web" is restarted'), 3, "under Given or When"),
    "action-after-then": (scenario(CHECK, 'And Pod "a" is deleted'), 4, "under Given or When"),
    "window-on-action": (scenario('When for 1 second, Pod "a" is deleted'), 3, "Only a check"),
    "as-on-check": (scenario('Then as user "u", Pod "a" exists'), 3, "Only an action"),
    "no-time": (scenario('Then for 0 seconds, Pod "a" exists'), 3, "prove nothing"),
    "curly": (scenario("Then ConfigMap \u201ca\u201d exists"), 3, "curly quotes"),
    "bare-yaml": (scenario("Given resources are applied:", "apiVersion: v1"), 4, 'lines of """'),
    "unclosed": (scenario("Given resources are applied:", '"""', "a: b"), 4, "never closed"),
    "no-docstring": (scenario("Given resources are applied:"), 3, "needs a doc string"),
    "stray-docstring": (scenario(CHECK, '"""', "data: {}", '"""'), 3, "takes no doc string"),
    "header": (
        scenario('When Pod "a" is labelled with:', "| key | vlaue |", "| a | b |"),
        3,
        'Did you mean "value"?',
    ),
    "variable": (scenario('Then Pod "${NAMESPCE}" exists'), 3, 'Did you mean "NAMESPACE"?'),
    "duplicate-key": (
        scenario('Then Pod "a" matches:', '"""', "spec: {}", "spec: {}", '"""'),
        6,
        "spec",
    ),
    "no-objects": (
        scenario("Given resources are applied:", '"""', "# none", '"""'),
        5,
        "no objects",
    ),
    "file": (scenario('Given file "nowhere.yaml" is applied'), 3, "No file matches"),
    "seed-file": (scenario('Given file "nowhere.yaml" is seeded'), 3, "No file matches"),
    "system": (scenario('Given system "demo" is installed'), 3, 'no system "demo"'),
    "path": (scenario('Then Pod "a" field ".spec[" is 1'), 3, "is not a path"),
    "regex": (scenario('Then Pod "a" field ".a" matches "("'), 3, "regular expression"),
    "selector": (scenario('Then every Pod labelled "a=b=c" exists'), 3, "not a label selector"),
    "timeout": (f"Feature: f\n@timeout:soon\nScenario: s\n{CHECK}", 3, "not a duration"),
    "ambiguous": (scenario('Then Gizmo "a" exists'), 3, "Several definitions"),
}
OWN_STEP = """
from pytest_bdd import parsers, then

@then(parsers.parse('Gizmo "{name}" exists'))
def _(name): pass
"""
# With nothing in this directory, any attempt to start a cluster would exit with 3.
NO_CLUSTER = "cluster: {binaries: nothing}\n"


@pytest.mark.parametrize("command", [["run"], ["run", "-n", "2"], ["lint"]], ids=" ".join)
def test_each_problem_is_named_before_a_cluster_starts(suite, command):
    suite.write("gherkube.yaml", NO_CLUSTER)
    suite.write("conftest.py", OWN_STEP)
    suite.write("features/good.feature", scenario(CHECK))
    for name, (text, _, _) in BAD.items():
        suite.write(f"features/{name}.feature", text)
    ran = gherkube(suite, *command)
    assert ran.status == 2, ran.output
    reports = ran.output.split("features/")
    missed = [
        name
        for name, (_, line, says) in BAD.items()
        if not any(r.startswith(f"{name}.feature:{line}:") and says in r for r in reports)
    ]
    assert not missed, ran.output
    assert "good.feature" not in ran.output
    assert "Traceback" not in ran.output
