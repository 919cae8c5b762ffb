"""Finds the paths that a command of the host needs, so that the sandbox can show them."""

# os.path answers False where Path raises for a directory that the user may not enter.
# ruff: noqa: PTH112, PTH113

import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gherkube import process

_MOST_INTERPRETERS = 4  # as many as Linux follows
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "NODE_PATH", "CLASSPATH", "PERL5LIB")
# pip writes this second line where the interpreter's path is too long for the first.
_PIP_LAUNCHER = re.compile(r"""^'''exec' ["']?(/.*?)["']? "\$0" """, re.MULTILINE)
# setuptools installs an editable project by a finder, which is not on sys.path.
_PRINT_MODULE_PATHS = """
import json, sys
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
editable = [path for each in finders for path in getattr(each, "MAPPING", {}).values()]
print(json.dumps([sys.prefix, sys.base_prefix, *sys.path, *editable]))
"""


def with_interpreters(program: Path, search_path: Sequence[str]) -> list[Path]:
    """Return a program, the interpreter that its `#!` line names, that one's, and so on."""
    programs = [program]
    while len(programs) <= _MOST_INTERPRETERS:
        if not (interpreter := _interpreter_of(programs[-1], search_path)):
            break
        programs.append(interpreter)
    return programs


def needed(
    programs: Sequence[Path], files: Sequence[Path], env: Mapping[str, str], workdir: Path
) -> list[Path]:
    """Return what these programs need to run the files that their command line names."""
    programs = [each for each in programs if each.is_absolute()]
    searched = (path for name in _SEARCH_PATHS for path in env.get(name, "").split(os.pathsep))
    directories = [workdir, *(workdir / path for path in searched if path)]
    installations = []
    # Modules lie beside a script, and libraries beside a program's `bin`.
    for file in [*programs, *files[:2]]:
        directory = Path(os.path.realpath(file)).parent
        if directory.name == "bin":
            installations.append(directory.parent)
        else:
            directories.append(directory)
    for program in programs:
        if re.fullmatch(r"(python|pypy)[\d.]*t?", program.name):
            directories += _module_paths(program, workdir)
    links = [link for directory in set(directories) for link in _links(directory)]
    return [*programs, *files, *installations, *directories, *links]


def _interpreter_of(program: Path, search_path: Sequence[str]) -> Path | None:
    if not (program.is_absolute() and os.path.isfile(program) and os.access(program, os.R_OK)):
        return None
    with program.open("rb") as file:
        start = os.fsdecode(file.read(4096))
    if not start.startswith("#!") or not (words := start[2:].partition("\n")[0].split()):
        return None
    if launcher := _PIP_LAUNCHER.search(start):
        return Path(launcher[1])
    if Path(words[0]).name != "env":
        return Path(words[0])
    name = next((word for word in words[1:] if not word.startswith("-") and "=" not in word), "")
    found = shutil.which(name, path=os.pathsep.join(search_path)) or shutil.which(name)
    return Path(found).absolute() if found else None


def _module_paths(python: Path, workdir: Path) -> list[Path]:
    """Ask a Python where its environment and modules are."""
    if str(python) == sys.executable:
        modules = (m for name, m in list(sys.modules.items()) if name.startswith("__editable__"))
        editable = [path for each in modules for path in getattr(each, "MAPPING", {}).values()]
        return [Path(path).absolute() for path in (*sys.path, *editable) if path]
    with contextlib.suppress(process.CommandFailed, ValueError):  # its pod will show why
        ran = process.run([python, "-c", _PRINT_MODULE_PATHS], timeout=30, cwd=workdir, env={})
        return [workdir / path for path in json.loads(ran.stdout.rstrip().rpartition("\n")[2])]
    return []


def _links(directory: Path) -> Iterator[Path]:
    """Yield a directory's links that may lead to code. /run has the host's sockets instead."""
    with contextlib.suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            is_link = entry.is_symlink() and (os.path.isfile(entry) or os.path.isdir(entry))
            if is_link and not os.path.realpath(entry).startswith("/run/"):
                yield Path(entry)
