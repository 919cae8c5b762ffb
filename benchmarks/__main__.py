"""Prints each ratio beside its target. Name groups (suite, start, scale, chaos) to run those."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks import baselines, waits
from benchmarks.baselines import Bare, BareWatch
from benchmarks.rows import LeftOut, Row, in_turn
from benchmarks.scale import scale
from benchmarks.workspace import Workspace

_SUITE_SIZE = 50
_REPEATS = 3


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
        *in_turn(one_scenario, bare_plane_seconds, 5),
        "s",
        "times",
        1.5,
    )
    with workspace.kept():
        yield Row(
            "One scenario after `up` / imports",
            *in_turn(one_scenario, imports, 7),
            "s",
            "times",
            2.5,
        )


def chaos(workspace: Workspace) -> Iterator[Row]:
    plans, clean = workspace.chaos_on_reference_operators()
    yield Row("A plan of `chaos` / its clean run", median(plans), median(clean), "s", "within", 10)


def main() -> None:
    groups = {group.__name__: group for group in (suite, start, scale, chaos)}
    if unknown := set(sys.argv[1:]) - set(groups):
        sys.exit(f"There is no group {unknown.pop()}; there are {', '.join(groups)}.")
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        workspace.command("run", "one.feature")  # fills the caches
        print(f"{'gherkube / baseline':46} {'Medians':22} {'Result':14} Target")
        for name in sys.argv[1:] or groups:
            try:
                for row in groups[name](workspace):
                    print(row, flush=True)
            except LeftOut as reason:
                print(f"Left out of {name}: {reason}", flush=True)


main()
