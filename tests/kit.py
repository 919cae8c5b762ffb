"""Runs the real command on suites in temporary directories."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

TESTS = Path(__file__).parent


@dataclass
class Ran:
    status: int
    output: str
    report: Path | None = None

    @property
    def scenarios(self):
        """The last entry of each scenario in the result record, by name."""
        entries = map(json.loads, (self.report / "results.jsonl").read_text().splitlines())
        return {entry["name"]: entry for entry in entries if entry["type"] == "scenario"}


class Suite:
    python = sys.executable

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir(parents=True, exist_ok=True)

    def with_demo(self):
        """Adds the system "demo", and a gherkube.yaml for it."""
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(TESTS / "demo", self.directory, dirs_exist_ok=True, ignore=ignore)
        runtime = Path("operators", "runtime")
        shutil.copytree(TESTS.parent / runtime, self.directory / runtime, ignore=ignore)
        (self.directory / "operators" / "__init__.py").touch()
        return self

    def with_demo_release(self):
        """As `with_demo`, and adds the release and the cluster that the docs' examples name."""
        config = yaml.safe_load((self.with_demo().directory / "gherkube.yaml").read_text())
        config["clusters"] = {"edge": {}}
        config["systems"]["demo"]["releases"] = {
            "1.2": {"install": [{"manifests": "manifests.yaml"}]}
        }
        self.write("gherkube.yaml", json.dumps(config))
        return self

    def write(self, name, text):
        file = self.directory / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file

    def spawn(self, *arguments, env=None, **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        return subprocess.Popen(
            [self.python, "-m", "gherkube", *map(str, arguments)],
            cwd=self.directory,
            env={**inherited, "COLUMNS": "200", **(env or {})},
            stdin=settings.pop("stdin", subprocess.DEVNULL),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **settings,
        )

    def command(self, *arguments, env=None):
        with self.spawn(*arguments, env=env) as child:
            try:
                output = child.communicate()[0]
            finally:
                child.kill()
        return Ran(child.returncode, output)

    def run(self, *arguments, env=None):
        """`gherkube run`, with a report."""
        report = Path(tempfile.mkdtemp(prefix="report-", dir=self.directory.parent))
        ran = self.command("run", *arguments, f"--report={report}", env=env)
        return Ran(ran.status, ran.output, report)

    def run_text(self, feature, *arguments, env=None):
        """Runs one feature, given as text, from a directory of its own."""
        directory = Path(tempfile.mkdtemp(prefix="features-", dir=self.directory))
        return self.run(self.write(directory / "test.feature", feature), *arguments, env=env)
