"""`gherkube lint`: checks features and config without a cluster."""

import argparse

from gherkube.cli.collect import collect
from gherkube.errors import ExitStatus
from gherkube.lint.systems import system_problems
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.report.text import counted
from gherkube.report.warnings import distinct, unacknowledged, warning_count, warning_lines


def lint(args: argparse.Namespace) -> int:
    suite = collect(args)
    if suite is None or suite.collection is None:
        return ExitStatus.BAD_INPUT
    collection, config = suite.collection, suite.collection.options.config
    errors = list(collection.problems)
    for name, system in config.systems.items():
        errors += [
            p for each in (None, *system.releases) for p in system_problems(name, config, each)
        ]
    of_items = (warning for item in suite.items for warning in planned_result(item).warnings)
    warnings = distinct([*collection.warnings, *of_items])
    cases = [item.case for item in suite.items if isinstance(item, ScenarioItem)]
    lines = dict.fromkeys(f"{p.at}: error: {p.message}" if p.at else f"error: {p}" for p in errors)
    for line in [*lines, *warning_lines(warnings)]:
        print(line)
    if not cases and not errors:
        print("No scenario was found.")
        return ExitStatus.NOTHING_SELECTED
    counts = f"{counted(len(lines), 'error')}, {warning_count(warnings)}"
    print(f"{counted(len(cases), 'scenario')}: {counts}")
    if errors:
        return ExitStatus.BAD_INPUT
    has_failed = args.fail_on_warning and unacknowledged(warnings)
    return ExitStatus.FAILED if has_failed else ExitStatus.PASSED
