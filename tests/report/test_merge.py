"""Merging the records of shards."""

import copy
import dataclasses
from pathlib import Path

import pytest
from report.readers import first

from gherkube.errors import GherkubeWarning, InputError
from gherkube.report.entries import Scope
from gherkube.report.merge import merge
from gherkube.report.verdict import Level, verdict_of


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
        (lambda r: r.scope, {"shards": [1]}, "both contain shard 1/2"),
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
        (lambda r: r.environment, {"kubernetes": "v1.30.0"}, Level.PARTIAL),
        (lambda r: r.environment.systems[0], {"manifests_digest": "other"}, Level.PARTIAL),
        (lambda r: r.scope, {"filters": ["-k a"]}, Level.PARTIAL),
        (lambda r: r, {"end": None}, Level.INCOMPLETE),
        (lambda r: r.end, {"exit_status": 3}, Level.FAILED),
    ],
)
def test_the_worst_shard_sets_the_verdict(shards, part, change, level):
    vars(part(shards[Path("shard-2")])).update(change)
    assert verdict_of(merge(shards)).level is level


def test_a_shard_with_nothing_to_run_does_not_change_the_verdict(shards):
    empty = shards[Path("shard-2")]
    empty.scenarios, empty.end.exit_status = {}, 5
    assert verdict_of(merge(shards)).level is Level.ACCEPTED


def test_shards_that_all_showed_nothing_do_not_pass_together(shards):
    """As those of `chaos` whose scenarios passed, and in which no fault fired."""
    for part in shards.values():
        part.end.exit_status = 5
    assert verdict_of(merge(shards)).level is Level.INCOMPLETE


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({}, ""),
        ({"variables": None, "timeout": None, "config_digest": ""}, ""),  # of an earlier release
        ({"variables": {"a": "2"}}, "values of ${a}: 1 and 2"),
        ({"variables": {}}, "values of ${a}: 1 and none"),
        ({"timeout": 300}, "time-outs: 30 s and 300 s"),
        ({"config_digest": "y"}, "configs, by content: x and y"),
    ],
)
def test_shards_with_other_settings_say_so(shards, change, says):
    for part in shards.values():
        vars(part.info).update(variables={"a": "1"}, timeout=30, config_digest="x")
    vars(shards[Path("shard-2")].info).update(change)
    expected = [f"The shards have different {says}."] if says else []
    assert [reason.text for reason in verdict_of(merge(shards)).reasons] == expected


def test_warnings_are_merged_and_leave_the_verdict(shards):
    for name, part in shards.items():
        part.add(GherkubeWarning("of-suite", "Each shard has it."))
        first(part).warnings = [GherkubeWarning("of-step", str(name))]
    verdict = verdict_of(merge(shards))
    assert (verdict.level, verdict.warning_count) == (Level.ACCEPTED, "3 warnings")
