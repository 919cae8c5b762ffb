"""Runs `gherkube` in a fork of the test process, which saves Python's start-up and imports."""

import os
import sys
import tempfile
import traceback

from kit import Ran


def gherkube(suite, *arguments):
    """Like `suite.command`, for a command that starts no cluster."""
    from gherkube import cli
    from gherkube.cli import lint  # noqa: F401
    from gherkube.plugin import activation  # noqa: F401
    from gherkube.steps import sentence_modules

    list(sentence_modules())  # these imports happen once, not in every fork
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        if (child := os.fork()) == 0:
            _run_and_exit(cli.main, arguments, suite.directory, output)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return Ran(status, output.read())


def _run_and_exit(main, arguments, directory, output):
    status = 1
    try:
        os.chdir(directory)
        os.environ["COLUMNS"] = "200"
        for name in [name for name in os.environ if name.startswith("PYTEST_")]:
            del os.environ[name]
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
        # An xdist worker has replaced these with streams to nowhere.
        sys.stdout = sys.__stdout__ = os.fdopen(1, "w", buffering=1, encoding="utf-8")
        sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, encoding="utf-8")
        status = main(arguments)
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)
