"""A temporary suite on the tests' demo operator, and timed runs of the real command in it."""

from __future__ import annotations

import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parent.parent
_SCENARIO = '''
  Scenario: Change {number}
    When resources are applied:
      """
      {{apiVersion: demo.example.com/v1, kind: Widget, metadata: {{name: w}}, spec: {{text: one}}}}
      """
    Then Widget "w" has condition "Ready" = "True"
    When Widget "w" is patched with:
      """
      spec: {{text: two}}
      """
    Then ConfigMap "w" key "text" is "two"
'''
_WITHOUT_OPERATOR = '''Feature: No operator
  Scenario: One
    When resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {text: one}}
      """
    Then ConfigMap "c" key "text" is "one"
'''


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_megabytes: float
    scenarios: list[dict[str, Any]]

    @property
    def step_seconds(self) -> list[float]:
        """Per scenario, without the step that installs the system."""
        return [sum(step["seconds"] for step in s["steps"][1:]) for s in self.scenarios]


class Workspace:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.kubeconfig = directory / "kubeconfig"
        shutil.copytree(_ROOT / "tests/demo", directory, dirs_exist_ok=True)
        shutil.copytree(_ROOT / "operators/runtime", directory / "operators/runtime")
        (directory / "one.feature").write_text(_WITHOUT_OPERATOR)

    def changes(self, count: int) -> str:
        """Writes a feature of that many change-and-check scenarios, and returns its name."""
        head = 'Feature: Changes\n  Background:\n    Given system "demo" is installed\n'
        scenarios = (_SCENARIO.format(number=number) for number in range(count))
        (self.directory / f"changes-{count}.feature").write_text(head + "".join(scenarios))
        return f"changes-{count}.feature"

    def command(self, *arguments: str, cwd: Path | None = None) -> Timed:
        began, peak = time.perf_counter(), 0.0
        with tempfile.TemporaryFile("w+") as output:
            command = [sys.executable, "-m", "gherkube", *arguments]
            child = subprocess.Popen(
                command, cwd=cwd or self.directory, stdout=output, stderr=output
            )
            while child.poll() is None:
                peak = max(peak, _peak_megabytes(child.pid))
                time.sleep(0.01)
            seconds = time.perf_counter() - began
            if child.returncode:
                output.seek(0)
                raise RuntimeError(f"gherkube {' '.join(arguments)} failed:\n{output.read()}")
        return Timed(seconds, peak, [])

    def recorded_run(self, feature: str) -> Timed:
        timed = self.command("run", feature, "--report=report")
        lines = (self.directory / "report/results.jsonl").read_text().splitlines()
        passed = [entry for entry in map(json.loads, lines) if entry.get("status") == "passed"]
        return Timed(timed.seconds, timed.peak_megabytes, passed)

    def chaos_on_reference_operators(self) -> tuple[list[float], list[float]]:
        """Returns the seconds of each plan whose fault fired, and of each first clean run."""
        report = self.directory / "chaos"
        self.command("chaos", "--shard=1/50", "--budget=3m", f"--report={report}", cwd=_ROOT)
        entries = list(map(json.loads, (report / "results.jsonl").read_text().splitlines()))
        (section,) = (entry for entry in entries if entry["type"] == "section")
        plans = (dict(zip(section["columns"], row, strict=True)) for row in section["rows"])
        fired = [float(p["Seconds"]) for p in plans if not p["Verdict"].startswith("not tried")]
        return fired, [entry["seconds"] for entry in entries if entry.get("status") == "passed"]

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        self.command("up", f"--kubeconfig={self.kubeconfig}")
        try:
            yield
        finally:
            self.command("down")


def _peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
