"""`gherkube init`: writes a small suite to start from."""

import argparse
import shlex
import shutil
from pathlib import Path

from gherkube.errors import ExitStatus, InputError

_TEMPLATE = Path(__file__).with_name("first_suite")


def init(args: argparse.Namespace) -> int:
    directory = Path(args.directory)
    files = sorted(path.relative_to(_TEMPLATE) for path in _TEMPLATE.rglob("*") if path.is_file())
    if taken := [str(directory / file) for file in files if (directory / file).exists()]:
        raise InputError(f"Nothing was written, since these exist: {', '.join(taken)}.")
    try:
        for file in files:
            (directory / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_TEMPLATE / file, directory / file)
            print(f"Wrote {directory / file}")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}.") from None
    enter = "" if directory == Path() else f"cd {shlex.quote(str(directory))} && "
    print(f"Next: {enter}gherkube run")
    return ExitStatus.PASSED
