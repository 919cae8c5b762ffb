"""`gherkube chaos`: one pytest run with a run loop of its own."""

import argparse
from pathlib import Path

from gherkube.chaos.patterns import PATTERNS
from gherkube.chaos.plugin import Chaos
from gherkube.chaos.terminal import result_lines
from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.config.durations import parse_duration
from gherkube.errors import InputError
from gherkube.report.directory import ReportDirectory
from gherkube.report.text import printable


def chaos(args: argparse.Namespace) -> int:
    if args.report:
        ReportDirectory(Path(args.report)).clear()
    try:
        budget = parse_duration(args.budget)
    except ValueError as error:
        raise InputError(f"--budget: {error}.") from None
    plugin = Chaos(args.pattern or PATTERNS, budget, args.replay)
    # Each plan disturbs a system, so xdist's workers could share no cluster.
    status = run_pytest([*pytest_arguments(args), "--numprocesses=0"], [plugin])
    if plugin.has_begun:
        print(printable(plugin.mask("\n".join(result_lines(plugin.results)))))
    return status
