"""The `gherkube` command. Each subcommand becomes one pytest run or one call below."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from gherkube.errors import ExitStatus, GherkubeError


def main(arguments: Sequence[str] | None = None) -> int:
    from gherkube.cli.parser import parse

    try:
        given = parse(sys.argv[1:] if arguments is None else arguments)
        return int(given.handler(given))
    except GherkubeError as error:
        print(f"gherkube: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
