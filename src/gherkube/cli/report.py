"""`gherkube report`: the reports of one run, from its record or those of its shards."""

import argparse
from pathlib import Path

from gherkube.errors import ExitStatus
from gherkube.report.baseline import read_baseline
from gherkube.report.directory import CLUSTER_LOGS, PAGE_NAME, ReportDirectory
from gherkube.report.merge import merge
from gherkube.report.record import load
from gherkube.report.terminal import comparison_lines, summary_lines, verdict_lines
from gherkube.report.verdict import verdict_of
from gherkube.report.warnings import strict_problem, warning_lines


def report(args: argparse.Namespace) -> int:
    out = ReportDirectory(Path(args.out))
    sources = list({Path(name).resolve(): Path(name) for name in args.directories}.values())
    others = [source for source in sources if source.resolve() != out.path.resolve()]
    if others == sources:  # first, so that a refusal leaves no earlier verdict standing
        out.clear(args.baseline)
    record = merge({source: load(source) for source in sources})
    if args.baseline:
        record.add(read_baseline(Path(args.baseline), record.info))
    out.publish(record)
    for number, source in enumerate(sources, start=1):
        if source in others:
            out.add_logs(source / CLUSTER_LOGS, part=f"{number}-{source.resolve().name}")
    verdict = verdict_of(record)
    lines = [*warning_lines(verdict.warnings), *comparison_lines(record), *summary_lines(record)]
    print(*lines, *verdict_lines(record, out.path / PAGE_NAME), sep="\n")
    if args.fail_on_warning and (problem := strict_problem(verdict.warnings)):
        print(problem)
        return ExitStatus.FAILED
    return ExitStatus.PASSED if verdict.has_passed else ExitStatus.FAILED
