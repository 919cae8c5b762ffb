"""A known defect must fail with its text, in today's wording or in that of 0.1.0."""

import pytest

from gherkube.config.model import KnownDefect
from gherkube.masking.masker import Masker
from gherkube.plugin.known_defects import apply_defect
from gherkube.plugin.reworded_messages import REWORDED
from gherkube.report.entries import Failure, ScenarioResult


def applied(says, message, exit_status=1):
    result = ScenarioResult("id", "name", "a.feature", 1, status="passed")
    if message:
        result.status = "failed"
        result.failure = Failure("CheckFailed", message, exit_status=exit_status)
    apply_defect(KnownDefect(id="D1", says=says), result, Masker())
    return result


@pytest.mark.parametrize(("new", "old"), REWORDED)
def test_either_wording_matches_with_the_text_around_it(new, old):
    for says in (f"a {new} b", f"a {old} b", old[2:-2]):
        assert applied(says, f"(a {new} b)").status == "known defect"


def test_the_message_keeps_its_wording():
    result = applied("Still not so after 2 s", "Timed out after 2 s:")
    assert (result.status, result.failure.message) == ("known defect", "Timed out after 2 s:")


def test_another_failure_stays_one():
    result = applied("It was not so after", "Timed out after 2 s:")
    assert result.status == "failed"
    assert "This is not the known defect D1" in result.failure.message


def test_a_failed_start_is_no_known_defect():
    assert applied("refused", "refused", exit_status=3).status == "failed"


def test_a_pass_is_a_failure():
    result = applied("anything", None)
    assert (result.status, result.failure.kind) == ("failed", "KnownDefectPassed")
