"""The `gherkube` command. Each subcommand becomes one pytest run or one call below."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from gherkube.errors import ExitStatus, GherkubeError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of `sys.argv`, and return its exit status."""
    if arguments is None and sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8()
    if arguments is None:
        # Start-up makes many objects and little garbage; the default would search them often.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    from gherkube.cli.parser import parse

    try:
        args = parse(sys.argv[1:] if arguments is None else arguments)
        return int(args.handler(args))
    except GherkubeError as error:
        print(f"gherkube: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED


def _restart_in_utf8() -> None:
    """Restart Python in UTF-8 mode, which cannot be turned on once it runs.

    The text of features goes into paths and the environment, also by pytest's own code.
    """
    shown_as = f"{sys.getfilesystemencoding()}:backslashreplace"
    environment = {"PYTHONIOENCODING": shown_as, **os.environ, "PYTHONUTF8": "1"}
    command = [sys.executable, "-X", "utf8", "-P", "-m", "gherkube", *sys.argv[1:]]
    os.execve(sys.executable, command, environment)
