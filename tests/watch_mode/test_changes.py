"""Which files are watched, and which scenarios a change makes due."""

import pytest

from gherkube.config.loading import load_config
from gherkube.documents.features import read_feature
from gherkube.lint.definitions import StepDefinitions
from gherkube.lint.shared_steps import SharedSteps
from gherkube.watch_mode.files import ANY, Files
from gherkube.watch_mode.inputs import Inputs, inputs_of
from gherkube.watch_mode.last_results import Entry, LastResults
from gherkube.watch_mode.selection import files_named_by

CONFIG = """
systems:
  go:
    install: [{kustomize: ../config/default}]
    images: {go: {prepare: [make], command: [bin/manager]}}
  script:
    install: [{manifests: "deploy/*.yaml"}]
    images: {script: {command: [python, main.py]}}
  chart:
    install: [{helm: {chart: chart, valuesFiles: [values.yaml, "https://example.com/v.yaml"]}}]
"""
EVERY = {"go", "script", "chart", "unknown"}


@pytest.fixture
def config(suite):
    for name in ("../go.mod", "../config/crd/crd.yaml", "main.py", "chart/Chart.yaml"):
        suite.write(name, "")
    suite.write("../config/default/kustomization.yaml", "resources: [../crd]")
    suite.write("../config/crd/kustomization.yaml", "resources:\r\n- crd.yaml\r\n- ../default\r\n")
    return load_config(suite.write("gherkube.yaml", CONFIG))


@pytest.fixture
def results(config):
    made = LastResults(unread=set(), modules={config.directory / "conftest.py"})
    for name in EVERY:
        file, systems = config.directory / f"{name}.feature", {name} - {"unknown"}
        made.entries[name] = Entry(file, name, "", systems, Inputs(), is_due=False)
    made.entries["chart"].inputs.add_pattern("fixtures/*.yaml", config.directory)
    return made


@pytest.mark.parametrize(
    ("name", "due", "builds", "restarts"),
    [
        ("../internal/new.go", {"go", "unknown"}, True, set()),
        ("../config/crd/crd.yaml", {"go", "unknown"}, True, set()),
        ("deploy/new.yaml", {"script", "unknown"}, True, set()),
        ("main.py", {"script", "unknown"}, True, set()),
        ("chart/templates/_helpers.tpl", {"chart", "unknown"}, True, set()),
        ("values.yaml", {"chart", "unknown"}, True, set()),
        ("fixtures/a.yaml", {"chart"}, False, set()),
        ("go.feature", set(), False, set()),
        ("gherkube.yaml", EVERY, True, set()),
        ("conftest.py", EVERY, True, set()),
        ("steps/shared.steps", EVERY, True, set()),
        ("imported_by_main.py", EVERY, True, {"script"}),
    ],
)
def test_a_change_makes_due_what_it_touches(config, results, name, due, builds, restarts):
    run_id = results.run_id
    assert not results.has_work
    results.note_changes([(config.directory / name).resolve()], config, during_run=False)
    assert results.has_work
    assert {name for name, entry in results.entries.items() if entry.is_due} == due
    assert (results.run_id != run_id, results.restarts) == (builds, restarts)


def test_a_file_that_one_step_names_also_reruns_a_script_that_has_its_name(config, results):
    results.entries["go"].text = "kubectl apply -f fixtures/a.yaml"
    results.note_changes([config.directory / "fixtures/a.yaml"], config, during_run=False)
    assert {name for name, entry in results.entries.items() if entry.is_due} == {"chart", "go"}


def test_a_shared_step_names_the_files_beside_its_own(suite):
    body = 'Feature: f\n Scenario: a widget\n  Given file "w.yaml" is applied'
    shared = SharedSteps([suite.write("steps/a.steps", body)])
    feature = suite.write("features/a.feature", "Feature: f\n Scenario: s\n  Given a widget")
    ((case, _),) = shared.expand(read_feature(feature).cases, StepDefinitions([], shared.steps))
    used, other = (suite.write(f"{each}/w.yaml", "") for each in ("steps", "features"))
    assert (used in files_named_by(case), other in files_named_by(case)) == (True, False)


def test_what_a_run_writes_starts_no_further_run(config, results):
    assert config.directory / "bin/manager" not in inputs_of(config.systems["go"], config)
    assert not results.note_changes([config.directory / "out.json"], config, during_run=True)
    assert not results.has_work


def test_only_other_content_is_a_change(suite):
    same, other, gone = (suite.write(f"{name}.yaml", "one") for name in ("same", "other", "gone"))
    (suite.directory / "loop").symlink_to(".")
    files = Files([suite.directory / "report"])
    files.watch({suite.directory: ANY})
    assert files.changes() == set()

    same.write_text("one")
    other.write_text("two")
    gone.unlink()
    new = suite.write("deep/new.yaml", "")
    for name in (".x.swp", "x~", "#x#", ".git/x", "report/x", "env/pyvenv.cfg", "vendor/x"):
        suite.write(name, "")
    assert files.changes() == {other, gone, new}
    assert files.changes() == set()


def test_a_change_survives_the_adding_of_a_place(suite):
    first, second = suite.write("a/x", "one"), suite.write("b/x", "one")
    files = Files()
    files.watch({first.parent: ANY})
    first.write_text("two")
    files.watch({first.parent: ANY, second.parent: ANY})
    assert files.changes() == {first}
