"""Parses the command line. A subcommand's module is imported only when it runs."""

import argparse
import functools
import importlib
from collections.abc import Sequence
from typing import Any

from gherkube.chaos.patterns import PATTERNS
from gherkube.cli import signals
from gherkube.plugin.flags import DEVELOP_FLAGS, RUN_FLAGS

_EXIT_STATUS = (
    "exit status: 0 all passed; 1 a scenario or its clean-up failed; 2 bad usage, config or "
    "feature file; 3 the cluster or a system could not start; 5 nothing selected"
)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments. `handler` runs the subcommand, and `rest` is what goes to pytest."""
    parser = argparse.ArgumentParser(
        prog="gherkube", description="Runs Gherkin features against a Kubernetes operator."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(
        name: str, handler: str, help: str, *flags: str, takes_rest: bool = False, **settings: Any
    ) -> argparse.ArgumentParser:
        if takes_rest:
            settings["usage"] = f"gherkube {name} [PATH ...] [options]"
        added = commands.add_parser(
            name, help=help, description=help, allow_abbrev=False, **settings
        )
        added.set_defaults(handler=lambda args: _call(handler, args), takes_rest=takes_rest)
        for flag in [*RUN_FLAGS, *DEVELOP_FLAGS]:
            if flag.name in flags:
                added.add_argument(f"--{flag.name}", **flag.settings)
        return added

    run = command(
        "run",
        "run.run",
        "Run feature files (default: features/); FILE:LINE picks one scenario.",
        *(flag.name for flag in [*RUN_FLAGS, *DEVELOP_FLAGS]),
        takes_rest=True,
        epilog="Other options go to pytest: -n, -k, -x, -v, --lf, --reruns, --junitxml. "
        + _EXIT_STATUS,
    )
    about = "keep the cluster, and rerun what a change to features, manifests or code touches"
    watch = functools.partial(_call, "watch.watch")
    run.add_argument("--watch", action="store_const", dest="handler", const=watch, help=about)

    about = "Check features and config without a cluster."
    command("lint", "lint.lint", about, "config", "set", "fail-on-warning", takes_rest=True)
    steps = command("steps", "steps.steps", "List the sentences, each with an example.", "config")
    steps.add_argument("words", nargs="*", metavar="WORD", help="list only those that mention it")
    steps.add_argument("--markdown", action="store_true", help="as a page for your docs")
    command("schema", "schema.schema", "Print the JSON Schema of gherkube.yaml.")

    prove = command(
        "prove",
        "prove.prove",
        "Show that the scenarios can fail: without their systems, and against seeded faults.",
        *{flag.name for flag in RUN_FLAGS} - {"repeat", "pause-on-failure", "parallel"},
        takes_rest=True,
        epilog="exit status: as for run; 1 also for a vacuous scenario, a surviving fault or an "
        "inconclusive result",
    )
    faults = prove.add_mutually_exclusive_group()
    faults.add_argument(
        "--fault", action="append", metavar="[SYSTEM/]NAME", help="try that fault and nothing else"
    )
    faults.add_argument("--no-faults", action="store_true", help="leave the seeded faults out")
    prove.add_argument(
        "--strict", action="store_true", help="exit 1 if a Then holds whatever the system does"
    )

    chaos = command(
        "chaos",
        "chaos.chaos",
        "Find crash and staleness bugs: rerun passing scenarios with one fault each.",
        *("cluster", "config", "tags", "set", "timeout", "report", "shard", "keep"),
        *("show-secrets", "traceback", "parallel-clusters"),
        takes_rest=True,
        epilog="exit status: as for run; 1 also for a finding; 5 also if no fault fired",
    )
    about = f"try only these faults: {', '.join(PATTERNS)}"
    chaos.add_argument("--pattern", action="append", choices=PATTERNS, metavar="NAME", help=about)
    about = "begin no plan after this long (default: 10m)"
    chaos.add_argument("--budget", default="10m", metavar="DURATION", help=about)
    chaos.add_argument("--replay", metavar="ID", help="try that plan and nothing else")

    report = command(
        "report",
        "report.report",
        "Merge the results of shards into one report.",
        "fail-on-warning",
        "baseline",
    )
    report.add_argument("directories", nargs="+", metavar="DIR", help="written by `run --report`")
    report.add_argument("--out", required=True, metavar="DIR", help="where to write the reports")

    about = "Write a config and a first feature for the project here, or else a small demo suite."
    init = command("init", "init.init", about)
    init.add_argument("directory", nargs="?", default=".", metavar="DIR")
    about = "do not build and start the project's manager to see what it does with its samples"
    init.add_argument("--no-run", action="store_true", help=about)

    up = command(
        "up", "keep.up", "Keep a cluster for the runs in this directory.", "cluster", "config"
    )
    up.add_argument("--kubeconfig", metavar="FILE", help="write the cluster's kubeconfig there")
    command("down", "keep.down", "Remove that cluster, and what killed runs left behind.", "config")
    about = "Print a system's log on the kept or paused cluster."
    logs = command("logs", "logs.logs", about, "config", "show-secrets")
    logs.add_argument("system", metavar="SYSTEM")
    logs.add_argument("-f", "--follow", action="store_true", help="go on, also across restarts")
    execute = command(
        "exec",
        "exec.exec_command",
        "Run a command with KUBECONFIG and kubectl, on the kept cluster or a throw-away one.",
        *("cluster", "config", *(flag.name for flag in DEVELOP_FLAGS)),
        usage="gherkube exec [--system NAME]... [options] -- COMMAND...",
        epilog="exit status: the command's; 2 or 3 as for run, if it did not get to run",
    )
    execute.add_argument("--system", action="append", metavar="NAME", help="install it first")
    execute.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")
    about = "Say what this machine can run, and how to fix the rest."
    command("doctor", "doctor.run_doctor", about, "cluster", "config")

    args, rest = parser.parse_known_args(arguments)
    if rest and not args.takes_rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.rest = rest
    return args


def _call(handler: str, args: argparse.Namespace) -> int:
    module, function = handler.split(".")
    command = getattr(importlib.import_module(f"gherkube.cli.{module}"), function)
    signals.begin_work()
    return int(command(args))


class _Version(argparse.Action):
    """Prints the version, which is too slow to look up for every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"gherkube {version('gherkube')}")
        parser.exit()
