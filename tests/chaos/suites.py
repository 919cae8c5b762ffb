"""Runs `gherkube chaos` on a suite, and reads what it found."""

import re
import shutil
import tempfile
import textwrap
from pathlib import Path

import yaml
from kit import Ran, Suite

from gherkube.report.record import load

HERE = Path(__file__).parent


class ChaosSuite(Suite):
    def chaos(self, *arguments):
        report = Path(tempfile.mkdtemp(prefix="report-", dir=self.directory.parent))
        ran = self.command("chaos", *arguments, f"--report={report}")
        return ChaosResult(ran.status, ran.output, report)

    def with_bug(self, bug, **settings):
        """The argument for a copy of the config in which the operator has a seeded bug."""
        config = yaml.safe_load((self.directory / "gherkube.yaml").read_text())
        (system,) = config["systems"].values()
        (image,) = system["images"].values()
        image["env"] = {"BUG": bug}
        system |= settings
        return f"--config={self.write(f'{bug}.yaml', yaml.safe_dump(config))}"

    def paste(self, ran):
        """Write the regression test of a run's first finding into a feature file."""
        found = re.search(r"no Background:\n((?:    .*\n)+)", ran.output)
        return self.write("features/pasted/it.feature", "Feature: F\n" + _beside(found[1]))


def _beside(scenario):
    return textwrap.dedent(scenario).replace('file "', 'file "../')


class ChaosResult(Ran):
    @property
    def plans(self):
        (section,) = load(self.report).sections.values()
        return [dict(zip(section.columns, row, strict=True)) for row in section.rows]

    @property
    def findings(self):
        results = load(self.report).scenarios.values()
        return [each for each in results if each.failure and each.failure.kind == "ChaosFinding"]


def make_suite(directory):
    suite = ChaosSuite(directory / "suite").with_demo()
    shutil.copytree(HERE / "suite", suite.directory, dirs_exist_ok=True)
    return suite
