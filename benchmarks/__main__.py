"""Prints each ratio beside its target. Name groups (suite, start, scale, chaos) to run those."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import baselines, waits
from benchmarks.baselines import Bare, BareWatch
from benchmarks.workspace import Timed, Workspace

_SUITE_SIZE = 50
_REPEATS = 3


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    baseline: float
    unit: str
    relation: str
    """faster, times, more, or within."""
    target: float

    def __str__(self) -> str:
        if self.relation == "faster":
            figure = self.baseline / self.ours
            result, goal, holds = (
                f"{figure:.1f}x faster",
                f">= {self.target:g}x",
                figure >= self.target,
            )
        elif self.relation == "times":
            figure = self.ours / self.baseline
            result, goal, holds = f"{figure:.2f}x", f"<= {self.target:g}x", figure <= self.target
        elif self.relation == "within":
            result, goal = f"{self.ours:.1f} {self.unit}", f"<= {self.target:g} {self.unit}"
            holds = self.ours <= self.target
        else:
            figure = self.ours - self.baseline
            result, goal = f"{figure:+.2g} {self.unit}", f"<= {self.target:+g} {self.unit}"
            holds = figure <= self.target
        sides = f"{self.ours:.3g} vs {self.baseline:.3g} {self.unit}"
        return f"{self.what:46} {sides:22} {result:14} {goal:16} {'holds' if holds else 'MISSED'}"


def bare_plane_seconds() -> float:
    return float(subprocess.check_output([sys.executable, "-m", "benchmarks.bare_plane"]))


def suite(workspace: Workspace) -> Iterator[Row]:
    feature = workspace.changes(_SUITE_SIZE)
    plane = median(bare_plane_seconds() for _ in range(_REPEATS))
    whole, ours, floor, chainsaw = (list[float]() for _ in range(4))
    with workspace.kept():
        workspace.command("run", workspace.changes(1))
        # This baseline sleeps nearly all the time, so lanes do not disturb each other.
        with ThreadPoolExecutor(3) as lanes:
            slow = lanes.map(
                lambda _: baselines.kuttl_scenario_seconds(Bare(workspace.kubeconfig)), range(12)
            )
            kuttl = plane + _SUITE_SIZE * median(slow)
        with waits.scenario_on_kept_cluster(workspace) as scenario:
            check, watch = waits.latencies(workspace, scenario, 100)
            short, long = (waits.requests_during(scenario, seconds) for seconds in (1, 10))
        yield Row("Change to check / bare watch", check * 1e3, watch * 1e3, "ms", "more", 3)
        yield Row("Requests in a 10 s wait / in 1 s", long, short, "requests", "more", 0)
    for _ in range(_REPEATS):
        # Spread over minutes: the baseline only sleeps, so a slow spell would hit just our side.
        whole += [workspace.command("run", feature).seconds for _ in range(_REPEATS)]
        ours += workspace.recorded_run(feature).step_seconds
        # A new cluster for each side, so that neither works beside the other's clean-up.
        with workspace.kept():
            workspace.command("run", workspace.changes(1))
            api, kinds = Bare(workspace.kubeconfig), (baselines.WIDGETS, baselines.CONFIG_MAPS)
            watches = {kind: BareWatch(workspace.kubeconfig, kind) for kind in kinds}
            floor += [baselines.floor_step_seconds(api, watches) for _ in range(_SUITE_SIZE)]
            chainsaw += [baselines.chainsaw_step_seconds(api) for _ in range(10)]
    yield Row("50 scenarios, whole run / 1 s polls", median(whole), kuttl, "s", "faster", 40)
    steps = median(ours) * 1e3
    yield Row("Step time / 50 ms polls", steps, median(chainsaw) * 1e3, "ms", "faster", 3)
    yield Row("Step time / bare writes and watches", steps, median(floor) * 1e3, "ms", "times", 1.5)


def start(workspace: Workspace) -> Iterator[Row]:
    def one_scenario() -> float:
        return workspace.command("run", "one.feature").seconds

    def imports() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import pytest, pytest_bdd, kubernetes"], check=True)
        return time.perf_counter() - began

    yield Row(
        "One scenario from nothing / bare control plane",
        *_in_turn(one_scenario, bare_plane_seconds, 5),
        "s",
        "times",
        1.5,
    )
    with workspace.kept():
        yield Row(
            "One scenario after `up` / imports",
            *_in_turn(one_scenario, imports, 7),
            "s",
            "times",
            2.5,
        )


def scale(workspace: Workspace) -> Iterator[Row]:
    def each(run: Timed) -> float:
        starts = [scenario["started"] for scenario in run.scenarios[1:]]  # the first installs
        return float(starts[-1] - starts[0]) / (len(starts) - 1) * 1e3

    runs = [workspace.recorded_run(workspace.changes(count)) for count in (2000, 200) * _REPEATS]
    sides = runs[::2], runs[1::2]
    large, small = (median(map(each, side)) for side in sides)
    yield Row("Time per scenario, 2,000 / 200", large, small, "ms", "times", 1.1)
    large, small = (median(run.peak_megabytes for run in side) for side in sides)
    yield Row("Peak memory, 2,000 / 200", large, small, "MB", "times", 1.6)


def chaos(workspace: Workspace) -> Iterator[Row]:
    plans, clean = workspace.chaos_on_reference_operators()
    yield Row("A plan of `chaos` / its clean run", median(plans), median(clean), "s", "within", 10)


def _in_turn(
    ours: Callable[[], float], theirs: Callable[[], float], repeats: int
) -> tuple[float, float]:
    pairs = [(ours(), theirs()) for _ in range(repeats)]
    return median(first for first, _ in pairs), median(second for _, second in pairs)


def main() -> None:
    groups = {group.__name__: group for group in (suite, start, scale, chaos)}
    if unknown := set(sys.argv[1:]) - set(groups):
        sys.exit(f"There is no group {unknown.pop()}; there are {', '.join(groups)}.")
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        workspace.command("run", "one.feature")  # fills the caches
        print(f"{'gherkube / baseline':46} {'Medians':22} {'Result':14} Target")
        for name in sys.argv[1:] or groups:
            for row in groups[name](workspace):
                print(row, flush=True)


main()
