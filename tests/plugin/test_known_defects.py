"""A known defect must fail with its text, in today's wording or in that of 0.1.0."""

import pytest

from gherkube.config.model import Config, KnownDefect
from gherkube.errors import (
    CheckFailed,
    DiskFull,
    GherkubeError,
    Inconclusive,
    InputError,
    SetupError,
    SystemCrashed,
)
from gherkube.masking.masker import Masker
from gherkube.plugin.known_defects import apply_defect, find_defect
from gherkube.plugin.reworded_messages import REWORDED
from gherkube.report.entries import Failure, ScenarioResult
from gherkube.systems.runtime.pods import log_tail


def applied(says, message, error=CheckFailed):
    result = ScenarioResult("id", "name", "a.feature", 1, status="passed")
    if message:
        result.status = "failed"
        result.failure = Failure(error.__name__, message)
    apply_defect(
        KnownDefect(id="D1", says=says), result, Masker(), error(message or ""), is_set_up=False
    )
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


@pytest.mark.parametrize("error", [SetupError, InputError, GherkubeError, DiskFull, KeyError])
def test_what_is_no_failed_check_is_no_known_defect(error):
    result = applied("refused", "refused", error)
    assert result.status == "failed"
    assert f"this is {error.__name__}" in result.failure.message


@pytest.mark.parametrize(
    "error", [CheckFailed, Inconclusive, AssertionError, pytest.fail.Exception]
)
def test_a_failed_check_is_one(error):
    assert applied("refused", "refused", error).status == "known defect"


GO = "panic: nil map\n[signal SIGSEGV]\n\ngoroutine 1 [running]:\nmain.(*R).run(0x1)\n\tmain.go:9"
PYTHON = 'Traceback (most recent call last):\n  File "op.py", line 9\n    run()\nKeyError: nil map'


@pytest.mark.parametrize("end", ["fatal: nil map in run", GO, PYTHON])
def test_a_crash_is_one_only_by_its_own_cause(end):
    message = (
        'System "cleaner" was denied: list pods\nSystem "cleaner" crashed. Container "op" of Pod '
        f'"cleaner-1" exited with status 2.{log_tail(f"started the worker{chr(10)}{end}", str)}'
    )
    for says in ("nil map", "run", "exited with status 2", 'System "cleaner" crashed'):
        assert applied(says, message, SystemCrashed).status == "known defect", says
    for says in ("worker", "denied", "cleaner", "status 1"):
        assert applied(says, message, SystemCrashed).status == "failed", says


@pytest.mark.parametrize(
    ("id_", "name", "says"),
    [
        ("D1", "one", "first"),
        ("D1", "two", "second"),
        ("D1", "one more", None),
        ("D2", "one", "any"),
        ("D3", "one", None),
    ],
)
def test_one_that_names_a_scenario_applies_to_no_other(id_, name, says):
    defects = [
        {"id": "D1", "scenario": "one", "says": "first"},
        {"id": "D1", "scenario": "two", "says": "second"},
        {"id": "D2", "says": "any"},
    ]
    system = {"install": [{"manifests": "https://example.com/op.yaml"}], "knownDefects": defects}
    config = Config.model_validate({"systems": {"op": system}})
    found = find_defect(config, ["op"], ScenarioResult("id", name, "a", 1, tags=[f"id:{id_}"]))
    assert (found and found.says) == says


def test_a_text_of_only_spaces_is_refused():
    with pytest.raises(ValueError, match="not only spaces"):
        KnownDefect(id="D1", says=" \t")


@pytest.mark.cluster
def test_a_given_that_fails_before_the_behaviour_is_none(demo):
    demo.write(
        "defects/gherkube.yaml",
        """
        timeout: 0.1s
        systems:
          inert:
            install: [{manifests: inert.yaml}]
            knownDefects: [{id: K, says: absent}]
        """,
    )
    demo.write("defects/inert.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: inert}}")
    demo.write(
        "defects/a.feature",
        """
        @id:K
        Feature: f
          Background:
            When system "inert" is installed
          Scenario: before
            Given ConfigMap "absent" exists
            Then Namespace "default" exists
          Scenario: after
            Then Namespace "default" exists
            Given ConfigMap "absent" exists
            Then Namespace "default" exists
          Scenario: stars
            * ConfigMap "absent" exists
          Scenario: kind
            Then absent "a" exists
        """,
    )
    ran = demo.run("defects")
    statuses = {name: result["status"] for name, result in ran.scenarios.items()}
    expected = {"before": "failed", "after": "known defect", "stars": "known defect"}
    assert statuses == expected | {"kind": "failed"}, ran.output


def test_a_pass_is_a_failure():
    result = applied("anything", None)
    assert (result.status, result.failure.kind) == ("failed", "KnownDefectPassed")
