"""Verdicts on single Thens."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.cluster

LINES = (Path(__file__).parent / "suite/thens.feature").read_text().splitlines()
VACUOUS = {
    number + 1: line.partition(": ")[2]
    for number, line in enumerate(LINES, 1)
    if line.strip().startswith("# vacuous:")
}


@pytest.fixture(scope="module")
def proved(kept):
    return kept.prove("thens.feature", "--no-faults")


def test_just_the_vacuous_thens_are_named(proved):
    assert sorted(proved.thens) == sorted(VACUOUS), proved.output
    for line, words in VACUOUS.items():
        assert words in proved.thens[line].message
        assert LINES[line - 1].strip() in proved.thens[line].message
        assert f"thens.feature:{line}: warning" in proved.output


def test_they_are_only_warnings(proved):
    assert {row["Verdict"] for row in proved.verdicts.values()} == {"can fail"}, proved.output
    assert proved.status == 0


def test_strict_fails_the_run(kept):
    config = kept.with_faults("unused", {"never-start": {"env": {"MISBEHAVE": "never-start"}}})
    proved = kept.prove(config, "thens.feature", "--tags=@id:T1", "--strict", "--no-faults")
    assert (proved.status, proved.faults) == (1, {}), proved.output
    assert "1 vacuous Then" in proved.output


def test_strict_allows_a_then_that_caught_a_fault_or_is_acknowledged(kept):
    config = kept.with_faults("one", {"wrong-text": {"env": {"MISBEHAVE": "wrong-text"}}})
    proved = kept.prove(config, "thens.feature", "--tags=@id:T1", "--strict")
    assert (proved.status, proved.thens) == (0, {}), proved.output
    assert "it helps the reader" in (proved.report / "summary.md").read_text()
