"""Reading, judging, merging and publishing records. No cluster is needed."""

import copy
import dataclasses
import json
from pathlib import Path

import pytest
from report.readers import FORMATS, Page, cucumber_scenarios, cucumber_status, junit_cases

from gherkube.errors import InputError
from gherkube.masking.masker import Masker
from gherkube.masking.records import masked
from gherkube.report.directory import ReportDirectory
from gherkube.report.merge import merge
from gherkube.report.record import RECORD_NAME, Scope, Section, load
from gherkube.report.verdict import Level, verdict_of


def first(record):
    return next(iter(record.scenarios.values()))


def test_a_stored_record_of_format_1_still_reads(stored, tmp_path):
    assert stored.counts() == {
        "passed": 1,
        "failed": 2,
        "skipped": 1,
        "known defect": 1,
        "flaky": 1,
    }
    assert stored.setting.systems[0].description == "Demo operator"
    ReportDirectory(tmp_path).publish(stored)
    assert load(tmp_path).text() == stored.text()


@pytest.mark.parametrize("cut", [1, 20, "the whole line"])
def test_a_record_that_breaks_off_is_of_an_interrupted_run(accepted, tmp_path, cut):
    text = accepted.text().rstrip()
    (tmp_path / RECORD_NAME).write_text(text[: -cut if cut in (1, 20) else text.rindex("\n")])
    assert load(tmp_path).counts() == {"passed": 1}
    assert verdict_of(load(tmp_path)).level is Level.INCOMPLETE


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"format": 1', '"format": 2', ":1: The record has format 2"),
        ('{"type": "run"', "PK", ":1: This is not a result record"),
        ('"status": "passed"', '"status": "fine"', ":4: This line of the result record is damaged"),
        ('{"type": "setting"', "", ":3: This line of the result record is damaged"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(accepted, tmp_path, old, new, says):
    (tmp_path / RECORD_NAME).write_text(accepted.text().replace(old, new))
    with pytest.raises(InputError, match=says):
        load(tmp_path)


@pytest.mark.parametrize(
    ("part", "change", "level"),
    [
        (first, {}, Level.ACCEPTED),
        (lambda r: r.info, {"dirty": True}, Level.NO_SIGN_OFF),
        (lambda r: r.setting, {"has_real_pods": False}, Level.NO_SIGN_OFF),
        (lambda r: r.setting, {"kubernetes": ""}, Level.NO_SIGN_OFF),
        (lambda r: r.setting.systems[0], {"simulated_pods": ["a"]}, Level.NO_SIGN_OFF),
        (lambda r: r.scope, {"filters": ["-k a"]}, Level.PARTIAL),
        (lambda r: r.scope, {"shards": [1], "shard_count": 2}, Level.PARTIAL),
        (first, {"status": "skipped"}, Level.PARTIAL),
        (first, {"status": "known defect"}, Level.PARTIAL),
        (first, {"status": "flaky"}, Level.PARTIAL),
        (first, {"status": "not run"}, Level.INCOMPLETE),
        (lambda r: r, {"scenarios": {}}, Level.INCOMPLETE),
        (lambda r: r, {"end": None}, Level.INCOMPLETE),
        (lambda r: r.end, {"exit_status": 130}, Level.INCOMPLETE),
        (lambda r: r.end, {"exit_status": 1}, Level.FAILED),
        (lambda r: r.end, {"problems": ["A CRD stayed."]}, Level.FAILED),
        (lambda r: r, {"sections": {"P": Section("P", "No.", holds=False)}}, Level.FAILED),
    ],
)
def test_only_a_whole_clean_run_is_accepted(accepted, tmp_path, part, change, level):
    vars(part(accepted)).update(change)
    ReportDirectory(tmp_path).publish(accepted)
    for name in FORMATS[1:]:
        text = (tmp_path / name).read_text()
        assert level.value in text
        assert ("Accepted" in text) == (level is Level.ACCEPTED)
    is_red = level in (Level.FAILED, Level.INCOMPLETE)
    assert (["error"] in junit_cases(tmp_path / "junit.xml").values()) == is_red
    statuses = map(cucumber_status, cucumber_scenarios(tmp_path / "cucumber.json").values())
    assert ("failed" in statuses) == is_red


@pytest.fixture
def shards(accepted):
    parts = {Path(f"shard-{number}"): copy.deepcopy(accepted) for number in (1, 2)}
    for number, part in enumerate(parts.values(), start=1):
        part.scope = Scope("sha256:same", shards=[number], shard_count=2)
        part.scenarios = {f"s{number}": dataclasses.replace(first(part), id=f"s{number}")}
    return parts


@pytest.mark.parametrize(
    ("part", "change", "says"),
    [
        (lambda r: r.info, {"commit": "other"}, "different commits"),
        (lambda r: r.info, {"commit": None}, "different commits"),
        (lambda r: r.scope, {"features_digest": "sha256:other"}, "different feature files"),
        (lambda r: r.scope, {"shard_count": 3}, "different numbers of shards"),
        (lambda r: r.scope, {"shards": [1]}, "both hold shard 1/2"),
    ],
)
def test_shards_of_different_runs_are_refused(shards, part, change, says):
    vars(part(shards[Path("shard-2")])).update(change)
    with pytest.raises(InputError, match=says):
        merge(shards)


@pytest.mark.parametrize(
    ("part", "change", "level"),
    [
        (first, {}, Level.ACCEPTED),
        (lambda r: r.info, {"dirty": True}, Level.NO_SIGN_OFF),
        (lambda r: r.setting, {"kubernetes": "v1.30.0"}, Level.PARTIAL),
        (lambda r: r.setting.systems[0], {"manifests_digest": "other"}, Level.PARTIAL),
        (lambda r: r.scope, {"filters": ["-k a"]}, Level.PARTIAL),
        (lambda r: r, {"end": None}, Level.INCOMPLETE),
        (lambda r: r.end, {"exit_status": 3}, Level.FAILED),
    ],
)
def test_one_shard_s_shortfall_is_the_whole_s(shards, part, change, level):
    vars(part(shards[Path("shard-2")])).update(change)
    assert verdict_of(merge(shards)).level is level


def test_a_shard_with_nothing_to_run_does_not_spoil_the_whole(shards):
    empty = shards[Path("shard-2")]
    empty.scenarios, empty.end.exit_status = {}, 5
    assert verdict_of(merge(shards)).level is Level.ACCEPTED


def test_earlier_evidence_goes_and_other_files_stay(stored, tmp_path):
    directory = ReportDirectory(tmp_path / "out")
    directory.publish(stored)
    own = [directory.path / "notes.txt", min((directory.path / "evidence").iterdir()) / "mine.txt"]
    outside = tmp_path / "outside.txt"
    for file in [*own, outside]:
        file.write_text("mine")
    with (directory.path / ".gherkube-files").open("a") as index:
        index.write("evidence/../../outside.txt\n")
    directory.clear()
    assert {f for f in tmp_path.rglob("[!.]*") if f.is_file()} == {*own, outside}
    assert len(list((directory.path / "evidence").iterdir())) == 1


def test_a_page_that_breaks_off_leaves_no_part(stored, tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("gherkube.report.text.duration", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ReportDirectory(tmp_path).publish(stored)
    assert (tmp_path / "junit.xml").exists()
    assert not list(tmp_path.glob("*report.html*"))


def test_markup_and_control_characters_stay_text(stored, tmp_path):
    odd = "<script>a</script> ]]> \x1b[2J\x00 | *b* ``` [c](d) &amp;"
    shown = odd.replace("\x1b", r"\x1b").replace("\x00", r"\x00")
    failed = next(result for result in stored.scenarios.values() if result.status == "failed")
    failed.name = failed.rule = failed.steps[0].text = odd
    failed.failure.message = f"{odd}\n```\n<b>bold</b>"
    stored.add(Section(odd, odd, columns=[odd], rows=[[odd]], bad_rows=[0]))
    ReportDirectory(tmp_path).publish(stored)

    assert shown in junit_cases(tmp_path / "junit.xml")
    assert odd in cucumber_scenarios(tmp_path / "cucumber.json")
    html = Page((tmp_path / "report.html").read_text())
    markdown = Page.of_markdown(tmp_path / "summary.md")
    assert shown in html.texts
    assert shown in markdown.texts
    assert "script" not in html.tags
    assert not markdown.tags & {"script", "b", "em", "a"}


def test_masking_leaves_what_programs_read(stored):
    masker = Masker()
    for value in ("passed", "up to date"):
        masker.learn_value(value)
    result = masked(first(stored), masker)
    assert result.status == "passed"
    assert "up to date" in json.dumps(dataclasses.asdict(first(stored)))
    assert "up to date" not in json.dumps(dataclasses.asdict(result))
