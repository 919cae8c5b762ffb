"""A suite to run `gherkube prove` on."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml
from kit import Ran, Suite

from gherkube.report.record import load
from gherkube.report.warnings import unacknowledged, warnings_of

HERE = Path(__file__).parent


class ProveSuite(Suite):
    def prove(self, *arguments):
        report = Path(tempfile.mkdtemp(prefix="report-", dir=self.directory.parent))
        ran = self.command("prove", *arguments, f"--report={report}")
        return ProveResult(ran.status, ran.output, report)

    def with_faults(self, name, faults, env=None):
        """The argument for a copy of the config that has only these faults."""
        config = yaml.safe_load((self.directory / "gherkube.yaml").read_text())
        config["systems"]["demo"]["images"]["example.com/demo"]["env"] = env or {}
        config["systems"]["demo"]["faults"] = faults
        return f"--config={self.write(f'{name}.yaml', yaml.safe_dump(config, sort_keys=False))}"


class ProveResult(Ran):
    @property
    def thens(self):
        """The warnings of vacuous Thens that are not acknowledged, by line."""
        warnings = unacknowledged(warnings_of(load(self.report)))
        return {warning.line: warning for warning in warnings if warning.code == "vacuous-then"}

    def rows(self, title):
        entries = map(json.loads, (self.report / "results.jsonl").read_text().splitlines())
        sections = [e for e in entries if e["type"] == "section" and e["title"].startswith(title)]
        return [dict(zip(s["columns"], row, strict=True)) for s in sections for row in s["rows"]]

    @property
    def faults(self):
        return {row["Fault"]: row for row in self.rows("Faults")}

    @property
    def verdicts(self):
        return {row["Scenario"]: row for row in self.rows("Scenarios")}


def make_suite(directory):
    suite = ProveSuite(directory / "suite").with_demo()
    shutil.copytree(HERE / "suite", suite.directory, dirs_exist_ok=True)
    (suite.directory / "steps.py").rename(suite.directory / "conftest.py")
    return suite


@pytest.fixture
def suite(tmp_path):
    return make_suite(tmp_path)


@pytest.fixture(scope="session")
def kept(tmp_path_factory):
    """A suite with a cluster that outlives each run."""
    suite = make_suite(tmp_path_factory.mktemp("prove"))
    up = suite.command("up", "--kubeconfig=kubeconfig")
    assert up.status == 0, up.output
    yield suite
    suite.command("down")
