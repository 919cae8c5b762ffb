"""How time and memory grow with the suite."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median

from benchmarks.rows import Row
from benchmarks.settings import Settings
from benchmarks.workspace import Timed, Workspace


def scale(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    def each(run: Timed) -> float:
        starts = [scenario["started"] for scenario in run.scenarios[1:]]  # the first installs
        return float(starts[-1] - starts[0]) / (len(starts) - 1) * 1e3

    def run(count: int) -> Timed:
        own = Workspace(workspace.directory / f"only-{count}")  # a report reads all features there
        return own.recorded_run(own.changes(count))

    runs = list(map(run, (2000, 200) * settings.repeats(3)))
    sides = runs[::2], runs[1::2]
    large, small = (median(map(each, side)) for side in sides)
    yield Row("Time per scenario, 2,000 / 200", large, small, "ms", "times", 1.1)
    large, small = (median(run.peak_megabytes for run in side) for side in sides)
    yield Row("Peak memory, 2,000 / 200", large, small, "MB", "times", 1.2)
