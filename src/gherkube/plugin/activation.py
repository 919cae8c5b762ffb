"""Turns the plugin on: registers the sentences, and the parts that this process needs."""

from __future__ import annotations

import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import pytest

from gherkube import progress
from gherkube.errors import GherkubeError
from gherkube.plugin.collection import CollectionPlugin
from gherkube.plugin.console import send_progress
from gherkube.plugin.free_memory import Releaser
from gherkube.plugin.main_process import MainProcessPlugin
from gherkube.plugin.options import Options
from gherkube.plugin.signals import Signals
from gherkube.plugin.worker import WorkerPlugin
from gherkube.plugin.worker_input import WorkerInput
from gherkube.report.directory import ReportDirectory
from gherkube.report.record import Record
from gherkube.run.run import Run
from gherkube.steps import sentence_modules

_MARKERS = {
    "exclusive": "the test runs alone, and may stop or reconfigure a system",
    "quiet": "as exclusive, and only once earlier clean-up has ended",
}


@dataclass(frozen=True)
class Parts:
    """What other plugins may use of this one."""

    options: Options
    run: Run
    record: Record | None
    """None in an xdist worker."""
    collection: CollectionPlugin


_PARTS = pytest.StashKey[Parts]()


def parts_of(config: pytest.Config) -> Parts:
    """Return the plugin's parts. They exist once `pytest_configure` has activated it."""
    return config.stash[_PARTS]


def activate(config: pytest.Config, file: Path | None) -> None:
    """Under xdist, the controller directs and each worker collects and executes."""
    progress.keep_terminal()
    plugins = config.pluginmanager
    worker_input = getattr(config, "workerinput", None)
    signals = Signals(config)
    plugins.register(signals, "gherkube-signals")
    try:
        if not worker_input and (report := config.getoption("gherkube_report")):
            ReportDirectory(Path(report)).clear()
        options = Options.read(config, file)
        if worker_input:
            stage = WorkerInput(**worker_input["gherkube"])
            send_progress(stage.files)
            record = None
        else:
            director = MainProcessPlugin(config, options)
            plugins.register(director, "gherkube-director")
            stage, record = director.stage, director.record
        run = stage.run(options)
        must_uninstall = run.cluster.is_shared and not worker_input
        signals.join(run.files, leaves_slowly=must_uninstall)
        collection = CollectionPlugin(config, options, stage, run.masker)
    except GherkubeError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[_PARTS] = Parts(options, run, record, collection)
    plugins.register(collection, "gherkube-collector")
    plugins.register(WorkerPlugin(options, run), "gherkube-executor")
    plugins.register(Releaser(), "gherkube-releaser")
    for module in sentence_modules():
        plugins.register(module)
    for name, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if config.getoption("gherkube"):
        _load_root_conftest(config)


def _load_root_conftest(config: pytest.Config) -> None:
    """pytest has not, if the features lie outside the suite's directory."""
    plugins, file = config.pluginmanager, config.rootpath / "conftest.py"
    if plugins.has_plugin(str(file)) or not file.is_file() or config.getoption("noconftest"):
        return
    spec = importlib.util.spec_from_file_location("suite_conftest", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(file.parent))
    try:
        spec.loader.exec_module(module)
        plugins.register(module)
    except Exception as error:
        raise pytest.UsageError(f"{file} cannot be loaded: {error!r}") from error
    plugins.register(ModuleType("conftest"), str(file))  # so that pytest does not load it again
