"""`--coverage`, on real processes."""

import shutil

import coverage
import forked
import pytest

RESTART = """
  Scenario: {0}
    Given system "{0}" is installed
    When system "{0}" is reconfigured with env "SECOND" = "1"
    Then system "{0}" log contains "started again"
"""


@pytest.fixture(scope="module")
def restarted(tiny):
    """The output of a run in which each system ran both of its branches, in two processes."""
    names = ["python", *(["go"] if shutil.which("go") else [])]
    shell = '  Scenario: shell\n    Given system "shell" is installed\n'
    shell += '    Then system "shell" has not restarted\n'
    feature = tiny.write("a.feature", "Feature: F" + "".join(map(RESTART.format, names)) + shell)
    ran = tiny.command("run", feature, "--keep", "--coverage", "out")
    assert ran.status == 0, ran.output
    return ran.output


@pytest.mark.cluster
def test_python_counts_each_process_and_each_source(restarted):
    assert "Coverage of example.com/python: 91.6% (11 of 12 statements)" in restarted


@pytest.mark.cluster
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go_is_built_to_count_and_counts_each_process(restarted):
    figure = "88.8% (8 of 9 statements), in out/example.com_go/coverage.out"
    assert f"Coverage of example.com/go: {figure}" in restarted


@pytest.mark.cluster
def test_a_program_that_records_nothing_is_named(restarted):
    assert "No coverage of example.com/shell: it wrote nothing. A Go program must" in restarted


@pytest.mark.cluster
def test_a_later_run_counts_only_what_it_ran_itself(tiny, restarted):
    ran = tiny.command("exec", "--system", "python", "--coverage", "out", "--", "true")
    assert "Coverage of example.com/python: 83.3% (10 of 12 statements)" in ran.output
    data = coverage.CoverageData(tiny.directory / "out/example.com_python/.coverage")
    data.read()
    lines = data.lines(str(tiny.directory / "server.py"))
    assert (15 in lines, 17 in lines) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--coverage", "server.py"], "--coverage cannot write to"),
        (["--coverage", "out", "--cluster", "kind"], "needs an image with a `command` on a local"),
        (["--coverage", "out", "--debugger", "go"], "Give --coverage or --debugger"),
        (["--debugger", "pyton"], 'Did you mean "python"'),
        (["--debugger", "shell"], "cannot see through `sh`"),
        (["--debugger", "python", "--report", "r"], "Leave out --report"),
        (["--debugger", "python", "--debugger-port", "70000"], "Give another --debugger-port"),
        (["--debugger-port", "1"], "needs --debugger"),
    ],
)
def test_bad_usage_is_refused(tiny, arguments, says):
    ran = forked.gherkube(tiny, "run", ".", *arguments)
    assert (ran.status, says in ran.output) == (2, True), ran.output
