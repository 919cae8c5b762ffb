"""The plugin under plain pytest."""

import pytest

FEATURE = """\
@whole
Feature: Things

  Scenario: First
    Then ConfigMap "a" exists

  @id:R1
  Rule: Rows
    Scenario Outline: Each :: one
      Then ConfigMap "<name>" exists

      @early
      Examples:
        | name |
        | a    |
        | a    |

      Examples:
        | name |
        | b    |
"""


@pytest.fixture
def collect(pytester):
    pytester.makefile(".feature", things=FEATURE)

    def names(*arguments):
        result = pytester.runpytest_inprocess(
            "--collect-only", "-q", "--strict-markers", *arguments
        )
        return [
            line.partition("::")[2].replace("\u200b", "")
            for line in result.outlines
            if "::" in line
        ]

    return names


def test_without_a_config_the_plugin_changes_nothing(pytester, collect):
    pytester.makeconftest(
        """
        def pytest_addoption(parser):
            for name in ("--config", "--cluster", "--tags", "--report"):
                parser.addoption(name)
        """
    )
    pytester.makepyfile(
        """
        import sys

        def test_own(request):
            assert "gherkube.scenario" not in sys.modules
            assert "scenario" not in request._fixturemanager._arg2node2fixturedefs
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([], ["First", "Each :: one[a]", "Each :: one[a] (2)", "Each :: one[b]"]),
        (["--gherkube-tags=@id:R1 and not @early"], ["Each :: one[b]"]),
        (["things.feature:5", "things.feature:20"], ["First", "Each :: one[b]"]),
        (["things.feature:8", "--gherkube-shard=2/2"], ["Each :: one[a] (2)"]),
        (["-k", "early"], ["Each :: one[a]", "Each :: one[a] (2)"]),
    ],
)
def test_selection(pytester, collect, arguments, names):
    pytester.makefile(".yaml", gherkube="")
    assert collect(*arguments) == names


@pytest.mark.cluster
def test_python_tests_own_steps_and_features_run_side_by_side(pytester):
    pytester.makefile(".yaml", gherkube="")
    pytester.makeconftest(
        """
        import pytest
        from pytest_bdd import given
        from gherkube import Mismatch, check

        @pytest.fixture
        def limit():
            return 2

        @given("a map with two keys", target_fixture="made")
        def _(scenario):
            empty = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}}
            return scenario.apply(empty | {"data": {"a": "1", "b": "2"}})

        @check("OBJECT has N key[s]")
        def _(scenario, target, n, made, limit):
            assert len(made["data"]) == limit
            wrong = lambda obj: [Mismatch(("data",), "", n, len(obj["data"]))]
            scenario.expect(target, lambda obj: [] if len(obj["data"]) == n else wrong(obj))
        """
    )
    pytester.makefile(
        ".feature",
        own="""
        Feature: f
          Scenario: holds
            Given a map with two keys
            Then for 0.1 seconds, ConfigMap "m" has 2 keys
          Scenario: fails
            Given a map with two keys
            Then within 0.1 seconds, ConfigMap "m" has 1 key
          @requires:real-pods
          Scenario: needs pods
            Then Pod "p" exists
        """,
    )
    pytester.makepyfile(
        """
        import pytest
        from gherkube import CheckFailed

        def test_api(scenario):
            target = scenario.target("ConfigMap", "m")
            scenario.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}})
            scenario.annotate(target, {"note": "mine"})
            with scenario.during(0.05):
                scenario.expect_preserved(target)
            with scenario.within(0.05), pytest.raises(CheckFailed):
                scenario.expect_absent(target)
        """
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2, failed=1, skipped=1)
    result.stdout.fnmatch_lines(
        [
            'own.feature:7: Then within 0.1 seconds, ConfigMap "m" has 1 key',
            "*.data: expected 1, found 2",
            '*needs "real-pods", which the local cluster lacks',
        ]
    )
    result.stdout.no_fnmatch_line("*conftest.py*")
