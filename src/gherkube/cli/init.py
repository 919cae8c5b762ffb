"""`gherkube init`: writes a suite to start from, for the project in the directory or as a demo."""

import argparse
import contextlib
import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from gherkube.cli.settings import OWN_DIRECTORY
from gherkube.config.loading import CONFIG_NAME
from gherkube.errors import ExitStatus, GherkubeError, InputError, shown_path
from gherkube.init.draft import STAND_INS, Draft
from gherkube.init.feature import feature_files
from gherkube.init.findings import Findings
from gherkube.init.manager import sdk_program
from gherkube.init.project import Project, find_project
from gherkube.init.samples import find_samples
from gherkube.kube.objects import title_of

_TEMPLATE = Path(__file__).with_name("first_suite")
_CONFIGS = [Path(CONFIG_NAME), Path("gherkube.yml"), OWN_DIRECTORY / CONFIG_NAME]
# A suite beside one of these would read it, and would take part in the project's own pytest runs.
_OTHER_TESTS = ("features", "conftest.py", "pyproject.toml", "setup.cfg", "tox.ini")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_PYTEST_INI = "# Keeps the project's own pytest settings out of this suite.\n[pytest]\n"
_MOST_NOTES = 5


def init(args: argparse.Namespace) -> int:
    directory = Path(args.directory)
    templates = sorted(path for path in _TEMPLATE.rglob("*") if path.is_file())
    demo = {path.relative_to(_TEMPLATE): path.read_text() for path in templates}
    enter = "" if directory == Path() else f"cd {shlex.quote(str(directory))} && "
    if any(os.path.lexists(directory / name) for name in _CONFIGS):
        _require_free(directory, [*demo, *_CONFIGS])
    if project := find_project(directory.resolve()):
        _init_project(project, directory, may_run=not args.no_run)
        print(
            f"Next: {enter}gherkube run, then gherkube prove. `gherkube steps` lists the sentences."
        )
    else:
        _write(directory, demo)
        print(f"Next: {enter}gherkube run")
    return ExitStatus.PASSED


def _init_project(project: Project, directory: Path, *, may_run: bool) -> None:
    names = (*_OTHER_TESTS, *_PYTEST_FILES)
    other = next((name for name in names if os.path.lexists(directory / name)), None)
    place = OWN_DIRECTORY if other else Path()
    draft, samples = Draft.of(project, project.directory / place), find_samples(project)
    print(f"Found {project.layout}: {shown_path(project.sources[0].path)}", flush=True)
    findings = Findings()
    if may_run:
        from gherkube.init.first_run import try_draft

        with _writing():
            draft.suite.mkdir(parents=True, exist_ok=True)
        try:
            findings = try_draft(draft, samples)
        except GherkubeError as error:
            findings.notes.append(
                f"No sample was tried, and `gherkube run` will fail until this is fixed: {error}"
            )
    files = {Path(CONFIG_NAME): draft.config_text(), **feature_files(draft, samples, findings)}
    files |= {STAND_INS: draft.stand_ins_text()} if draft.stand_ins else {}
    files |= {Path("pytest.ini"): _PYTEST_INI} if other else {}
    _write(directory / place, files)
    if other:
        print(f"The suite has a directory of its own, since the project has its own {other}.")
    for line in [*_remarks(draft), *findings.notes[:_MOST_NOTES]]:
        print(line)
    if more := findings.notes[_MOST_NOTES:]:
        print(f"Left out too: {len(more)} more.")
    if not any(any(tried.responses) for tried in findings.tried):
        print("The first feature does not check yet what the operator does with a resource.")


def _remarks(draft: Draft) -> Iterator[str]:
    if draft.manager and not draft.manager.runs:
        program = sdk_program(draft.project.directory)
        why = f"{program} is not on PATH" if program else "no Go program for it was found"
        yield (
            f"The operator's pods are only simulated, since {why}. To run it, give its image a "
            "`command`, or use `--cluster kind`."
        )
    for kind, why in draft.skipped.items():
        yield f"Each {kind} is left out, since {why}."
    if draft.stand_ins:
        yield f"These are stand-ins: {', '.join(map(title_of, draft.stand_ins))}."


def _require_free(directory: Path, files: Iterable[Path]) -> None:
    paths = dict.fromkeys(directory / file for file in files)
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise InputError(f"Nothing was written, since these exist: {', '.join(taken)}.")


def _write(directory: Path, files: dict[Path, str]) -> None:
    _require_free(directory, files)
    with _writing():
        for file, text in files.items():
            (directory / file).parent.mkdir(parents=True, exist_ok=True)
            (directory / file).write_text(text)
            print(f"Wrote {directory / file}")


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}.") from None
