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
from gherkube.report.record import ScenarioResult, Scope, parsed, result_from
from gherkube.scenario.run import Run

_PLAN = "plan.jsonl"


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
        with draft.open("w") as out:  # a line a scenario, so that no copy of them all is made
            print(json.dumps(dataclasses.asdict(dataclasses.replace(plan, scenarios=[]))), file=out)
            for result in plan.scenarios:
                print(json.dumps(dataclasses.asdict(result)), file=out)
        draft.replace(Path(self.folder, _PLAN))

    def load_plan(self) -> Plan | None:
        file = Path(self.folder, _PLAN)
        if not file.exists():
            return None
        with file.open() as lines:
            plan = parsed(Plan, json.loads(next(lines)))
            plan.scenarios = [result_from(json.loads(line)) for line in lines]
        return plan
