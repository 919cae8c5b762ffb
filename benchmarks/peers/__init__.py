"""The real Chainsaw and KUTTL, on the tests beside this file, against our scenarios."""

from __future__ import annotations

import functools
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.rows import Row
from benchmarks.settings import Settings
from benchmarks.workspace import SUITE_SIZE, Workspace

_OURS = "--parallel=4"  # as `gherkube init` writes it
_HOPELESS = 2
"""A peer that takes this many times as long as the other is not run again."""


@dataclass(frozen=True)
class Peer:
    name: str
    defaults: list[str]
    tuned: list[str]
    """Added to the defaults: all tests at once, and no wait for a namespace."""
    passed: str
    """What it prints once for each test that has passed."""


_PEERS = [
    Peer(
        "chainsaw",
        ["test", "--no-color"],
        [f"--parallel={SUITE_SIZE}", "--fast-namespace-deletion"],
        r"--- PASS: chainsaw/change",
    ),
    # KUTTL cannot delete a namespace without waiting for it, so here it deletes nothing.
    Peer(
        "kuttl",
        ["test"],
        [f"--parallel={SUITE_SIZE}", "--skip-delete", "--suppress-log=events"],
        r"--- PASS: kuttl/harness/change",
    ),
]


def peers(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    programs = {peer.name: settings.path(peer.name) for peer in _PEERS}
    feature = workspace.changes(SUITE_SIZE)

    def ours() -> float:
        return workspace.command("run", feature, _OURS).seconds

    def theirs(peer: Peer, flags: list[str]) -> float:
        tests = workspace.directory / peer.name
        ran = workspace.program([programs[peer.name], *peer.defaults, *flags, tests])
        if len(re.findall(peer.passed, ran.output)) != SUITE_SIZE:
            raise RuntimeError(f"{peer.name} did not pass {SUITE_SIZE} tests:\n{ran.output}")
        return ran.seconds

    for peer in _PEERS:
        for number in range(SUITE_SIZE):
            test = workspace.directory / peer.name / f"change-{number}"
            shutil.copytree(Path(__file__).parent / peer.name, test)
    with workspace.kept():
        workspace.command("run", workspace.changes(1))  # installs the operator
        for how, target in (("defaults", 15), ("tuned", 1.5)):
            sides: dict[str, Callable[[], float]] = {"gherkube": ours}
            for peer in _PEERS:
                flags = peer.tuned if how == "tuned" else []
                sides[peer.name] = functools.partial(theirs, peer, flags)
            times = _in_turn(workspace, sides, settings.repeats(3 if how == "defaults" else 5))
            own = times.pop("gherkube")
            for name, seconds in times.items():
                is_faster = seconds == min(times.values())
                what = f"{SUITE_SIZE} scenarios / {name}, {how}"
                yield Row(what, own, seconds, "s", "faster", target if is_faster else None)


def _in_turn(
    workspace: Workspace, sides: dict[str, Callable[[], float]], repeats: int
) -> dict[str, float]:
    """Return each side's median. None runs beside the deletion of another's namespaces."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(repeats):
        fastest = min((each[0] for each in list(times.values())[1:] if each), default=0)
        for name, side in sides.items():
            if name == "gherkube" or not fastest or times[name][0] < _HOPELESS * fastest:
                with workspace.leaving_no_namespaces():
                    times[name].append(side())
    return {name: median(each) for name, each in times.items()}
