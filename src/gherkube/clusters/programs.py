"""Finds the outside programs: in the user's directory, in the cache, or by a download."""

from __future__ import annotations

import functools
import json
import os
import platform
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gherkube.clusters.download import Package, fetch
from gherkube.errors import InputError, SetupError

if TYPE_CHECKING:
    from gherkube.config.model import ClusterSettings

CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager")
_SERVER = ("kube-apiserver", "kube-controller-manager")
_PLATFORMS = {
    "linux-x86_64": "linux-64",
    "darwin-x86_64": "osx-64",
    "darwin-arm64": "osx-arm64",
}


def cache_directory() -> Path:
    """Where fetched programs and kept clusters are: GHERKUBE_CACHE, or the user's cache."""
    if given := os.environ.get("GHERKUBE_CACHE"):
        return Path(given).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("gherkube")


def program(name: str, settings: ClusterSettings) -> Path:
    """The program's file, fetched first if need be."""
    if supplied := _supplied(name, settings):
        return supplied
    packages = _packages(name, settings)
    path = _cached_path(name, packages)
    if not path.is_file():
        wanted = _SERVER if name in _SERVER else (name,)
        fetch(packages, wanted, path.parents[1], channel=settings.channel, subdir=_subdir())
    return path


def is_cached(name: str, settings: ClusterSettings) -> bool:
    """Whether `program` would answer without fetching."""
    try:
        supplied = _supplied(name, settings)
        return bool(supplied) or _cached_path(name, _packages(name, settings)).is_file()
    except (InputError, SetupError):
        return False


def diagnose(names: Sequence[str], settings: ClusterSettings) -> Iterator[str]:
    """Say which programs are present. Raises what `program` would for one that it cannot fetch."""
    for name in names:
        if not _supplied(name, settings):
            _packages(name, settings)
    if present := [name for name in names if is_cached(name, settings)]:
        yield f"Present: {', '.join(present)}."
    if absent := [name for name in names if name not in present]:
        yield f"Fetched on first use: {', '.join(absent)}."


def _supplied(name: str, settings: ClusterSettings) -> Path | None:
    if settings.binaries is not None:
        path = settings.binaries.absolute() / name
        if path.is_file() and os.access(path, os.X_OK):
            return path
        if name in CONTROL_PLANE or path.exists():
            problem = "is not an executable file" if path.exists() else "does not exist"
            raise SetupError(
                f"{path} {problem}. The directory in cluster.binaries must contain "
                f"{', '.join(CONTROL_PLANE)}; remove that setting to have them fetched."
            )
    # Elsewhere the pins are a few releases of the makers, which no mirror of a channel has.
    if _subdir() != "linux-64" and (found := shutil.which(name)):
        return Path(found).absolute()
    return None


def _cached_path(name: str, packages: list[Package]) -> Path:
    return cache_directory() / "programs" / _subdir() / packages[0].stem / "bin" / name


def _packages(name: str, settings: ClusterSettings) -> list[Package]:
    pins = _pins().get(_subdir(), {})
    key = "server" if name in _SERVER else "client" if name == "kubectl" else name
    if not any(each.partition("-")[0] == key for each in pins):
        other_way = ", or use --cluster kind" if name in CONTROL_PLANE else ""
        raise SetupError(
            f"gherkube cannot fetch {name} for {_subdir()}. Install it and put it on PATH "
            f"or in a directory named by cluster.binaries in gherkube.yaml{other_way}."
        )
    if key == name:
        return pins[name]
    minor = int(settings.kubernetes.split(".")[1])
    known = sorted(int(each.split(".")[1]) for each in pins if each.startswith(f"{key}-"))
    if name == "kubectl":  # kind and existing clusters come in more versions than the local one
        return pins[f"client-1.{min(known, key=lambda each: abs(each - minor))}"]
    if minor not in known:
        raise InputError(
            f"Kubernetes 1.{minor} cannot be fetched. Set cluster.kubernetes to one of "
            f"{', '.join(f'1.{each}' for each in known)}, or supply the programs in a directory "
            "named by cluster.binaries."
        )
    return pins[f"server-1.{minor}"]


def _subdir() -> str:
    """conda's name for this platform."""
    name = f"{platform.system().lower()}-{platform.machine()}"
    return _PLATFORMS.get(name, name)


@functools.cache
def _pins() -> dict[str, dict[str, list[Package]]]:
    listed = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {
        subdir: {key: [Package(**each) for each in packages] for key, packages in pins.items()}
        for subdir, pins in listed.items()
    }
