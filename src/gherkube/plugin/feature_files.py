"""Finds feature files on disk, to compare them with those that pytest collected."""

import fnmatch
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from gherkube.errors import GherkubeWarning, Location

_MOST_NAMED = 20
_NOT_WRITTEN_BY_HAND = (".#", "._")  # Emacs's locks, and macOS's attributes
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


def is_feature(file: Path) -> bool:
    return file.suffix.lower() == ".feature"


def feature_files(top: Path, enters: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """Yield the feature files below a directory, also behind links, but none of a virtualenv."""
    seen = set()
    for directory, subdirectories, names in os.walk(top, followlinks=True):
        here, real = Path(directory), os.path.realpath(directory)
        is_environment = not _MARKS_OF_AN_ENVIRONMENT.isdisjoint([*names, *subdirectories])
        if real in seen or (is_environment and here != top):
            subdirectories.clear()
            continue
        seen.add(real)
        subdirectories[:] = [s for s in sorted(subdirectories) if s != ".git" and enters(here / s)]
        for name in sorted(names):
            if name.lower().endswith(".feature") and not name.startswith(_NOT_WRITTEN_BY_HAND):
                yield here / name


def collectable_files(config: pytest.Config, top: Path, *also_skipped: str) -> set[Path]:
    """Return the real paths of the feature files that a run of a whole directory reads."""
    patterns = [*config.getini("norecursedirs"), "__pycache__", *also_skipped]
    files = feature_files(top, lambda directory: not any(map(directory.match, patterns)))
    return {file.resolve() for file in files if file.name[0] != "." and file.is_file()}


def left_out_files(config: pytest.Config, offered: set[Path]) -> list[Path]:
    """List the feature files below the given paths that pytest passed over without being asked."""
    here = config.invocation_params.dir
    paths = [(here / path).resolve() for path in config.getoption("ignore") or ()]
    globs = [str(here / glob) for glob in config.getoption("ignore_glob") or ()]

    def is_wanted(path: Path) -> bool:
        return real_path(path) not in paths and not any(
            fnmatch.fnmatch(str(path), g) for g in globs
        )

    found: dict[Path, Path] = {}
    for top in given_paths(config):
        for file in [top] if top.is_file() else feature_files(top, is_wanted):
            if is_feature(file) and is_wanted(file):
                found.setdefault(real_path(file), file)
    return [file for real, file in found.items() if real not in offered]


def left_out_warnings(files: list[Path]) -> Iterator[GherkubeWarning]:
    for file in files[:_MOST_NAMED]:
        if not file.is_file():
            why = "it is a broken link, or no regular file. Repair or remove it."
        elif file.name.startswith("."):
            why = "its name begins with a dot. Rename it."
        else:
            why = (
                "pytest's `norecursedirs` or a `collect_ignore` hides it. Rename its directory, "
                "or give its path."
            )
        message = f"This feature file is left out: {why}"
        yield GherkubeWarning.at(Location(file), "file-left-out", message, "config")
    if more := files[_MOST_NAMED:]:
        message = f"This feature file is left out too, with {len(more) - 1} more."
        yield GherkubeWarning.at(Location(more[0]), "file-left-out", message, "config")


def covers_suite(config: pytest.Config) -> bool:
    """Whether pytest was asked to collect the whole suite, whatever it then selects."""
    if any(config.getoption(name, None) for name in ("ignore", "ignore_glob", "lf")):
        return False
    features = config.rootpath / "features"
    suite = (features if features.is_dir() else config.rootpath).resolve()
    return any(suite.is_relative_to(path.resolve()) for path in given_paths(config))


def real_path(path: Path) -> Path:
    """Resolve a path. Unlike `Path.resolve`, this never raises for a link that loops."""
    return Path(os.path.realpath(path))


def given_paths(config: pytest.Config) -> list[Path]:
    here = config.invocation_params.dir
    return [Path(os.path.normpath(here / path.partition("::")[0])) for path in config.args]
