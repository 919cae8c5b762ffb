"""The terminal during a run: progress on lines of its own, and the pause after a failure."""

import contextlib
import json
import os
import shlex
import shutil
import sys
import threading
from typing import Any

import pytest

from gherkube import progress
from gherkube.clusters import paused
from gherkube.clusters.programs import program
from gherkube.errors import GherkubeError
from gherkube.files import RunFiles
from gherkube.report.text import printable
from gherkube.scenario.state import ScenarioState

_LONGEST_LINE = 300  # so that a line, even in JSON, reaches the pipe in one piece


def show_progress(config: pytest.Config, files: RunFiles) -> None:
    """Print all progress from the main process, which alone knows whether a line is unfinished."""
    lock = threading.Lock()

    def show(text: str) -> None:
        with lock:
            _end_line(config)
            progress.write(printable(text))

    progress.route(show)
    config.add_cleanup(lambda: progress.route(progress.write))
    if not config.getoption("tx", None):
        return
    os.mkfifo(files.progress_pipe)
    pipe = os.open(files.progress_pipe, os.O_RDWR)  # as a writer too, so that it never reads an end

    def relay() -> None:
        with os.fdopen(pipe, "rb") as lines:
            while (line := lines.readline()) != b"\n":
                show(json.loads(line))

    def stop() -> None:
        os.write(pipe, b"\n")
        relaying.join()

    relaying = threading.Thread(target=relay, daemon=True)
    relaying.start()
    config.add_cleanup(stop)


def send_progress(files: RunFiles) -> None:
    """Send a worker's progress to the main process."""

    def send(text: str) -> None:
        try:
            pipe = os.open(files.progress_pipe, os.O_WRONLY | os.O_NONBLOCK)
            with os.fdopen(pipe, "wb", buffering=0) as out:
                out.write(json.dumps(text[:_LONGEST_LINE]).encode() + b"\n")
        except OSError:
            progress.write(printable(text))

    progress.route(send)


def pause(item: pytest.Item, state: ScenarioState, failure: str) -> None:
    """Pause a failed scenario until Enter is pressed, or the input ends."""
    logs = (shlex.join(["gherkube", "logs", name]) for name in state.systems.names)
    commands = "\n  ".join([*logs, *map(_look_around, state.on_each_cluster)])
    clusters = {name: each.run.cluster for name, each in state.by_cluster.items()}
    capture: Any = item.config.pluginmanager.get_plugin("capturemanager")
    _end_line(item.config)
    if capture:
        capture.suspend_global_capture(in_=True)
    try:
        with paused.announced(state.run.config.directory, clusters):
            print(f"\n{failure}\n\nPaused before clean-up. Look around with:\n  {commands}")
            print("Press Enter to go on, or Ctrl-C to end the run.", flush=True)
            sys.stdin.readline()
    except KeyboardInterrupt:  # the scenario is still cleaned up and reported
        item.session.shouldstop = "ended at a pause"
    finally:
        if capture:
            capture.resume_global_capture()


def _look_around(state: ScenarioState) -> str:
    """Word a command that lists the scenario's objects on one cluster."""
    cluster, kubectl = state.run.cluster, "kubectl"
    if not shutil.which(kubectl):
        with contextlib.suppress(GherkubeError):
            kubectl = str(program(kubectl, cluster.settings))
    own_kinds = [q.kind.resource for q in state.lookup.watched if q.kind.namespaced]
    command = [kubectl, f"--kubeconfig={cluster.kubeconfig}", f"--namespace={state.namespace.name}"]
    command += ["get", ",".join(dict.fromkeys([*own_kinds, "pods", "events"]))]
    return shlex.join(command) + (f"  #{state.run.where}" if state.run.where else "")


def _end_line(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not (writer := config.get_terminal_writer()).width_of_current_line:
        return
    capture: Any = config.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
        writer.line()
        writer.flush()
