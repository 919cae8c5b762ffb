"""A step's body runs, whatever kind of function it is."""

import pytest

STEPS = """
import asyncio
import functools

import pytest
import pytest_bdd

import gherkube
from gherkube import Mismatch

def wrapped(function):
    return functools.wraps(function)(lambda **arguments: function(**arguments))

async def awaited(n):
    await asyncio.sleep(0)
    assert int(n) == 1

def returns_coroutine(n):
    return awaited(n)

def generator(n):
    assert int(n) == 1
    yield

def after_yield(n):
    yield
    assert int(n) == 1

async def async_generator(n):
    yield
    await awaited(n)

def boolean(n):
    return int(n) == 1

async def async_boolean(n):
    return boolean(n)

def mismatches(n):
    return [] if boolean(n) else [Mismatch(("n",), "", 1, n)]

def yields_mismatches(n):
    yield from mismatches(n)

wrapped_generator = wrapped(generator)

for name in NAMES:
    pytest_bdd.then(pytest_bdd.parsers.parse(f"plain {name} {{n}}"))(globals()[name])
    gherkube.check(f"own {name} N")(globals()[name])

@pytest_bdd.given("a Given returns False")
def _():
    return False

@pytest_bdd.then("a Then hands on False", target_fixture="flag")
async def _():
    return False

@pytest_bdd.then("the flag is False")
def _(flag):
    assert flag is False
"""
NAMES = ["awaited", "returns_coroutine", "generator", "after_yield", "async_generator", "boolean"]
NAMES += ["async_boolean", "mismatches", "yields_mismatches", "wrapped_generator"]
CASES = [f"{style} {name}" for style in ("plain", "own") for name in NAMES]
VALUES = """
  Scenario: Values
    Given a Given returns False
    Then a Then hands on False
    And the flag is False
"""


@pytest.fixture(scope="module")
def results(demo):
    demo.write("bodies/conftest.py", f"NAMES = {NAMES}\n{STEPS}")
    scenarios = [f"  Scenario: {c} {n}\n    Then {c} {n}\n" for c in CASES for n in (1, 2)]
    demo.write("bodies/a.feature", "".join(["Feature: Bodies\n", *scenarios, VALUES]))
    ran = demo.run("bodies")
    assert ran.scenarios, ran.output
    return ran.scenarios


@pytest.mark.parametrize("case", CASES)
def test_it_passes_and_fails_as_its_body_says(results, case):
    sound, wrong = results[f"{case} 1"], results[f"{case} 2"]
    assert (sound["status"], wrong["status"]) == ("passed", "failed"), sound["failure"]
    message = wrong["cleanup_failure"] or wrong["failure"]["message"]
    assert any(says in message for says in ("2 == 1", "returned False", "n: expected")), message


def test_a_value_that_is_no_verdict_fails_nothing(results):
    assert results["Values"]["status"] == "passed"
