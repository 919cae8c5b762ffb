"""This repository's own suites, against the same commands of release 0.1.0."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Row, in_turn
from benchmarks.settings import Settings
from benchmarks.workspace import ROOT, Workspace

_ONE_SUITE = "ARGS=features/objectset"  # all of them take 0.1.0 twelve minutes


def e2e(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    old = settings.path("old")
    workspace.program(["make", ".venv/.ready"], cwd=old)
    times = in_turn(
        lambda: _milliseconds_each(workspace, ROOT, "e2e"),
        lambda: _milliseconds_each(workspace, old, "e2e", "ARGS=-n 2"),
        settings.repeats(3),
    )
    yield Row("`make e2e`, per scenario / 0.1.0 with -n 2", *times, "ms", "times", 0.6)


def prove(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    old = settings.path("old")
    workspace.program(["make", ".venv/.ready"], cwd=old)
    times = in_turn(
        lambda: _milliseconds_each(workspace, ROOT, "prove", _ONE_SUITE),
        lambda: _milliseconds_each(workspace, old, "prove", _ONE_SUITE),
        settings.repeats(3),
    )
    yield Row("`make prove`, per scenario and fault / 0.1.0", *times, "ms", "times", 0.5)


def _milliseconds_each(workspace: Workspace, checkout: Path, *arguments: str) -> float:
    ran = workspace.program(["make", *arguments], cwd=checkout)
    totals = re.findall(r"^(\d+) (scenario|fault)s\b", ran.output, re.MULTILINE)
    return ran.seconds * 1e3 / sum({noun: int(count) for count, noun in totals}.values())
