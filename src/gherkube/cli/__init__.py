"""The `gherkube` command. Each subcommand becomes one pytest run or one call below."""

# Until `main` has taken over Ctrl-C, it ends in a traceback. So next to nothing is imported here.
from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of `sys.argv`, and return its exit status."""
    try:
        from gherkube.cli import signals

        if arguments is not None:
            return _run(arguments)
        with signals.handled():
            _prepare_process()
            return _run(sys.argv[1:])
    except KeyboardInterrupt:
        return _INTERRUPTED


def _prepare_process() -> None:
    import atexit
    import gc

    if sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8()
    # Start-up makes many objects and little garbage; the default would search them often.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _run(arguments: Sequence[str]) -> int:
    from gherkube.errors import ExitStatus, GherkubeError
    from gherkube.files import full_disk, is_out_of_space
    from gherkube.platforms import refuse_windows

    try:
        refuse_windows()
        from gherkube.cli.parser import parse

        args = parse(arguments)
        return int(args.handler(args))
    except GherkubeError as error:
        print(f"gherkube: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        if not is_out_of_space(error):
            raise
        print(f"gherkube: {full_disk(error.filename)}", file=sys.stderr)
        return ExitStatus.COULD_NOT_START


def _restart_in_utf8() -> None:
    """Restart Python in UTF-8 mode, which cannot be turned on once it runs.

    The text of features goes into paths and the environment, also by pytest's own code.
    """
    shown_as = f"{sys.getfilesystemencoding()}:backslashreplace"
    environment = {"PYTHONIOENCODING": shown_as, **os.environ, "PYTHONUTF8": "1"}
    command = [sys.executable, "-X", "utf8", "-P", "-m", "gherkube", *sys.argv[1:]]
    os.execve(sys.executable, command, environment)
