"""`gherkube schema`: prints the JSON Schema of gherkube.yaml."""

import argparse
import json

from gherkube.config.loading import json_schema
from gherkube.errors import ExitStatus


def schema(_: argparse.Namespace) -> int:
    print(json.dumps(json_schema(), indent=2))
    return ExitStatus.PASSED
