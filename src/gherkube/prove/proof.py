"""The results of `prove`. All text in them is masked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from gherkube.errors import ExitStatus, GherkubeError, GherkubeWarning
from gherkube.prove.permissions import PermissionUse

ScenarioVerdict = Literal["can fail", "static", "vacuous", "inconclusive", "not tried"]
FaultVerdict = Literal["caught", "survived", "inconclusive", "not tried"]
Cell = Literal["caught", "passed", "inconclusive"]

BAD_VERDICTS = ("vacuous", "survived", "inconclusive")


@dataclass
class ScenarioProof:
    """The verdict on one scenario."""

    id: str
    """pytest's node id."""
    location: str
    name: str
    requirements: list[str]
    verdict: ScenarioVerdict | None = None
    """None if the scenario only ran against faults."""
    reason: str = ""

    @property
    def title(self) -> str:
        return f"{self.location}: {self.name}"


@dataclass
class FaultProof:
    """The verdict on one fault."""

    system: str
    name: str
    verdict: FaultVerdict = "not tried"
    reason: str = "The run ended first."
    cells: dict[str, Cell] = field(default_factory=dict)
    """The outcome of each scenario that ran against it, by node id."""
    caught_at: tuple[str, int] | None = None
    """The node id of the scenario that caught it, and the index of the check that failed."""
    is_requested: bool = False
    """Whether the user asked for it with --fault."""

    @property
    def title(self) -> str:
        return f"{self.system}/{self.name}"


@dataclass
class Proof:
    """All results of one run of `prove`."""

    is_strict: bool = False
    """Whether a vacuous Then fails the run."""
    scenarios: dict[str, ScenarioProof] = field(default_factory=dict)
    faults: list[FaultProof] = field(default_factory=list)
    thens: list[GherkubeWarning] = field(default_factory=list)
    """The vacuous Thens that no comment acknowledges."""
    permissions: list[PermissionUse] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The errors that ended the run early."""
    problem_status: int = 0
    vacuous_steps: dict[str, dict[int, str]] = field(default_factory=dict)
    """By the node id of each scenario that can fail, why some of its steps cannot."""

    def end_by(self, error: GherkubeError, mask: Callable[[str], str]) -> None:
        self.problems.append(mask(str(error)))
        self.problem_status = error.exit_status

    def add(self, other: Proof) -> None:
        """Add another cluster's results. That one may have run a scenario only for its faults."""
        for id_, entry in other.scenarios.items():
            known = self.scenarios.get(id_)
            if known is None or (entry.verdict and known.verdict not in BAD_VERDICTS):
                self.scenarios[id_] = entry
        for use in other.permissions:
            if same := next((each for each in self.permissions if each.system == use.system), None):
                same.add(use)
            else:
                self.permissions.append(use)
        self.faults += other.faults
        self.vacuous_steps |= other.vacuous_steps
        self.notes = list(dict.fromkeys(self.notes + other.notes))
        self.problems = list(dict.fromkeys(self.problems + other.problems))
        self.problem_status = self.problem_status or other.problem_status

    def findings(self, *verdicts: str) -> list[tuple[str, str, str]]:
        """The verdict, title and reason of each scenario and fault with one of these verdicts."""
        entries: list[ScenarioProof | FaultProof] = [*self.scenarios.values(), *self.faults]
        return [(v, e.title, e.reason) for v in verdicts for e in entries if e.verdict == v]

    @property
    def exit_status(self) -> int:
        if self.problems:
            return self.problem_status
        if self.findings(*BAD_VERDICTS) or (self.is_strict and self.thens):
            return ExitStatus.FAILED
        is_incomplete = any(f.is_requested and f.verdict == "not tried" for f in self.faults)
        if is_incomplete or not self.findings("can fail", "static", "caught"):
            return ExitStatus.NOTHING_SELECTED
        return ExitStatus.PASSED
