"""What `gherkube chaos` has tried and found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

from gherkube.chaos.oracles import Difference
from gherkube.chaos.plans import Plan
from gherkube.errors import ExitStatus, GherkubeError
from gherkube.report.entries import ObjectChange, ScenarioResult

Verdict = Literal["survived", "finding", "not confirmed", "inconclusive", "not tried"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass
class TriedPlan:
    """One plan, and what came of it."""

    id: str
    plan: Plan
    scenario: str
    """Its file, line and name."""
    verdict: Verdict = "not tried"
    reason: str = ""
    seconds: float = 0
    """Of its first run, with the clean-up."""


@dataclass
class Finding:
    """Damage that a fault did twice, and that a clean run between the two did not."""

    tried: TriedPlan
    fault: str
    symptoms: set[str]
    """By these two, a later plan's damage is taken to have the same cause."""
    differences: list[Difference]
    result: ScenarioResult
    """That of the replay."""
    timeline: list[ObjectChange]
    notes: list[str]
    replay: str
    regression_test: str
    also: list[TriedPlan] = field(default_factory=list)


@dataclass
class Results:
    plans: list[TriedPlan] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    pruned: int = 0
    """Plans whose trigger some clean run lacks, or whose scenario is flaky."""
    over_budget: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    error_status: int = 0
    """That of an error that ended the run early."""

    def end_by(self, error: GherkubeError) -> None:
        self.problems.append(str(error))
        self.error_status = error.exit_status

    def explaining(self, symptoms: set[str], fault: str, first: Difference) -> Finding | None:
        """Return the finding that explains a fault's damage, unless some of that is new."""
        findings = self.findings
        if symptoms <= set[str]().union(*(each.symptoms for each in findings)):
            return max(findings, key=lambda each: len(each.symptoms & symptoms))
        # Another scenario's checks word the same damage differently.
        same = (each for each in findings if each.fault == fault)
        return next(same, None) if first.oracle == "check" else None

    def add(self, other: Results) -> None:
        """Add another cluster's results, whose findings may have a cause that is known here."""
        new = []
        for finding in other.findings:
            if known := self.explaining(finding.symptoms, finding.fault, finding.differences[0]):
                finding.tried.reason = f"Like {known.tried.id}."
                known.also += [finding.tried, *finding.also]
            else:
                new.append(finding)
        self.findings += new
        self.plans += other.plans
        self.pruned += other.pruned
        self.over_budget += other.over_budget
        self.notes += other.notes
        self.problems = list(dict.fromkeys(self.problems + other.problems))
        self.error_status = self.error_status or other.error_status

    @property
    def fired(self) -> list[TriedPlan]:
        return [tried for tried in self.plans if tried.verdict != "not tried"]

    def counts(self, pattern: str | None = None) -> Counter[Verdict]:
        return Counter(t.verdict for t in self.plans if pattern in (None, t.plan.pattern))

    @property
    def exit_status(self) -> int:
        if self.findings or self.problems:
            return ExitStatus.FAILED
        has_verdict = self.counts()["survived"] or self.counts()["not confirmed"]
        return ExitStatus.PASSED if has_verdict else ExitStatus.NOTHING_SELECTED
