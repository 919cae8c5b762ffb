"""`gherkube run`: one pytest run."""

import argparse
from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from gherkube.cli.settings import config_file
from gherkube.cli.signals import was_signalled
from gherkube.clusters.lifecycle import directory_key
from gherkube.clusters.programs import cache_directory
from gherkube.errors import ExitStatus
from gherkube.files import full_disk, is_out_of_space
from gherkube.plugin.flags import DEVELOP_FLAGS, RUN_FLAGS
from gherkube.report.directory import ReportDirectory

_INTERNAL_ERROR = 70


def run(args: argparse.Namespace) -> int:
    if args.report:  # pytest may refuse its arguments before the plugin could do this
        ReportDirectory(Path(args.report)).clear(args.baseline)
    return run_pytest(pytest_arguments(args))


def pytest_arguments(args: argparse.Namespace) -> list[str]:
    """Translate the command's arguments into pytest's."""
    file, here = config_file(args), Path.cwd()
    # The suite's conftest.py lies beside its config, or here if the config is a variant below.
    is_variant = file is None or (args.config and file.parent.is_relative_to(here))
    root = here if is_variant or file is None else file.parent
    arguments = ["--gherkube", f"--rootdir={root}", f"--confcutdir={root}", "--no-header"]
    # pytest looks for its settings from here upwards, where they may be those of other tests.
    if not here.is_relative_to(root) and (root / "pytest.ini").is_file():
        arguments += ["-c", str(root / "pytest.ini")]
    arguments += ["-p", "no:unraisableexception"]  # it ends each run with full garbage collections
    arguments += ["-o", f"cache_dir={cache_directory() / 'pytest' / directory_key(root)}"]
    for flag in [*RUN_FLAGS, *DEVELOP_FLAGS]:
        value = file if flag.name == "config" else getattr(args, flag.name.replace("-", "_"), None)
        if value is True:
            arguments.append(f"--gherkube-{flag.name}")
        elif value is not None and value is not False:
            values = value if isinstance(value, list) else [value]
            arguments += [f"--gherkube-{flag.name}={each}" for each in values]
    return [*arguments, *args.rest]


def run_pytest(arguments: list[str], plugins: Sequence[object] = ()) -> int:
    """Run pytest in this process, and return gherkube's exit status."""
    internal_errors = _InternalErrors()
    # It is imported already, which pytest would otherwise warn of.
    quiet = ["-W", "ignore:Module already imported:pytest.PytestAssertRewriteWarning"]
    status = pytest.main([*quiet, *arguments], plugins=[internal_errors, *plugins])
    if was_signalled():  # before the plugin took the signals over
        return ExitStatus.INTERRUPTED
    if internal_errors.has_seen_one:
        return _INTERNAL_ERROR
    return ExitStatus.BAD_INPUT if status == pytest.ExitCode.USAGE_ERROR else int(status)


class _InternalErrors:
    """Notices an internal error of pytest, whose status 3 would mean a failed start here."""

    has_seen_one = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_internalerror(
        self, excinfo: pytest.ExceptionInfo[BaseException]
    ) -> Generator[None, object, object]:
        if is_out_of_space(excinfo.value):  # no bug, so no traceback
            pytest.exit(
                full_disk(getattr(excinfo.value, "filename", None)), ExitStatus.COULD_NOT_START
            )
        self.has_seen_one = True
        return (yield)
