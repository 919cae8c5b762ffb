"""The options of a run: `--NAME` for `gherkube run`, `--gherkube-NAME` for plain pytest."""

from typing import Any

from gherkube.config.providers import provider_names


class Flag:
    """An option's name, and its keyword arguments for argparse."""

    def __init__(self, name: str, help: str, **settings: Any) -> None:
        self.name = name
        self.settings = {"help": help, **settings}


RUN_FLAGS = [
    Flag("cluster", "where to run (default: local)", choices=provider_names()),
    Flag("kubeconfig", "for --cluster existing (default: as kubectl)", metavar="FILE"),
    Flag("context", "for --cluster existing (default: the current one)", metavar="NAME"),
    Flag("namespace", "run every scenario in this existing namespace", metavar="NAME"),
    Flag("config", "the config file (default: the nearest gherkube.yaml)", metavar="FILE"),
    Flag(
        "tags",
        'run what a tag expression picks, as in "@smoke and not @slow"',
        metavar="EXPRESSION",
    ),
    Flag("set", "give ${NAME} a value", metavar="NAME=VALUE", action="append"),
    Flag("timeout", "how long a check waits (default: 30s)", metavar="DURATION"),
    Flag("report", "write the result record and the reports there", metavar="DIR"),
    Flag("baseline", "say what is new since the report there", metavar="DIR"),
    Flag("shard", "run the I-th of N parts", metavar="I/N"),
    Flag("parallel", "run up to N scenarios at once (default: the config's, or 1)", metavar="N"),
    Flag("parallel-clusters", "use up to N local clusters (default: likewise)", metavar="N"),
    Flag("repeat", "run each scenario N times, to bring out flakes", metavar="N"),
    Flag("fail-on-warning", "exit 1 for a warning that is not acknowledged", action="store_true"),
    Flag("pause-on-failure", "hold a failed scenario before its clean-up", action="store_true"),
    Flag("keep", "keep the cluster for later runs in this directory", action="store_true"),
    Flag("show-secrets", "do not mask the values of Secrets", action="store_true"),
    Flag("traceback", "show Python tracebacks", action="store_true"),
]

DEVELOP_FLAGS = [
    Flag("coverage", "collect the coverage of Go and Python operators there", metavar="DIR"),
    Flag("debugger", "run this system under Delve or debugpy, with no time-outs", metavar="SYSTEM"),
    Flag("debugger-port", "where it listens (default: 2345 or 5678)", metavar="PORT", type=int),
]
"""Those that only `run` and `exec` have."""
