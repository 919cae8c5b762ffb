"""Turns the plugin on: registers the sentences, and the parts that this process needs."""

from __future__ import annotations

from pathlib import Path

import pytest

from gherkube import progress
from gherkube.errors import GherkubeError
from gherkube.plugin.collection import Collector
from gherkube.plugin.director import Director
from gherkube.plugin.execution import Executor
from gherkube.plugin.options import Options
from gherkube.plugin.stage import Stage
from gherkube.steps import sentence_modules

_MARKERS = {
    "exclusive": "the test runs alone, and may stop or reconfigure a system",
    "quiet": "as exclusive, and only once earlier clean-up has ended",
}


def activate(config: pytest.Config, file: Path | None) -> None:
    """Under xdist, the controller directs and each worker collects and executes."""
    progress.keep_terminal()
    plugins = config.pluginmanager
    worker_input = getattr(config, "workerinput", None)
    try:
        options = Options.read(config, file)
        if worker_input:
            stage = Stage(**worker_input["gherkube"])
        else:
            director = Director(config, options)
            plugins.register(director, "gherkube-director")
            stage = director.stage
        run = stage.run(options)
        plugins.register(Collector(config, options, stage), "gherkube-collector")
    except GherkubeError as error:
        raise pytest.UsageError(str(error)) from None
    plugins.register(Executor(options, run), "gherkube-executor")
    for module in sentence_modules():
        plugins.register(module)
    for name, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
