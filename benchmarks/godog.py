"""Upstream's three scenarios on Secrets, by its godog binary and by us, on its real controller."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from benchmarks.rows import LeftOut, Row, in_turn
from benchmarks.settings import Settings
from benchmarks.workspace import ROOT, Workspace
from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings

_CONFIG = "--config=upstream/olm.yaml"


def godog(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    binary, tests = settings.path("godog"), settings.path("upstream") / "test/e2e"
    if not (ROOT / "upstream/release/operator-controller").exists():
        raise LeftOut("fill upstream/release/, as docs/suites/upstream-olm.md says.")
    feature = tests / "features/revision.feature"
    lines = enumerate(feature.read_text().splitlines(), 1)
    picked = [
        f"{feature}:{number}" for number, line in lines if re.search("Scenario:.*Secret", line)
    ]
    kubectl = program("kubectl", ClusterSettings())
    env = {"PATH": f"{kubectl.parent}{os.pathsep}{os.environ['PATH']}"}

    def ours() -> float:
        return workspace.command("run", _CONFIG, *picked, cwd=ROOT).seconds

    def ours_until_quiet() -> float:
        with workspace.leaving_no_namespaces():
            return ours()

    def theirs() -> float:
        ran = workspace.program([binary, *picked], cwd=tests, env=env)
        if "3 scenarios (3 passed)" not in ran.output:
            raise RuntimeError(f"godog did not pass three scenarios:\n{ran.output}")
        return ran.seconds

    with contextlib.ExitStack() as stack:
        workspace.command("up", _CONFIG, f"--kubeconfig={workspace.kubeconfig}", cwd=ROOT)
        stack.callback(workspace.command, "down", _CONFIG, cwd=ROOT)
        ours()  # installs the controller
        times = in_turn(ours_until_quiet, theirs, settings.repeats(5))
    yield Row("Upstream's three scenarios / its godog", *times, "s", "faster", 10)
