"""What the main process tells its workers, and what they report of their collection."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gherkube.clusters.lifecycle import open_cluster
from gherkube.config.model import Provider
from gherkube.errors import GherkubeWarning
from gherkube.files import RunFiles, write_atomically
from gherkube.masking.masker import Masker
from gherkube.plugin.options import Options
from gherkube.report.entries import ScenarioResult, Scope
from gherkube.report.record import from_dict, result_from
from gherkube.run.run import Run


@dataclass
class CollectedScenarios:
    """What collection found."""

    scenarios: list[ScenarioResult] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Any of these stops the run before a cluster starts."""
    exit_status: int = 0
    scope: Scope = field(default_factory=Scope)
    warnings: list[GherkubeWarning] = field(default_factory=list)
    """Those about the whole suite."""


@dataclass(frozen=True)
class WorkerInput:
    """The run's id, directories and provider. Plain values only, since xdist sends them."""

    id: str
    directory: str
    cluster_directory: str
    provider: Provider
    owner: int | None
    clusters: dict[str, tuple[str, Provider, int | None]] = field(default_factory=dict)
    """The directory, provider and owner of each of the config's `clusters`."""

    @property
    def files(self) -> RunFiles:
        return RunFiles(Path(self.directory))

    def make_run(self, options: Options) -> Run:
        """Make a handle on the run, without starting its cluster."""
        settings = options.config.cluster.model_copy(update={"provider": self.provider})
        cluster = open_cluster(settings, Path(self.cluster_directory))
        masker = Masker(reveal=options.show_secrets)
        run = Run(self.id, options.config, cluster, self.files, self.owner, masker)
        for name, (directory, provider, owner) in self.clusters.items():
            settings = options.config.clusters[name].model_copy(update={"provider": provider})
            run.add_cluster(name, open_cluster(settings, Path(directory)), owner)
        return run

    def save_collected(self, collected: CollectedScenarios) -> None:
        # A line a scenario, so that no copy of them all is made.
        parts: list[Any] = [dataclasses.replace(collected, scenarios=[]), *collected.scenarios]
        lines = (json.dumps(dataclasses.asdict(part)) + "\n" for part in parts)
        write_atomically(self.files.collected, lines)

    def load_collected(self) -> CollectedScenarios | None:
        file = self.files.collected
        if not file.exists():
            return None
        with file.open() as lines:
            collected = from_dict(CollectedScenarios, json.loads(next(lines)))
            collected.scenarios = [result_from(json.loads(line)) for line in lines]
        return collected
