"""Running a scenario again: the command for it, and which failures `--reruns` leaves alone."""

import shlex
from pathlib import Path

import pytest

from gherkube.config.loading import find_config
from gherkube.config.model import ClusterSettings
from gherkube.errors import shown_path
from gherkube.plugin.items import ScenarioItem
from gherkube.run.run import Run


def rerun_command(item: pytest.Item, run: Run) -> str:
    """Build the command that runs this item alone, with the flags that can affect it."""

    def given(name: str) -> str | None:
        return item.config.getoption(f"gherkube_{name}")  # type: ignore[no-any-return]

    if isinstance(item, ScenarioItem):
        words = [f"{shown_path(item.path)}:{item.case.line}"]
    else:
        words = [f"{shown_path(item.path)}::{item.nodeid.partition('::')[2]}"]
    file, nearest = run.config.file, find_config(item.path.parent) or find_config(Path.cwd())
    if file and not (nearest and nearest.resolve() == file.resolve()):
        words += ["--config", shown_path(file)]
    if given("cluster") or run.cluster.provider != ClusterSettings().provider:
        words += ["--cluster", run.cluster.provider]
    for name in ("kubeconfig", "context", "namespace", "timeout", "repeat"):
        if value := given(name):
            words += [f"--{name}", str(value)]
    for assignment in given("set") or []:
        name, _, value = assignment.partition("=")
        words += ["--set", f"{name}={run.masker.variable(name, value)}"]
    return shlex.join(["gherkube", "run", *words])


def forbid_reruns(item: pytest.Item) -> None:
    """Keep `--reruns` from running the item again."""
    if hasattr(item, "execution_count"):  # pytest-rerunfailures has taken charge of it
        item.add_marker(pytest.mark.flaky(reruns=0, condition=False), append=False)
