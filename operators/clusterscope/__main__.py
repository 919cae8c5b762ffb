"""Starts the cluster-scope operator."""

import argparse
from pathlib import Path

from operators.clusterscope.inventories import Inventories
from operators.clusterscope.targets import Targets
from operators.clusterscope.webhooks import Webhooks
from operators.runtime import main


def boolean(text: str) -> bool:
    if text not in ("true", "false"):
        raise ValueError(text)
    return text == "true"


flags = argparse.ArgumentParser(prog="clusterscope")
flags.add_argument("--webhook-port", type=int, default=9443)
flags.add_argument("--certificates", type=Path, default=Path("/run/certificates"))
flags.add_argument("--validating-webhooks-enabled", type=boolean, default=True)
flags.add_argument(
    "--tenant-mode", type=boolean, nargs="?", const=True, default=False, help="reads no scopes"
)
main("clusterscope", [Webhooks, Targets, Inventories], flags)
