"""What is wrong with a shared step, or with a call of one, stops a run before it starts."""

import re

from forked import gherkube

CHECK = 'Then ConfigMap "<n>" exists'
ACT = 'When ConfigMap "<n>" is deleted'
OWN = """
from pytest_bdd import when
from gherkube import check

@when("the plain thing happens")
def plain(): pass

@check('Python knows "name"')
def knows(name): pass
"""
GOOD = f'''Feature: Good ones
Scenario: both for "<n>"
Deletes, and then looks.
{ACT}
{CHECK}
Scenario: checks of "<n>"
{CHECK}
And Secret "<n>" exists
Scenario: alice deletes "<n>"
When as user "alice", ConfigMap "<n>" is deleted
Scenario: a plain one
When the plain thing happens
Scenario: a wrapper of "<n>"
Then checks of "<n>"
When both for "<n>"
Scenario: the script
When the script runs:
"""
true
"""
Scenario: replicas are "<n>"
Then Deployment "a" field ".spec.replicas" is <n>
Scenario: never called with <count> of <kind> and "<n>"
Then there are <count> <kind>
And ConfigMap "${{later}}" field "<n>" is absent
Scenario: "<n>" is left alone
Then ConfigMap "<n>" is unchanged
Scenario: "<n>" is left alone, knowingly
# acknowledge no-evidence: on purpose
Then ConfigMap "<n>" is unchanged
'''
# Each: the steps of a scenario, and what its error says.
BAD_CALLS = {
    "then": ('Then both for "a"', "good.steps:4: .*pass by doing it"),
    "and": ('Then checks of "a"\nAnd both for "a"', "pass by doing it"),
    "nested": ('Then a wrapper of "a"', "pass by doing it.*Called at steps/good.steps:15"),
    "plain-then": ("Then a plain one", "pass by doing it"),
    "script-then": ("Then the script", "pass by doing it"),
    "window": ('Then for 1 second, checks of "a"', "one window cannot cover"),
    "no-actor": ('Then as user "bob", checks of "a"', "No step of this shared step takes"),
    "two-actors": ('When as user "bob", alice deletes "a"', "prefixes contradict"),
    "plain-prefix": ('When as user "bob", a plain one', "would ignore this prefix"),
    "cluster": ('Then on cluster "nowhere", checks of "a"', "nowhere"),
    "doc-string": ('Then checks of "a"\n"""\nx\n"""', "takes no doc string"),
    "table": ('Then checks of "a"\n| x |', "takes no table"),
    "words": ('Then replicas are "not 3"', "must be one word"),
    "variable": ('Then checks of "${nope}"', "good.steps:7: .*unknown"),
    "typo": ('Then check of "a"', 'nearest is:\n  checks of "<n>"'),
    "file": ("Given a lost file", "steps/none.yaml"),
    "direct": ("Then ouroboros", "itself: `ouroboros` -> `ouroboros`"),
    "runaway": ("Then level 4", "limit of 1,000 steps"),
    "deep": ("Then depth 10", "limit of 10"),
    "long": ('Then growth 2 of "abcdefgh"', "limit of 64 MiB"),
}
CALLED = ["Feature: f", "Scenario: ouroboros", "Then ouroboros"]
CALLED += ["Scenario: a lost file", 'Given file "none.yaml" is applied']
for word in ("level", "depth"):
    CALLED += [f"Scenario: {word} 0", 'Then Pod "a" exists']
CALLED += ['Scenario: growth 0 of "<n>"', CHECK]
for n in range(4):
    CALLED += [f"Scenario: level {n + 1}", *[f"Then level {n}"] * 9]
for n in range(10):
    CALLED += [f"Scenario: depth {n + 1}", f"Then depth {n}"]
for n in range(2):
    CALLED += [f'Scenario: growth {n + 1} of "<n>"', f'Then growth {n} of "{"<n>" * 9000}"']
# Each: what follows `Feature:`, the line that must be named, and what must be said.
BAD_DEFINITIONS = {
    "empty": ("Scenario: nothing", 2, "has no steps"),
    "unknown": (f'Scenario: u "<n>"\n{CHECK}\nAnd Pod "<m>" exists', 4, "no argument <m>"),
    "unused": (f'Scenario: v "<n>" "<m>"\n{CHECK}', 2, "No step uses <m>"),
    "comment": ('Scenario: w "<n>"\nThen cm "a" matches:\n"""\na: b # <n>\n"""', 2, "uses <n>"),
    "twice": (f'Scenario: x "<n>" "<n>"\n{CHECK}', 2, "same name"),
    "inside": (f'Scenario: y "a-<n>"\n{CHECK}', 2, "stands alone"),
    "prefix": (f'Scenario: within 1 second, z "<n>"\n{CHECK}', 2, "begins with a prefix"),
    "built-in": (f'Scenario: Widget "<n>" exists\n{CHECK}', 2, "SUBJECT exists"),
    "python": (f'Scenario: Python knows "<n>"\n{CHECK}', 2, "conftest.py"),
    "other-file": (f'Scenario: y "a-<n>"\n{CHECK}', 2, "Another definition"),
    "circle": ("Scenario: hen\nThen egg\nScenario: egg\nThen hen", 5, "`hen` -> `egg` -> `hen`"),
    "sentence": ('Scenario: s\nThen Pod "a" exsts', 3, "No sentence matches"),
    "action": ('Scenario: t\nThen Pod "a" is deleted', 3, "This is an action"),
    "keyword": ('Scenario: k\nGivn Pod "a" is deleted\nThen Pod "a" exists', 3, '"Given"?'),
    "tag": (f'@skip\nScenario: g "<n>"\n{CHECK}', 3, "@skip would be ignored"),
    "outline": (f'Scenario Outline: o "<n>"\n{CHECK}\nExamples:\n|n|\n|a|', 2, "no `Examples:`"),
    "background": ('Background:\nThen Pod "a" exists\nScenario: b\nThen Pod "b" exists', 4, "Back"),
}


def with_good_steps(suite):
    suite.write("gherkube.yaml", "cluster: {binaries: nothing}\n")
    suite.write("conftest.py", OWN)
    suite.write("steps/good.steps", GOOD)


def test_each_problem_is_named(suite):
    with_good_steps(suite)
    suite.write("steps/called.steps", "\n".join(CALLED))
    for name, (steps, _) in BAD_CALLS.items():
        suite.write(f"features/{name}.feature", f"Feature: f\nScenario: s\n{steps}\n")
    for name, (text, _, _) in BAD_DEFINITIONS.items():
        suite.write(f"steps/{name}.steps", f"Feature: f\n{text}\n")
    ran = gherkube(suite, "lint")
    reports = [r for r in re.split(r"\n(?=\S+:\d+: )", ran.output) if ": error: " in r]
    missed = [
        name
        for name, (_, says) in BAD_CALLS.items()
        if not any(f"features/{name}.feature:" in r and re.search(says, r, re.S) for r in reports)
    ]
    missed += [
        name
        for name, (_, line, says) in BAD_DEFINITIONS.items()
        if not any(r.startswith(f"steps/{name}.steps:{line}:") and says in r for r in reports)
    ]
    assert (ran.status, missed) == (2, []), ran.output
    assert gherkube(suite, "run", "features/then.feature").status == 2


def test_warnings_see_through_a_call(suite):
    with_good_steps(suite)
    steps = ['When alice deletes "a"', 'Then "a" is left alone', 'And "a" is left alone, knowingly']
    steps += ["Scenario: t", 'When alice deletes "a"']
    text = "\n".join(["Feature: f", "Scenario: s", *steps, ""])
    # As an editor on Windows saves it.
    (suite.directory / "steps/good.steps").write_text(GOOD, "utf-8-sig", newline="\r\n")
    suite.write("features/a.feature", text)
    ran = gherkube(suite, "lint")
    assert ran.status == 0, ran.output
    assert re.search("a.feature:4: warning: No reconcile.*steps/good.steps:27", ran.output)
    assert "a.feature:5: warning" not in ran.output
    assert "a.feature:6: warning: This scenario checks nothing" in ran.output


def test_they_are_listed(suite):
    with_good_steps(suite)
    assert gherkube(suite, "steps", "both", "looks").output.splitlines() == [
        "# Good ones (steps/good.steps)",
        "",
        'both for "<n>"  (shared)',
        "    Deletes, and then looks.",
    ]
    suite.write("steps/broken.steps", "Scenario: s")
    ran = gherkube(suite, "steps")
    assert (ran.status, "steps/broken.steps:1: " in ran.output) == (2, True), ran.output
