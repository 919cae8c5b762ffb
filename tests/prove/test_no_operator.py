"""Verdicts on scenarios that are rerun without their systems."""

import pytest

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def proved(kept):
    return kept.prove("features")


@pytest.mark.parametrize(
    ("scenario", "verdict", "why"),
    [
        ("renders", "can fail", 'ConfigMap "web" does not exist'),
        ("finalizes", "can fail", "held by demo.example.com/hold"),
        ("rejects", "can fail", "is accepted"),
        ("defines", "static", ""),
        ("real Given, vacuous Then", "vacuous", 'passes with "demo" stopped at its first When'),
        ("vacuous across a restart", "vacuous", "tag it @static"),
        ("real across a restart", "can fail", 'ConfigMap "web" does not exist'),
        ("fails in an action", "inconclusive", "not by a check or trial"),
        ("fails in a script that acts", "inconclusive", "not by a check or trial"),
        ("skipped", "not tried", "proves nothing (skipped)"),
        ("known defect", "not tried", "proves nothing (known defect)"),
    ],
)
def test_verdict_without_the_operator(proved, scenario, verdict, why):
    assert proved.verdicts[scenario]["Verdict"] == verdict, proved.output
    assert why in proved.verdicts[scenario]["Why"]


def test_a_vacuous_scenario_is_named_and_fails_the_run(proved):
    assert proved.status == 1
    assert "vacuous: features/mixed.feature:6: real Given, vacuous Then" in proved.output
    assert "real Given, vacuous Then" in (proved.report / "report.html").read_text()


def test_a_time_out_that_the_step_names_is_reduced_too(proved):
    assert "after 15 s" not in proved.verdicts["renders"]["Why"]
    assert "Timed out after" in proved.verdicts["renders"]["Why"]


def test_faults_of_a_system_that_no_scenario_installs_are_left_out(proved):
    assert proved.faults == {}


def test_unused_and_denied_permissions_are_listed(proved):
    unused = [row["Permission"] for row in proved.rows("Perm") if row["Finding"] == "never used"]
    assert 'ClusterRole "demo": delete configmaps' in unused
    assert not any("watch" in line or "finalizers" in line for line in unused)
    assert 'System "demo" was denied: list secrets' in proved.output
