"""Real runs of one suite on two nights, and their pages as a signer and an engineer read them."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from kit import Suite
from report.paper import assert_readable
from report.readers import all_text

from gherkube.report.record import load

pytestmark = pytest.mark.cluster

SIGNED = Path(__file__).with_name("signed")
ESSAY = "A <b>long</b> value. " * 100 + "This is the end."


@pytest.fixture(scope="module")
def nightly(tmp_path_factory):
    """A suite whose first night has passed, in two shards that are merged in `first`."""
    suite = Suite(tmp_path_factory.mktemp("nights") / "suite")
    for name in ("features/settings.feature", "features/workloads.feature", "steps/places.steps"):
        suite.write(name, (SIGNED / Path(name).name).read_text())
    shutil.copy(SIGNED / "steps.py", suite.directory / "conftest.py")
    variables = {"essay": ESSAY, "apiToken": "never-in-a-secret"}
    suite.write("gherkube.yaml", json.dumps({"variables": variables}))
    try:
        for number in (1, 2):
            ran = suite.command("run", "--keep", f"--shard={number}/2", f"--report=shard-{number}")
            assert ran.status == 0, ran.output
        merged = suite.command("report", "shard-1", "shard-2", "--out=first", "--baseline=none")
        assert merged.status == 0, merged.output
        assert "none has no earlier report" in merged.output
        yield suite
    finally:
        suite.command("down")


@pytest.fixture(scope="module")
def second_night(nightly):
    """One file only, whose lines have moved, and with the baseline in the report's directory."""
    file = nightly.directory / "features/workloads.feature"
    text = file.read_text().replace("${NAMESPACE}", "nowhere")
    file.write_text(f"# A new line.\n{text}")
    shutil.copytree(nightly.directory / "first", nightly.directory / "second")
    return nightly.command(
        "run", "features/workloads.feature", "--report=second", "--baseline=second"
    )


def steps_of(nightly, name):
    results = load(nightly.directory / "first").scenarios.values()
    return next(result.steps for result in results if result.name == name)


@pytest.mark.parametrize("name", ["shard-1", "first"])
def test_a_passing_and_a_merged_run_are_readable(nightly, browser, name):
    assert_readable(browser, nightly.directory / name)


def test_each_check_shows_what_it_saw_and_variables_their_values(nightly):
    given, remember, *checks = steps_of(nightly, "Each kind of check shows what it saw")
    team, essay = f"a-{json.loads(given.variables['ID'])}", json.dumps(ESSAY)
    app = json.dumps('{"port": 80, "tls": true}')
    assert given.variables["essay"] == essay
    assert remember.variables == checks[0].variables == {"mode": '"fast"'}
    seen = [step.seen for step in checks]
    assert seen[6][0].startswith('ConfigMap "other" does not exist in namespace')
    assert seen[:6] + seen[7:] == [
        ['ConfigMap "settings" .data.mode: "fast"'],
        [f'ConfigMap "settings" .data.essay: {essay}'],
        ['ConfigMap "settings" .data.limit: absent'],
        ['ConfigMap "settings" .data.mode: "fast"'],
        [f'ConfigMap "settings":\n  .metadata.labels.team: "{team}"\n  .data.mode: "fast"'],
        ["1 ConfigMap: settings"],
        ['ConfigMap "settings" key "app", decoded as JSON, field .port: 80'],
        [f'ConfigMap "settings" .data:\n  app: {app}\n  essay: {essay}\n  mode: "fast"'],
    ]
    (condition,) = steps_of(nightly, "A Deployment reports its condition")[-1].seen
    assert condition.splitlines()[1:4] == [
        '  type: "Available"',
        '  status: "True"',
        '  reason: "MinimumReplicasAvailable"',
    ]


def test_no_value_of_a_secret_is_among_them(nightly):
    steps = steps_of(nightly, "No value of a Secret is shown")
    assert all("<secret: " in step.seen[0] for step in (*steps[1:5], *steps[6:]))
    assert "<secret: " in steps[1].variables["all"]
    plain = ["hunter2-and-more", "123"]
    forms = [
        plain[0],
        '123\\"',
        "xyz\\",
        *(base64.b64encode(each.encode()).decode() for each in plain),
    ]
    for file, text in all_text(nightly.directory / "first").items():
        assert [form for form in [*forms, "never-in-a-secret"] if form in text] == [], file


def test_a_signer_reaches_a_whole_value_by_keyboard(nightly, browser):
    browser.open(nightly.directory / "first/report.html")
    assert browser.texts(".requirement > summary .key") == ["S2", "S9", "S10"]
    assert browser.texts(".met") == ["4 of 4\nrequirements passed"]
    assert "--cluster kind" in browser.texts(".remedies")[0]
    assert browser.texts("#features .prose")[0].startswith("A team keeps its settings")
    assert not browser.texts(".seen")

    browser.tab_to(".requirement:has(#id-S10) > summary")
    browser.press("Enter")
    assert len(browser.texts(".scenario")) == 2  # of two files
    assert "Whoever may read the namespace sees it." in browser.texts(".requirement .prose")
    assert "This is the end." not in browser.texts(".seen")[2]
    browser.tab_to(".seen .rest > summary")
    browser.press("Enter")
    assert browser.texts(".seen")[2].endswith('This is the end."')
    assert not browser.texts(".seen b")


def test_the_morning_after_begins_with_what_is_new(nightly, second_night, browser):
    assert second_night.status == 1
    assert "newly failing: features/workloads.feature:23: The namespace" in second_night.output
    directory = nightly.directory / "second"
    assert (directory / "summary.md").read_text().split("\n### ")[1].startswith("Since the run of")
    assert not list(directory.glob(".gherkube-baseline"))
    browser.open(directory / "report.html")
    assert browser.texts("#news .rows .badge") == ["newly failing"]
    assert browser.texts(".differences td:first-child") == ["Feature files"]
    browser.click("#news .rows a")
    assert [text.split()[-1] for text in browser.texts(":target > p .id")[:3]] == [
        "features/workloads.feature:24",
        "steps/places.steps:4",
        "steps/places.steps:7",
    ]
    assert browser.texts(":target code") == ["gherkube run features/workloads.feature:23"]


def test_a_filtered_run_has_the_figures_of_the_whole_suite(nightly, second_night, browser):
    browser.open(nightly.directory / "second/report.html")
    figures = [" ".join(text.split()) for text in browser.texts(".figures p")]
    assert figures == [
        "0 of 4 requirements passed",  # S10 passed only in the file that ran
        "4 scenarios",
        "1 passed",
        "1 failed",
        "2 not run",
    ]
    assert browser.texts(".left-out li") == ["Settings are stored"]
