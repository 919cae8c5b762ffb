"""Formats the results of `prove` as sections of report.html."""

from collections.abc import Iterator, Sequence

from gherkube.prove.permissions import PermissionUse
from gherkube.prove.proof import BAD_VERDICTS, FaultProof, Proof, ScenarioProof
from gherkube.prove.terminal import fault_total, scenario_total, then_total
from gherkube.report.entries import Section

_CELLS = {
    "caught": "Caught by",
    "passed": "Not noticed by",
    "inconclusive": "Inconclusive in",
}


def sections_of(proof: Proof) -> Iterator[Section]:
    """Yield sections for each system's faults, the scenarios, their Thens, and permissions."""
    for system in dict.fromkeys(fault.system for fault in proof.faults):
        faults = [fault for fault in proof.faults if fault.system == system]
        yield Section(
            f'Faults of system "{system}"',
            fault_total(faults),
            not _rows_with(faults, *BAD_VERDICTS),
            "A fault is a bug that is put into the system on purpose. It is caught if a scenario "
            "fails with it and passes without it. If it survives, the suite would miss that bug.",
            ["Fault", "Verdict", *_CELLS.values(), "Why"],
            [[f.name, f.verdict, *_scenarios_by_cell(proof, f), f.reason] for f in faults],
            _rows_with(faults, *BAD_VERDICTS),
            _rows_with(faults, "not tried"),
        )
    if entries := list(proof.scenarios.values()):
        yield Section(
            "Scenarios without their systems",
            scenario_total(proof) or "Not tried: the scenarios only ran against faults.",
            not _rows_with(entries, *BAD_VERDICTS),
            "Each scenario is run again with the software under test stopped. It should then "
            'fail ("can fail"). One that still passes shows nothing ("vacuous"), unless it is '
            'marked as needing no running system ("static").',
            ["Scenario", "Verdict", "Requirement", "Where", "Why"],
            [
                [e.name, e.verdict or "", ", ".join(e.requirements), e.location, e.reason]
                for e in entries
            ],
            _rows_with(entries, *BAD_VERDICTS),
            _rows_with(entries, "not tried", None),
        )
    if proof.is_strict and proof.thens:  # the warnings themselves change no verdict
        about = "These checks hold whatever the system does."
        yield Section("Vacuous Thens", f"--strict is set. {then_total(proof)}", False, about)
    yield from map(_permissions, proof.permissions)


def _rows_with(entries: Sequence[FaultProof | ScenarioProof], *verdicts: str | None) -> list[int]:
    return [index for index, entry in enumerate(entries) if entry.verdict in verdicts]


def _scenarios_by_cell(proof: Proof, fault: FaultProof) -> list[str]:
    def name(entry: ScenarioProof) -> str:
        return f"{entry.name} ({', '.join(entry.requirements) or entry.location})"

    return [
        "; ".join(name(proof.scenarios[id_]) for id_, its in fault.cells.items() if its == cell)
        for cell in _CELLS
    ]


def _permissions(use: PermissionUse) -> Section:
    unused = "It used every permission that it was given."
    if use.unused:
        unused = "It has permissions that it never used."
    denied = "Some of its requests were denied." if use.denied else "It was denied nothing."
    rows = [[line, "never used"] for line in use.unused] + [[text, "denied"] for text in use.denied]
    return Section(
        f'Permissions of system "{use.system}"',
        f"{unused} {denied}",
        explanation="From the cluster's log of requests, while no fault was in. A permission that "
        "is never used means that the system may do more than it needs, or that a scenario is "
        "missing. This changes no verdict.",
        columns=["Permission", "Finding"],
        rows=rows,
        doubtful_rows=list(range(len(rows))),
    )
