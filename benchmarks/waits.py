"""Single waits, measured inside one process through the Python API."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from statistics import median
from unittest import mock

from benchmarks.baselines import CONFIG_MAPS, MERGE, Bare, BareWatch
from benchmarks.workspace import Workspace
from gherkube import CheckFailed, Scenario, Target
from gherkube.checks.fields import key_is
from gherkube.clusters import lifecycle
from gherkube.config.model import Config
from gherkube.errors import Location
from gherkube.files import RunFiles
from gherkube.kube.client import Client
from gherkube.run.run import Run
from gherkube.scenario.state import open_scenario

_MAP = Target("ConfigMap", "c")


@contextlib.contextmanager
def scenario_on_kept_cluster(workspace: Workspace) -> Iterator[Scenario]:
    cluster = lifecycle.cluster_in(lifecycle.kept_directory(workspace.directory))
    assert cluster is not None
    run = Run("bench", Config(), cluster, RunFiles(workspace.directory), None)
    with contextlib.closing(run), open_scenario(run, Location(workspace.kubeconfig)) as state:
        scenario = Scenario(state)
        scenario.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}})
        yield scenario


def latencies(workspace: Workspace, scenario: Scenario, repeats: int) -> tuple[float, float]:
    """From sending a change to the return of a check, and of a bare watch, that awaited it."""
    writer, watch = Bare(workspace.kubeconfig), BareWatch(workspace.kubeconfig, CONFIG_MAPS)
    path = CONFIG_MAPS.format(f"/namespaces/{scenario.namespace}") + "/c"

    def timed(text: str, wait: Callable[[str], object]) -> float:
        sent = []

        def write() -> None:
            sent.append(time.perf_counter())
            writer.send("PATCH", path, {"data": {"text": text}}, MERGE)

        timer = threading.Timer(0.02, write)
        timer.start()
        wait(text)
        returned = time.perf_counter()
        timer.join()
        return returned - sent[0]

    def by_check(text: str) -> None:
        scenario.expect(_MAP, key_is("text", text))

    def by_watch(text: str) -> None:
        watch.wait(scenario.namespace, lambda obj: obj.get("data") == {"text": text})

    pairs = []
    for number in range(repeats):
        # A check reads every version since the last action, and a real one follows its own.
        scenario.patch(_MAP, {"data": {"text": "none"}})
        pairs.append((timed(f"a{number}", by_check), timed(f"b{number}", by_watch)))
    return median(ours for ours, _ in pairs), median(bare for _, bare in pairs)


def requests_during(scenario: Scenario, seconds: float) -> int:
    with (
        mock.patch.object(Client, "_send", autospec=True, side_effect=Client._send) as sent,
        scenario.within(seconds),
        contextlib.suppress(CheckFailed),
    ):
        scenario.expect(_MAP, key_is("text", "never"))
    return int(sent.call_count)
