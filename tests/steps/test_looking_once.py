"""A check that reads an object and asserts on it gets a window and the settling time."""

import pytest

STEPS = """
from gherkube import check

def web(scenario):
    return scenario.target("ConfigMap", "web")

@check('the text is "text"')
def _(scenario, text):
    assert scenario.get(web(scenario))["data"]["text"] == text

@check("a predicate is polled")
def _(scenario):
    scenario.poll(lambda: False)

@check("a predicate is expected")
def _(scenario):
    scenario.expect(web(scenario), lambda obj: False)

@check("a predicate returns nothing")
def _(scenario):
    scenario.expect(web(scenario), lambda obj: None)

@check("an error is returned")
def _():
    return AssertionError("no owners")

@check("a with is forgotten")
def _(scenario):
    scenario.acting_as(user="nobody")

@check("a block only asserts")
def _(scenario):
    with scenario.during(30):
        assert scenario.get(web(scenario))

@check("a pair is returned")
def _():
    return False, "no owners"

@check("a message is returned")
def _():
    return "it is broken"

@check("a function is returned")
def _():
    return lambda obj: []

@check("lines are returned")
def _():
    return ["it is broken"]
"""
FEATURE = '''
Feature: Looking once
  Background:
    Given system "demo" is installed
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: slow}
      """
    And Widget "web" has condition "Ready" = "True"

  Scenario: Broken window
    When Widget "web" field ".spec.text" is set to "two"
    Then for 20 seconds, the text is "one"

  Scenario: Kept window
    When ConfigMap "web" is annotated with "note" = "mine"
    Then for 0.2 seconds, the text is "one"
    And the changes to ConfigMap "web" are preserved

  Scenario: Early
    When Widget "web" field ".spec.text" is set to "two"
    Then the text is "one"

  Scenario: Lasting
    When Widget "web" field ".spec.tick" is set to 7
    Then the text is "one"

  Scenario: Polled
    Then a predicate is polled

  Scenario: Expected
    Then a predicate is expected

  Scenario: Nothing
    Then a predicate returns nothing

  Scenario: Error
    Then an error is returned

  Scenario: Forgotten
    Then a with is forgotten

  Scenario: Block
    Then a block only asserts

  Scenario: Pair
    Then a pair is returned

  Scenario: Message
    Then a message is returned

  Scenario: Function
    Then a function is returned

  Scenario: Lines
    Then lines are returned

  Scenario: Terminating
    When ConfigMap "web" is held by a finalizer
    And ConfigMap "web" is deleted
    Then ConfigMap "web" exists

  Scenario: Stopped
    When system "demo" is stopped
    Then for 0.1 seconds, ConfigMap "other" does not exist
'''


@pytest.fixture(scope="module")
def results(demo):
    demo.write("once/conftest.py", STEPS)
    demo.write("once/a.feature", FEATURE)
    ran = demo.run("once")
    assert ran.scenarios, ran.output
    return ran.scenarios


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("Broken window", "'two' == 'one'"),
        ("Early", "'two' == 'one'"),
        ("Polled", "returned False. Return a list with a line"),
        ("Expected", "returned False. Return a list with a Mismatch"),
        ("Nothing", "returned None. Return a list with a Mismatch"),
        ("Error", "no owners"),
        ("Pair", "returned False"),
    ],
)
def test_it_fails(results, name, says):
    assert says in results[name]["failure"]["message"]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("Kept window", []),
        ("Lasting", []),
        ("Lines", ["returned-lines"]),
        ("Forgotten", ["no-effect"]),
        ("Block", ["no-effect"]),
        ("Message", ["returned-lines"]),
        ("Function", ["returned-function"]),
        ("Terminating", ["terminating-counted"]),
        ("Stopped", ["system-not-running"]),
    ],
)
def test_it_passes(results, name, codes):
    result = results[name]
    assert (result["status"], [w["code"] for w in result["warnings"]]) == ("passed", codes)
