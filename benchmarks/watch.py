"""From saving a feature to its verdict, under `gherkube run --watch`."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.rows import Row
from benchmarks.settings import Settings
from benchmarks.workspace import Workspace


def watch(workspace: Workspace, settings: Settings) -> Iterator[Row]:
    feature = workspace.directory / "saved.feature"
    text = (workspace.directory / workspace.changes(1)).read_text()
    feature.write_text(text)
    command = [sys.executable, "-m", "gherkube", "run", feature.name, "-v", "--watch"]
    command.append("--report=report")
    waited, own = [], []
    with subprocess.Popen(
        command,
        cwd=workspace.directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:

        def read_until(words: str) -> None:
            if not any(words in line for line in child.stdout or ()):
                raise RuntimeError(f'`gherkube run --watch` ended before "{words}".')

        try:
            read_until("1 scenario, 0 failing")
            for number in range(settings.repeats(9)):
                time.sleep(1)
                began = time.perf_counter()
                feature.write_text(text.replace("two", f"two-{number}"))
                read_until("PASSED")
                waited.append(time.perf_counter() - began)
                read_until("1 scenario, 0 failing")
                lines = (workspace.directory / "report/results.jsonl").read_text().splitlines()
                own += [e["seconds"] for e in map(json.loads, lines) if e["type"] == "scenario"]
        finally:
            child.send_signal(signal.SIGINT)
            child.communicate()
    yield Row(
        "Save to verdict / the scenario's own time", median(waited), median(own), "s", "more", 0.5
    )
