"""Prints each ratio beside its target. Name groups to run only those."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import baselines, waits
from benchmarks.crowded import crowded
from benchmarks.godog import godog
from benchmarks.old import e2e, prove
from benchmarks.peers import peers
from benchmarks.rows import LeftOut, Row, in_turn
from benchmarks.scale import scale
from benchmarks.settings import Settings
from benchmarks.watch import watch
from benchmarks.workspace import SUITE_SIZE, Workspace


def bare_plane_seconds() -> float:
    return float(subprocess.check_output([sys.executable, "-m", "benchmarks.bare_plane"]))


def steps(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    feature, ours, floor = workspace.changes(SUITE_SIZE), list[float](), list[float]()
    with workspace.kept():
        workspace.command("run", workspace.changes(1))
        with waits.scenario_on_kept_cluster(workspace) as scenario:
            check, bare = waits.latencies(workspace, scenario, 100)
            short, long = (waits.requests_during(scenario, seconds) for seconds in (1, 10))
        yield Row("Change to check / bare watch", check * 1e3, bare * 1e3, "ms", "more", 3)
        yield Row("Requests in a 10 s wait / in 1 s", long, short, "requests", "more", 0)
        for _ in range(settings.repeats(3)):
            with workspace.leaving_no_namespaces():
                ours += workspace.recorded_run(feature).step_seconds
            with workspace.leaving_no_namespaces():
                floor += baselines.floor_step_seconds(workspace.kubeconfig, SUITE_SIZE)
    medians = median(ours) * 1e3, median(floor) * 1e3
    yield Row("Step time / bare writes and watches", *medians, "ms", "times", 1.1)


def start(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    def one_scenario() -> float:
        return workspace.command("run", "one.feature").seconds

    def imports() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import pytest, pytest_bdd, kubernetes"], check=True)
        return time.perf_counter() - began

    yield Row(
        "One scenario from nothing / bare control plane",
        *in_turn(one_scenario, bare_plane_seconds, settings.repeats(5)),
        "s",
        "times",
        1.5,
    )
    with workspace.kept():
        yield Row(
            "One scenario after `up` / imports",
            *in_turn(one_scenario, imports, settings.repeats(7)),
            "s",
            "times",
            2.5,
        )


def chaos(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    plans, clean = workspace.chaos_on_reference_operators()
    yield Row("A plan of `chaos` / its clean run", median(plans), median(clean), "s", "within", 10)


def main() -> None:
    every = (peers, godog, e2e, prove, steps, start, watch, crowded, scale, chaos)
    groups = {group.__name__: group for group in every}
    settings = Settings(groups)
    with tempfile.TemporaryDirectory() as directory:
        Workspace(Path(directory, "first")).command("run", "one.feature")  # fills the caches
        print(f"{'gherkube / baseline':46} {'Medians':22} {'Result':14} Target")
        for name in settings.groups:
            try:
                for row in groups[name](Workspace(Path(directory, name)), settings):
                    print(row, flush=True)
            except LeftOut as reason:
                print(f"Left out of {name}: {reason}", flush=True)


main()
