"""Turns the plugin on: registers the sentences, and the parts that this process needs."""

import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import pytest

from gherkube import progress
from gherkube.errors import GherkubeError, SetupError
from gherkube.plugin.collection import CollectionPlugin
from gherkube.plugin.console import send_progress
from gherkube.plugin.faults import FaultsPlugin
from gherkube.plugin.flags import DEVELOP_FLAGS
from gherkube.plugin.free_memory import FreeMemoryPlugin
from gherkube.plugin.main_process import MainProcessPlugin
from gherkube.plugin.options import Options
from gherkube.plugin.plain_steps import PlainStepsPlugin
from gherkube.plugin.signals import SignalPlugin
from gherkube.plugin.step_lookup import remember_step_lookups
from gherkube.plugin.traits import register_markers
from gherkube.plugin.worker import WorkerPlugin
from gherkube.plugin.worker_input import WorkerInput
from gherkube.report.directory import ReportDirectory
from gherkube.report.record import Record
from gherkube.run.run import Run
from gherkube.steps import sentence_modules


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
    """Register the plugins. Under xdist, only the workers collect and run items."""
    progress.keep_terminal()
    plugins = config.pluginmanager
    from_xdist = getattr(config, "workerinput", None)
    signals = SignalPlugin(config)
    plugins.register(signals, "gherkube-signals")
    try:
        if not from_xdist and (report := config.getoption("gherkube_report")):
            ReportDirectory(Path(report)).clear(config.getoption("gherkube_baseline"))
        options = Options.read(config, file)
        if from_xdist:
            worker_input, record = WorkerInput(**from_xdist["gherkube"]), None
            run = worker_input.make_run(options)
            send_progress(worker_input.files)
        else:
            main = MainProcessPlugin(config, options)
            plugins.register(main, "gherkube-main-process")
            worker_input, record, run = main.worker_input, main.record, main.run
        is_shared = any(each.cluster.is_shared for each in run.on_each_cluster)
        signals.link_processes(run.files, has_long_cleanup=is_shared and not from_xdist)
        if any(config.getoption(f"--gherkube-{flag.name}") is not None for flag in DEVELOP_FLAGS):
            from gherkube.plugin.developing import DevelopingPlugin

            plugins.register(DevelopingPlugin(config, run), "gherkube-developing")
        collection = CollectionPlugin(config, options, worker_input, run.masker)
    except SetupError as error:
        pytest.exit(str(error), error.exit_status)
    except GherkubeError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[_PARTS] = Parts(options, run, record, collection)
    plugins.register(collection, "gherkube-collection")
    plugins.register(WorkerPlugin(options, run), "gherkube-worker")
    plugins.register(FaultsPlugin(), "gherkube-faults")
    plugins.register(PlainStepsPlugin(), "gherkube-plain-steps")
    plugins.register(FreeMemoryPlugin(), "gherkube-free-memory")
    if options.is_parallel and not from_xdist:
        from gherkube.plugin.parallel.plugin import ParallelPlugin

        plugins.register(ParallelPlugin(run), "gherkube-parallel")
    for module in sentence_modules():
        plugins.register(module)
    register_markers(config)
    remember_step_lookups(config)
    if config.getoption("gherkube"):
        _load_root_conftest(config)


def _load_root_conftest(config: pytest.Config) -> None:
    """Load the suite's conftest.py, which pytest skips for features outside its directory."""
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
