"""A temporary suite on the tests' demo operator, and timed runs of the real command in it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.baselines import Bare

ROOT = Path(__file__).parent.parent
SUITE_SIZE = 50
_CHAOS_SAMPLE = ("--shard=1/50", "--budget=3m", "--parallel-clusters=1")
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
    output: str
    scenarios: Sequence[dict[str, Any]] = ()

    @property
    def step_seconds(self) -> list[float]:
        """Per scenario, without the step that installs the system."""
        return [sum(step["seconds"] for step in s["steps"][1:]) for s in self.scenarios]


class Workspace:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.kubeconfig = directory / "kubeconfig"
        shutil.copytree(ROOT / "tests/demo", directory, dirs_exist_ok=True)
        shutil.copytree(ROOT / "operators/runtime", directory / "operators/runtime")
        (directory / "one.feature").write_text(_WITHOUT_OPERATOR)

    def changes(self, count: int) -> str:
        """Writes a feature of that many change-and-check scenarios, and returns its name."""
        head = 'Feature: Changes\n  Background:\n    Given system "demo" is installed\n'
        scenarios = (_SCENARIO.format(number=number) for number in range(count))
        (self.directory / f"changes-{count}.feature").write_text(head + "".join(scenarios))
        return f"changes-{count}.feature"

    def command(self, *arguments: str, cwd: Path | None = None, status: int = 0) -> Timed:
        return self.program([sys.executable, "-m", "gherkube", *arguments], cwd, status=status)

    def program(
        self,
        command: Sequence[str | Path],
        cwd: Path | None = None,
        env: dict[str, str] | None = None,
        status: int = 0,
    ) -> Timed:
        """Run a program that must end with that status. Its only cluster is the kept one."""
        env = {**os.environ, "KUBECONFIG": str(self.kubeconfig), **(env or {})}
        env.pop("MAKEFLAGS", None)  # it has the ARGS of `make bench`
        env.pop("ARGS", None)
        began, peak = time.perf_counter(), 0.0
        with tempfile.TemporaryFile("w+") as output:
            child = subprocess.Popen(
                command, cwd=cwd or self.directory, env=env, stdout=output, stderr=output
            )
            while child.poll() is None:
                peak = max(peak, _peak_megabytes(child.pid))
                time.sleep(0.01)
            seconds = time.perf_counter() - began
            output.seek(0)
            ran = Timed(seconds, peak, output.read())
        if child.returncode != status:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{ran.output}")
        return ran

    def recorded_run(self, feature: str) -> Timed:
        timed = self.command("run", feature, "--report=report")
        lines = (self.directory / "report/results.jsonl").read_text().splitlines()
        passed = [entry for entry in map(json.loads, lines) if entry.get("status") == "passed"]
        return replace(timed, scenarios=passed)

    def chaos_on_reference_operators(self) -> tuple[list[float], list[float]]:
        """Returns the seconds of each plan whose fault fired, and of each first clean run."""
        report = self.directory / "chaos"
        self.command("chaos", *_CHAOS_SAMPLE, f"--report={report}", cwd=ROOT)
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

    @contextlib.contextmanager
    def leaving_no_namespaces(self) -> Iterator[None]:
        """After the block, remove the namespaces that it has made, and wait until they are gone."""

        def names() -> set[str]:
            listing = Bare(self.kubeconfig).send("GET", "/api/v1/namespaces") or {}
            return {item["metadata"]["name"] for item in listing["items"]}

        before = names()
        yield
        for name in names() - before:
            with contextlib.suppress(RuntimeError):  # it has gone meanwhile
                Bare(self.kubeconfig).send("DELETE", f"/api/v1/namespaces/{name}")
        while names() - before:
            time.sleep(0.5)


def _peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
