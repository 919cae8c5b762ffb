"""What the processes of one run agree on, and the files through which they talk."""

from __future__ import annotations

import dataclasses
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from gherkube.checks.masking import Masker
from gherkube.clusters.lifecycle import open_cluster
from gherkube.config.model import Provider
from gherkube.plugin.options import Options
from gherkube.report.record import ScenarioResult, Scope, parsed
from gherkube.scenario.run import Run


@dataclass
class Plan:
    """What collection found."""

    scenarios: list[ScenarioResult] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Any of these stops the run before a cluster starts."""
    exit_status: int = 0
    scope: Scope = field(default_factory=Scope)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Stage:
    """Plain values only, since xdist sends them to its workers."""

    id: str
    folder: str
    cluster_folder: str
    provider: Provider
    owner: int | None

    def run(self, options: Options) -> Run:
        settings = options.config.cluster.model_copy(update={"provider": self.provider})
        cluster = open_cluster(settings, Path(self.cluster_folder))
        masker = Masker(reveal=options.show_secrets)
        return Run(self.id, options.config, cluster, Path(self.folder), self.owner, masker)

    def save_plan(self, plan: Plan) -> None:
        draft = Path(self.folder, f"plan.{os.getpid()}")
        draft.write_text(json.dumps(dataclasses.asdict(plan)))
        draft.replace(Path(self.folder, "plan.json"))

    def load_plan(self) -> Plan | None:
        file = Path(self.folder, "plan.json")
        if not file.exists():
            return None
        return parsed(Plan, json.loads(file.read_text()))
