"""`gherkube prove`: one pytest run with a run loop of its own."""

import argparse
from pathlib import Path

from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.prove.plugin import Prover
from gherkube.prove.terminal import proof_lines
from gherkube.report.directory import ReportDirectory
from gherkube.report.text import printable


def prove(args: argparse.Namespace) -> int:
    if args.report:
        ReportDirectory(Path(args.report)).clear(args.baseline)
    prover = Prover(args.fault or [], is_strict=args.strict, has_faults=not args.no_faults)
    # Each rerun stops or changes a system, so xdist's workers could share no cluster.
    status = run_pytest([*pytest_arguments(args), "--numprocesses=0"], [prover])
    proof = prover.proof
    if proof.scenarios or proof.faults or proof.problems:
        print(printable("\n".join(proof_lines(proof))))
    return status
