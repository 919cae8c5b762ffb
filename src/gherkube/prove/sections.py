"""Formats the results of `prove` as sections of report.html."""

from collections.abc import Iterator

from gherkube.prove.proof import BAD_VERDICTS, Proof
from gherkube.prove.terminal import (
    LEGEND,
    MARKS,
    columns_of,
    fault_total,
    scenario_total,
    then_total,
)
from gherkube.report.entries import Section


def sections_of(proof: Proof) -> Iterator[Section]:
    """Yield sections for the scenarios, their Thens, and each system's faults and permissions."""
    numbers = {nodeid: str(number) for number, nodeid in enumerate(proof.scenarios, 1)}
    entries = list(proof.scenarios.values())
    bad = [index for index, entry in enumerate(entries) if entry.verdict in BAD_VERDICTS]
    if entries:
        yield Section(
            "Scenarios without their systems",
            scenario_total(proof) or "Not tried; the scenarios below only ran against faults.",
            not bad,
            "A scenario is rerun with its systems stopped at the first When. If it still passes, "
            "it is vacuous.",
            ["No.", "Scenario", "Requirement", "Verdict", "Why"],
            [
                [numbers[e.id], e.title, ", ".join(e.requirements), e.verdict or "", e.reason]
                for e in entries
            ],
            bad,
        )
    if proof.is_strict and proof.thens:  # the warnings themselves change no verdict
        yield Section("Vacuous Thens", f"--strict is set. {then_total(proof)}", holds=False)
    for system in dict.fromkeys(fault.system for fault in proof.faults):
        faults = [fault for fault in proof.faults if fault.system == system]
        columns = [entry.id for entry in columns_of(proof, system)]
        bad = [index for index, fault in enumerate(faults) if fault.verdict in BAD_VERDICTS]
        yield Section(
            f'Faults of system "{system}" against scenarios',
            fault_total(faults),
            not bad,
            f"Columns are the scenarios numbered above. {LEGEND}.",
            ["Fault", "Verdict", *(numbers[nodeid] for nodeid in columns), "Why"],
            [
                [f.name, f.verdict, *(MARKS.get(f.cells.get(c, ""), "") for c in columns), f.reason]
                for f in faults
            ],
            bad,
        )
    for use in proof.permissions:
        yield Section(
            f'Permissions of system "{use.system}"',
            f"{'Some' if use.unused else 'No'} grants were never used, and "
            f"{'some' if use.denied else 'no'} requests were denied.",
            explanation="From the audit log of the clean run. An unused grant means that a role "
            "is too broad, or that a scenario is missing.",
            columns=["Finding", "Permission"],
            rows=[["never used", line] for line in use.unused]
            + [["denied", text] for text in use.denied],
        )
