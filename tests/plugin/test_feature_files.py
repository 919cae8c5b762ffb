"""Each feature file is run, or named as left out."""

import pytest
from forked import gherkube

from gherkube.report.record import load

FEATURE = 'Feature: f\n  Scenario: s\n    Then Namespace "default" exists\n'
HIDDEN = [".b.feature", ".wip/a.feature", "build/a.feature", "x/node_modules/y/a.feature"]
UNUSED = """
systems:
  op:
    install: [{manifests: op.yaml}]
    knownDefects: [{id: K1, says: anything}]
"""


def collected(suite, *arguments):
    ran = gherkube(suite, "run", "--collect-only", "--report=out", *arguments)
    assert ran.status == 0, ran.output
    return ran.output, load(suite.directory / "out")


def test_files_that_pytest_passes_over_are_named(suite):
    for name in ["ok.feature", "._ok.feature", "env/lib/a.feature", "env/pyvenv.cfg", *HIDDEN]:
        suite.write(f"features/{name}", FEATURE)
    (suite.directory / "features/broken.feature").symlink_to("nowhere")
    output, record = collected(suite)
    expected = sorted(f"features/{name}" for name in [*HIDDEN, "broken.feature"])
    assert sorted(w.file for w in record.warnings) == sorted(record.scope.hidden_files) == expected
    assert output.count("warning: This feature file is left out") == len(expected)
    assert record.scope.filters == []


def test_one_that_is_given_or_ignored_gets_no_warning(suite):
    for name in ("ok", "build/a", "old/a"):
        suite.write(f"features/{name}.feature", FEATURE)
    _, record = collected(suite, "features", "features/build", "--ignore=features/old")
    assert (len(record.scenarios), record.warnings, record.scope.hidden_files) == (2, [], [])


def test_the_count_is_of_what_a_bare_run_reads(suite):
    for name in ("features/ok", "features/vendor/a", "features/dist/a", "common/a"):
        suite.write(f"{name}.feature", FEATURE)
    (suite.directory / "features/linked").symlink_to("../common")
    _, record = collected(suite, "features/ok.feature")
    assert record.scope.filters == ["1 of 3 feature files (features/ok.feature)"]
    assert record.scope.hidden_files == ["features/dist/a.feature"]


@pytest.mark.parametrize(
    ("path", "config", "reasons"),
    [
        ("features", "", [""]),
        ("features", "acknowledge: {unused-id: Comes later.}", ["Comes later."]),
        ("features/ok.feature", "", []),
    ],
)
def test_an_unused_known_defect_warns_if_the_whole_suite_runs(suite, path, config, reasons):
    suite.write("features/ok.feature", FEATURE)
    suite.write("gherkube.yaml", UNUSED + config)
    assert [warning.reason for warning in collected(suite, path)[1].warnings] == reasons


def test_a_known_defect_warns_if_no_scenario_of_its_id_has_its_name(suite):
    scenario = 'Scenario: {}\n  Then Namespace "default" exists\n'.format
    suite.write("features/a.feature", f"Feature: f\n@id:K1\n{scenario('first')}{scenario('other')}")
    defects = ", ".join(f"{{id: K1, scenario: {name}, says: x}}" for name in ("first", "other"))
    suite.write("gherkube.yaml", UNUSED.replace("{id: K1, says: anything}", defects))
    [warning] = collected(suite)[1].warnings
    assert warning.message.startswith('No scenario with @id:K1 is named "other".')
