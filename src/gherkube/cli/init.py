"""`gherkube init`."""

from __future__ import annotations

import argparse
import shlex
import shutil
from pathlib import Path

from gherkube.errors import ExitStatus, InputError

_TEMPLATE = Path(__file__).with_name("first_suite")


def init(given: argparse.Namespace) -> int:
    folder = Path(given.folder)
    files = sorted(path.relative_to(_TEMPLATE) for path in _TEMPLATE.rglob("*") if path.is_file())
    if taken := [str(folder / file) for file in files if (folder / file).exists()]:
        raise InputError(f"Nothing was written, since these exist: {', '.join(taken)}.")
    try:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_TEMPLATE / file, folder / file)
            print(f"Wrote {folder / file}")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}.") from None
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {enter}gherkube run")
    return ExitStatus.PASSED
