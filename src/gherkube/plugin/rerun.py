"""Running a scenario again: the command for it, and which failures `--reruns` leaves alone."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

import pytest

from gherkube.config.loading import find_config
from gherkube.errors import shown_path
from gherkube.plugin.items import ScenarioItem
from gherkube.run.run import Run

_SECRET_NAME = re.compile("pass|token|secret|key|credential", re.IGNORECASE)


def rerun_command(item: pytest.Item, run: Run) -> str:
    def given(name: str) -> str | None:
        return item.config.getoption(f"gherkube_{name}")  # type: ignore[no-any-return]

    if isinstance(item, ScenarioItem):
        words = [f"{shown_path(item.path)}:{item.case.line}"]
    else:
        words = [f"{shown_path(item.path)}::{item.nodeid.partition('::')[2]}"]
    file, nearest = run.config.file, find_config(item.path.parent) or find_config(Path.cwd())
    if file and not (nearest and nearest.resolve() == file.resolve()):
        words += ["--config", shown_path(file)]
    if given("cluster") or run.cluster.provider != "local":
        words += ["--cluster", run.cluster.provider]
    for name in ("kubeconfig", "context", "timeout", "repeat"):
        if value := given(name):
            words += [f"--{name}", str(value)]
    for assignment in given("set") or []:
        name, _, value = assignment.partition("=")
        # Such a value may be a Secret's that this scenario never saw.
        shown = "..." if _SECRET_NAME.search(name) else run.masker.whole(value)
        words += ["--set", f"{name}={shown}"]
    return shlex.join(["gherkube", "run", *words])


def forbid_reruns(item: pytest.Item) -> None:
    if hasattr(item, "execution_count"):  # pytest-rerunfailures has taken charge of it
        item.add_marker(pytest.mark.flaky(reruns=0, condition=False), append=False)
