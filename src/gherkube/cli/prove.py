"""`gherkube prove`: one pytest run with a run loop of its own."""

from __future__ import annotations

import argparse

from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.prove.session import Prover
from gherkube.prove.terminal import proof_lines


def prove(given: argparse.Namespace) -> int:
    prover = Prover(given.fault or [])
    # Each rerun stops or changes a system, so there is nothing for workers to share.
    status = run_pytest([*pytest_arguments(given), "--numprocesses=0"], [prover])
    proof = prover.proof
    if proof.scenarios or proof.faults or proof.problems:
        print(*proof_lines(proof), sep="\n")
    return status
