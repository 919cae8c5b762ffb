"""Reading and writing the result record."""

import dataclasses
import json

import pytest
from report.readers import first

from gherkube.errors import InputError
from gherkube.masking.masker import Masker
from gherkube.masking.records import masked
from gherkube.report.directory import ReportDirectory
from gherkube.report.record import RECORD_NAME, load
from gherkube.report.verdict import Level, verdict_of


def test_a_stored_record_of_format_1_still_reads(stored, tmp_path):
    assert stored.counts() == {
        "passed": 1,
        "failed": 2,
        "skipped": 1,
        "known defect": 1,
        "flaky": 1,
    }
    assert stored.environment.systems[0].description == "Demo operator"
    ReportDirectory(tmp_path).publish(stored)
    assert list(load(tmp_path).lines()) == list(stored.lines())


@pytest.mark.parametrize("cut", [1, 20, "the whole line"])
def test_a_record_that_is_truncated_is_of_an_interrupted_run(accepted, tmp_path, cut):
    text = "".join(accepted.lines()).rstrip()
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
    (tmp_path / RECORD_NAME).write_text("".join(accepted.lines()).replace(old, new))
    with pytest.raises(InputError, match=says):
        load(tmp_path)


def test_masking_leaves_what_programs_read(stored):
    masker = Masker()
    for value in ("passed", "up to date"):
        masker.learn_value(value)
    result = masked(first(stored), masker)
    assert result.status == "passed"
    assert "up to date" in json.dumps(dataclasses.asdict(first(stored)))
    assert "up to date" not in json.dumps(dataclasses.asdict(result))


def test_a_record_that_an_editor_saved_with_a_byte_order_mark_reads(stored, tmp_path):
    (tmp_path / RECORD_NAME).write_text("".join(stored.lines()), "utf-8-sig", newline="\r\n")
    assert list(load(tmp_path).lines()) == list(stored.lines())
