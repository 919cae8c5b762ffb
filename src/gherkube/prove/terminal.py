"""Formats the results of `prove` for the terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from gherkube.prove import proof as proofs
from gherkube.prove.proof import BAD_VERDICTS, FaultProof, Proof, ScenarioProof
from gherkube.report.text import counted

MARKS = {"caught": "X", "passed": "o", "inconclusive": "?"}
LEGEND = "X caught it, o passed in spite of it, ? inconclusive"
_MAX_COLUMNS = 60


def proof_lines(proof: Proof) -> Iterator[str]:
    """Yield the fault matrices, the permissions, the findings and the totals."""
    for system in dict.fromkeys(fault.system for fault in proof.faults if fault.cells):
        yield from ["", *_matrix(proof, system)]
    for use in proof.permissions:
        yield ""
        nothing = "" if use.unused else " nothing"
        yield f'System "{use.system}" was granted and, in these scenarios, never used:{nothing}'
        yield from (f"  {line}" for line in use.unused)
        yield from use.denied or [f'System "{use.system}" was denied nothing.']
    yield from ["", *proof.notes]
    for verdict, title, reason in proof.findings("not tried"):
        yield f"{verdict}: {title}: {reason}"
    for verdict, title, reason in proof.findings(*BAD_VERDICTS):
        yield f"{verdict}: {title}\n{textwrap.indent(reason, '    ')}"
    yield from proof.problems
    yield from filter(None, [scenario_total(proof), then_total(proof), fault_total(proof.faults)])


def scenario_total(proof: Proof) -> str:
    """Count the scenarios by verdict, in one line. Empty if none has a verdict."""
    verdicts = [entry.verdict for entry in proof.scenarios.values() if entry.verdict]
    return _total("scenario", verdicts, get_args(proofs.ScenarioVerdict)) if verdicts else ""


def then_total(proof: Proof) -> str:
    """Count and locate the vacuous Thens, in one line. Empty if there are none."""
    places = ", ".join(warning.where for warning in proof.thens)
    return places and f"{counted(len(proof.thens), 'vacuous Then')}: {places}"


def fault_total(faults: Sequence[FaultProof]) -> str:
    """Count the faults by verdict, in one line. Empty if there are none."""
    verdicts = [fault.verdict for fault in faults]
    return _total("fault", verdicts, get_args(proofs.FaultVerdict)) if verdicts else ""


def columns_of(proof: Proof, system: str) -> list[ScenarioProof]:
    """Return the scenarios that ran against any of a system's faults."""
    ran = {nodeid for fault in proof.faults if fault.system == system for nodeid in fault.cells}
    return [entry for nodeid, entry in proof.scenarios.items() if nodeid in ran]


def _matrix(proof: Proof, system: str) -> Iterator[str]:
    """Yield a table of faults against scenarios. Column numbers are written downwards."""
    faults = [fault for fault in proof.faults if fault.system == system and fault.cells]
    columns = list(enumerate(columns_of(proof, system), 1))
    width, digits = max(len(fault.name) for fault in faults), len(str(len(columns)))
    yield f'Faults of system "{system}" against scenarios'
    for start in range(0, len(columns), _MAX_COLUMNS):
        block = columns[start : start + _MAX_COLUMNS]
        for digit in range(digits):
            yield f"  {'':{width}}  " + " ".join(f"{n:{digits}}"[digit] for n, _ in block)
        for fault in faults:
            marks = (MARKS.get(fault.cells.get(entry.id, ""), ".") for _, entry in block)
            yield f"  {fault.name:{width}}  {' '.join(marks)}  {fault.verdict}"
    yield f"  {LEGEND}, . not run against it"
    for number, entry in columns:
        ids = "".join(f" @id:{name}" for name in entry.requirements)
        yield f"  {number:{digits}}  {entry.title}{ids}"


def _total(noun: str, verdicts: Iterable[str], order: Iterable[str]) -> str:
    counts = Counter(verdicts)
    listed = ", ".join(f"{counts[verdict]} {verdict}" for verdict in order if counts[verdict])
    return f"{counted(counts.total(), noun)}: {listed}"
