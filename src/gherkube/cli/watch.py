"""`gherkube run --watch`: one run after another, each of what has changed."""

import argparse
import os
import select
import signal
import sys
import time
from pathlib import Path

from gherkube import progress
from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.cli.settings import config_file, config_of
from gherkube.cli.signals import has_terminal
from gherkube.config.model import Config
from gherkube.errors import ExitStatus, GherkubeError, InputError, shown_path
from gherkube.report.text import counted, printable
from gherkube.watch_mode.clusters import WatchedClusters
from gherkube.watch_mode.files import Files
from gherkube.watch_mode.forking import Fork, preload
from gherkube.watch_mode.inputs import Inputs, inputs_of
from gherkube.watch_mode.last_results import LastResults
from gherkube.watch_mode.selection import SelectionPlugin

_SUITE_FILES = (".feature", ".steps", ".py", ".sh", ".yaml", ".yml", ".json", ".ini", ".toml")
_SAVE_SECONDS = 0.03  # an editor may write a file in several steps
_MOST_NAMED = 5


def watch(args: argparse.Namespace) -> int:
    """Run, and run again at each change, until a signal ends that."""
    if args.shard or any(word.startswith(("-n", "--numprocesses")) for word in args.rest):
        raise InputError("--watch chooses the scenarios and their order. Leave out -n and --shard.")
    clusters = WatchedClusters(keep=args.keep)
    try:
        _Watch(args, clusters).go_on()
    finally:
        clusters.remove()
    return ExitStatus.INTERRUPTED


class _Watch:
    def __init__(self, args: argparse.Namespace, clusters: WatchedClusters) -> None:
        self._args, self._clusters = args, clusters
        self._files = Files(Path(d).absolute() for d in (args.report, args.coverage) if d)
        self._results = LastResults()
        file = config_file(args)
        self._config = Config().read_from(file) if file else Config()  # until it can be read

    def go_on(self) -> None:
        preload()
        while True:
            if changed := self._run():
                progress.say(f"{_named(changed)} changed during the run")
            else:
                self._say_state()
                self._await_work()

    def _run(self) -> set[Path]:
        """Run what is due. Returns the files whose change has cut that short."""
        try:
            self._config = config_of(self._args)
            self._watch_files()
            self._clusters.ensure(self._config, self._args.cluster)
            arguments = pytest_arguments(argparse.Namespace(**vars(self._args) | {"keep": False}))
        except GherkubeError as error:
            self._watch_files()
            progress.say(str(error))
            return set()
        results = self._results
        arguments += [f"--ignore={file}" for file in results.settled_files]
        plugins = [SelectionPlugin(results)]
        # The plugin prints each failure as it happens.
        fork = Fork(lambda: (run_pytest(["--tb=no", "-rN", "-n0", *arguments], plugins), results))
        changed = self._follow(fork)
        status, self._results = fork.result() or (None, results)
        is_sound = status in (ExitStatus.PASSED, ExitStatus.FAILED, ExitStatus.NOTHING_SELECTED)
        if not is_sound or self._args.coverage or self._args.debugger:
            self._results.distrust_systems()
        if status is None and not changed:
            progress.say("the run's process died")
        self._watch_files()
        changed = self._note(changed | self._files.changes(), during_run=True)
        return changed if self._results.has_work else set()

    def _follow(self, fork: Fork[tuple[int, LastResults]]) -> set[Path]:
        """Wait for a run, and interrupt it once a change has outdated it. Returns the changes."""
        changed: set[Path] = set()
        is_outdated = False
        try:
            while not fork.has_ended():
                time.sleep(self._files.pause)
                changed |= (new := self._files.changes())
                # In a debugger, the user is still looking at this run.
                may_end = new and not (is_outdated or self._args.debugger)
                if may_end and (is_outdated := bool(self._note(new, during_run=True))):
                    fork.send(signal.SIGTERM)
        except KeyboardInterrupt:
            try:
                fork.send(signal.SIGTERM)
                fork.result()
            finally:
                fork.send(signal.SIGKILL)  # at a second Ctrl-C
            raise
        return changed

    def _await_work(self) -> None:
        while True:
            if _awaits_enter(self._files.pause):
                self._results.touch_all()
                return
            if changed := self._files.changes():
                time.sleep(_SAVE_SECONDS)
                changed = self._note(changed | self._files.changes(), during_run=False)
                if changed and self._results.has_work:
                    progress.say(f"{_named(changed)} changed")
                    return
                if changed:
                    progress.say(f"{_named(changed)} changed, which no selected scenario uses")

    def _note(self, files: set[Path], *, during_run: bool) -> set[Path]:
        return self._results.note_changes(files, self._config, during_run=during_run)

    def _watch_files(self) -> None:
        config, inputs = self._config, Inputs()
        given = (Path(word.partition(":")[0]).absolute() for word in self._args.rest)
        features = (path for path in given if path.suffix == ".feature" or os.path.isdir(path))  # noqa: PTH112
        for place in (config.directory, *features):
            inputs.add(place, _SUITE_FILES)
        for system in config.systems.values():
            inputs.include(inputs_of(system, config))
        for entry in self._results.entries.values():
            inputs.include(entry.inputs)
            inputs.add(entry.file.parent, _SUITE_FILES)
        for module in self._results.modules:
            inputs.add(module)
        self._files.watch(inputs.places)

    def _say_state(self) -> None:
        """Name all that fails, since the last run may have been of something else."""
        entries = self._results.entries.values()
        failing = [entry for entry in entries if entry.has_failed and not entry.is_due]
        due = sum(entry.is_due for entry in entries)
        for entry in failing[:_MOST_NAMED]:
            progress.say(printable(f"failing: {entry.title}"))
        counts = f"{counted(len(entries), 'scenario')}, {len(failing)} failing"
        counts += f", {due} not run" if due else ""
        state = counts if self._results.unread == set() else "Nothing could run"
        keys = "Enter runs all, Ctrl-C ends" if sys.stdin.isatty() else "Ctrl-C ends"
        progress.say(f"watching for changes. {state}. {keys}.")


def _awaits_enter(seconds: float) -> bool:
    """Sleep, and tell whether Enter ended that."""
    is_read = sys.stdin.isatty() and has_terminal()  # reading would stop a job in the background
    if not select.select([sys.stdin] if is_read else [], [], [], seconds)[0]:
        return False
    if not os.read(sys.stdin.fileno(), 4096):
        raise KeyboardInterrupt  # Ctrl-D
    return True


def _named(files: set[Path]) -> str:
    first, *others = sorted(files)
    return printable(shown_path(first)) + (f" and {len(others)} more" if others else "")
