"""`gherkube lint`: checks features and config without a cluster."""

import argparse

from gherkube.cli.collect import collect
from gherkube.errors import ExitStatus, InputError
from gherkube.lint.systems import system_problems, unknown_ids
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.report.text import counted


def lint(args: argparse.Namespace) -> int:
    suite = collect(args)
    if suite is None or suite.collection is None:
        return ExitStatus.BAD_INPUT
    collection, config = suite.collection, suite.collection.options.config
    errors = list(collection.problems)
    errors += [problem for name in config.systems for problem in system_problems(name, config)]
    warnings = list(collection.warnings)
    cases = [item.case for item in suite.items if isinstance(item, ScenarioItem)]
    if not args.rest and not errors:
        ids = {id_ for item in suite.items for id_ in planned_result(item).requirements}
        warnings += unknown_ids(config, ids)
    if not cases and not errors:
        print("No scenario was found.")
        return ExitStatus.NOTHING_SELECTED
    counts = [_show(errors, "error"), _show(warnings, "warning")]
    print(f"{counted(len(cases), 'scenario')}: {', '.join(counts)}")
    return ExitStatus.BAD_INPUT if errors else ExitStatus.PASSED


def _show(problems: list[InputError], level: str) -> str:
    lines = dict.fromkeys(
        f"{p.at}: {level}: {p.message}" if p.at else f"{level}: {p}" for p in problems
    )
    for line in lines:
        print(line)
    return counted(len(lines), level)
