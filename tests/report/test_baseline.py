"""What is new since a baseline, with nights made from a record of release 0.1.0."""

import copy
import itertools
import json
import shutil

import pytest
from kit import TESTS
from report.readers import Page

from gherkube.cli import main
from gherkube.report.comparison import comparison_of
from gherkube.report.record import RECORD_NAME, load
from gherkube.report.text import date
from gherkube.report.verdict import verdict_of

OLD = TESTS / "compatibility" / "0.1.0" / "report"
DAY = 86400
PASSED, FAILED, FLAKY = "The text is rendered", "An annotation is kept", "It answers at once"


def named(record, name):
    return next(result for result in record.scenarios.values() if result.name == name)


def fail(record, name):
    named(record, name).status = "failed"
    named(record, name).cleanup_failure = "It stayed."


def fix(record, name):
    vars(named(record, name)).update(status="passed", failure=None, attempts=[], reason="")


def rename(record, name, /, **changes):
    result = record.scenarios.pop(named(record, name).id)
    vars(result).update(changes)
    result.id = f"{result.file}::{result.name}"
    record.add(result)


def interrupt(record):
    record.scenarios = {id_: result.as_planned() for id_, result in record.scenarios.items()}
    record.end = None


def keep_one(record):
    """As release 0.1.0 recorded a run of some paths: with no word of the other files."""
    record.scenarios = {k: r for k, r in record.scenarios.items() if r.name == PASSED}
    record.scope.filters = ["1 of 2 feature files"]


def shard(record):
    record.scope.elsewhere = [r.as_planned() for r in record.scenarios.values() if r.name != PASSED]
    keep_one(record)
    vars(record.scope).update(filters=[], shards=[1], shard_count=2)


def another_suite(record):
    for result in list(record.scenarios.values()):
        rename(record, result.name, file="other.feature", feature="Other")


@pytest.fixture
def night(stored, tmp_path):
    """Reports a changed copy of the record, a day later each time, against the night before."""
    days, latest = itertools.count(1), tmp_path / "latest"
    shutil.copytree(OLD, latest)

    def night(change=lambda record: None, baseline=latest):
        record, day = copy.deepcopy(stored), next(days)
        record.info.id, record.info.started = f"night-{day}", record.info.started + day * DAY
        record.end.finished += day * DAY
        change(record)
        (source := tmp_path / record.info.id).mkdir()
        (source / RECORD_NAME).write_text("".join(record.lines()))
        status = main(["report", str(source), f"--out={latest}", f"--baseline={baseline}"])
        assert status == (0 if verdict_of(load(latest)).has_passed else 1)
        return comparison_of(load(latest))

    night.latest = latest
    return night


def changes(comparison):
    found = comparison.changes.items()
    return {(kind, change.name): change.note for kind, each in found for change in each}


def test_each_kind_of_change_and_difference_is_named(night, capsys):
    def change(record):
        for result in record.scenarios.values():
            result.line += 7
        fail(record, PASSED)
        fix(record, FAILED)
        rename(record, FLAKY, name="It answers soon")
        record.info.commit, record.environment.kubernetes = "abc", "v1.99.0"
        (system,) = record.environment.systems
        system.manifests_digest, system.images = "sha256:1", {"new": None}

    comparison = night(change)
    assert list(changes(comparison)) == [
        ("newly failing", PASSED),
        ("still failing", "Nothing is left behind"),
        ("newly flaky", "It answers soon"),
        ("fixed", FAILED),
        ("added", "It answers soon"),
        ("removed", FLAKY),
    ]
    assert {each.what: each.now for each in comparison.differences} == {
        "Commit": "abc",
        "Kubernetes version": "v1.99.0",
        'Images of system "demo"': "new",
        'Manifests of system "demo"': "sha256:1",
    }
    page = Page((night.latest / "report.html").read_text())
    summary = Page.of_markdown(night.latest / "summary.md")
    for texts in (page.texts, summary.texts, capsys.readouterr().out.splitlines()):
        assert comparison.headline in texts
    assert ("newly failing", PASSED) in summary.neighbours()


@pytest.mark.parametrize(
    ("type_", "seconds", "is_named"), [("then", 9, True), ("then", 2, False), ("given", 9, False)]
)
def test_only_a_much_slower_behaviour_is_named(night, type_, seconds, is_named):
    def slow(record):
        next(s for s in named(record, PASSED).steps if s.type == type_).seconds += seconds

    assert (("much slower", PASSED) in changes(night(slow))) == is_named


@pytest.mark.parametrize("between", [interrupt, keep_one, shard, lambda r: r.scenarios.clear()])
def test_since_when_outlasts_a_partial_night(night, stored, between):
    began = date(stored.info.started)
    night(lambda record: fail(record, FLAKY))
    partial = changes(night(between))
    assert {kind for kind, _ in partial} <= {"failing when last run"}

    comparison = night(lambda record: fail(record, FLAKY))
    found = changes(comparison)
    assert {kind for kind, _ in found} == {"still failing"}
    commit = stored.info.commit[:12]
    assert found["still failing", FAILED] == f"since {began} or earlier (commit {commit}, 3 runs)"
    assert found["still failing", FLAKY].startswith(f"since {date(stored.info.started + DAY)} (")
    assert "the last run that did" in comparison.notes[0]


def test_a_night_that_ran_nothing_is_not_called_unchanged(night):
    night(lambda record: [fix(record, each.name) for each in record.scenarios.values()])
    comparison = night(interrupt)
    count = len(load(night.latest).scenarios)
    assert comparison.headline.endswith(f": {count} not run, so not compared")
    assert "result has changed" not in (night.latest / "report.html").read_text()


def test_a_pass_ends_the_history(night, stored):
    night(lambda record: fix(record, FAILED))
    assert ("newly failing", FAILED) in changes(night())
    assert date(stored.info.started + 2 * DAY) in changes(night())["still failing", FAILED]


@pytest.mark.parametrize("first", [interrupt, keep_one, shard])
def test_what_a_first_baseline_did_not_run_is_neither_new_nor_added(night, tmp_path, first):
    night(first, baseline=tmp_path / "none")
    assert {kind for kind, _ in changes(night())} == {
        "failing with no earlier result",
        "newly flaky",
    }


def test_a_skip_is_no_fix(night):
    def skip(record):
        for name in (PASSED, FAILED):
            fix(record, name)
            named(record, name).status = "skipped"

    found = changes(night(skip))
    assert {("newly skipped", PASSED), ("failing when last run", FAILED)} <= found.keys()
    assert ("still failing", FAILED) in changes(night())


def test_a_scenario_is_known_in_a_moved_file_and_without_a_name(night):
    night(lambda record: rename(record, FAILED, name="line 23"))

    def move(record):
        rename(record, FAILED, name="line 30")
        for result in list(record.scenarios.values()):
            rename(record, result.name, file="features/moved.feature")

    assert [kind for kind, _ in changes(night(move))] == ["still failing"] * 2


def test_another_suite_is_not_compared_or_carried_on(night):
    comparison = night(another_suite)
    assert (comparison.changes, comparison.differences) == ({}, [])
    assert "no scenario in common" in comparison.notes[0]
    assert {kind for kind, _ in changes(night(another_suite))} == {"still failing"}


def with_first_line(**fields):
    def change(text):
        first, _, rest = text.partition("\n")
        return f"{json.dumps(json.loads(first) | fields)}\n{rest}"

    return change


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"type": "scenario"', "oops", 1),
        lambda text: text.replace('"step": 6', '"step": 99'),
        lambda text: text.partition("\n")[0],
        with_first_line(format=2),
        with_first_line(started=1e99),
        with_first_line(started=float("nan")),
    ],
)
def test_a_damaged_baseline_is_a_note_and_changes_no_verdict(accepted, tmp_path, capsys, damage):
    (tmp_path / RECORD_NAME).write_text(damage((OLD / RECORD_NAME).read_text()))
    accepted.info.id = "later"
    (source := tmp_path / "run").mkdir()
    (source / RECORD_NAME).write_text("".join(accepted.lines()))
    assert main(["report", str(source), f"--out={source}", f"--baseline={tmp_path}"]) == 0
    output = capsys.readouterr().out
    assert "so nothing is compared" in output
    assert "Verdict: Accepted" in output


def test_a_report_that_is_made_again_keeps_its_comparison(night, tmp_path):
    before = night(lambda record: fail(record, PASSED))
    latest = str(night.latest)
    main(["report", latest, "--out", latest])
    main(["report", str(tmp_path / "night-1"), "--out", latest, "--baseline", latest])
    assert changes(comparison_of(load(night.latest))) == changes(before) != {}


def test_a_run_that_never_begins_keeps_the_baseline_for_the_next(suite, run_in_process, night):
    assert (
        run_in_process("--no-such", f"--report={night.latest}", f"--baseline={night.latest}") == 2
    )
    assert not (night.latest / RECORD_NAME).exists()
    assert ("still failing", FAILED) in changes(night())
