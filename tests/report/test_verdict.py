"""The verdict, as every format shows it."""

import pytest
from report.readers import FORMATS, cucumber_scenarios, cucumber_status, first, junit_cases

from gherkube.report.directory import ReportDirectory
from gherkube.report.entries import Section
from gherkube.report.verdict import Level


@pytest.mark.parametrize(
    ("part", "change", "level"),
    [
        (first, {}, Level.ACCEPTED),
        (lambda r: r.info, {"dirty": True}, Level.NO_SIGN_OFF),
        (lambda r: r.environment, {"has_real_pods": False}, Level.NO_SIGN_OFF),
        (lambda r: r.environment, {"kubernetes": ""}, Level.NO_SIGN_OFF),
        (lambda r: r.environment.systems[0], {"simulated_pods": ["a"]}, Level.NO_SIGN_OFF),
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
