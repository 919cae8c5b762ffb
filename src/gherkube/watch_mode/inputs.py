"""Works out which files each system is made of."""

import contextlib
import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from gherkube.config.model import Config, Image, InstallSource, SystemSettings
from gherkube.develop.systems import go_module
from gherkube.providers.local.host_command import source_files
from gherkube.watch_mode.files import ANY

GO_FILES = (".go", "go.mod", "go.sum", "go.work")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


@dataclass
class Inputs:
    """Files and directories, each with the endings of the names that count below it."""

    places: dict[Path, tuple[str, ...]] = field(default_factory=dict)

    def add(self, place: Path, endings: tuple[str, ...] = ANY) -> None:
        place = Path(os.path.normpath(place))
        self.places[place] = tuple(sorted({*self.places.get(place, ()), *endings}))

    def add_pattern(self, pattern: str, base: Path) -> None:
        """Add a file, a directory or a glob. A glob stands for all that has its ending."""
        path = base / os.path.expanduser(pattern)  # noqa: PTH111 - it never raises
        if os.path.exists(path) or not glob.has_magic(pattern):  # noqa: PTH110
            self.add(path)
        else:
            top = next(p for p in path.parents if base.is_relative_to(p) or not _is_glob(p, base))
            self.add(top, ANY if glob.has_magic(path.suffix) else (path.suffix.lower(),))

    def include(self, other: "Inputs") -> None:
        for place, endings in other.places.items():
            self.add(place, endings)

    def __contains__(self, file: Path) -> bool:
        return file in self.places or any(
            file.name.lower().endswith(self.places.get(parent, ())) for parent in file.parents
        )


def _is_glob(path: Path, base: Path) -> bool:
    return glob.has_magic(str(path).removeprefix(str(base)))


def inputs_of(system: SystemSettings, config: Config) -> Inputs:
    """The manifests and code of all of a system's releases and forms."""
    inputs, base = Inputs(), config.directory
    releases = [system.at_release(name) for name in (None, *system.releases)]
    for source in [*system.forms.values(), *(s for each in releases for s in each.install)]:
        _add_source(inputs, source, base)
    for image in _images_of(system):
        _add_code(inputs, image, base)
    return inputs


def may_import_more(system: SystemSettings) -> bool:
    """Whether a system runs code of which the config does not list all files."""
    return any(
        image.command and not (image.sources or image.prepare) for image in _images_of(system)
    )


def _images_of(system: SystemSettings) -> Iterator[Image]:
    for release in (None, *system.releases):
        yield from system.at_release(release).images.values()


def _add_source(inputs: Inputs, source: InstallSource, base: Path) -> None:
    if source.kustomize is not None:
        _add_kustomization(inputs, base / source.kustomize)
    named = [source.helm.chart, *source.helm.values_files] if source.helm else [source.manifests]
    for pattern in filter(None, named):
        if "://" not in pattern:
            inputs.add_pattern(pattern, base)


def _add_kustomization(inputs: Inputs, directory: Path) -> None:
    """Add a kustomization and each path that it names, under whichever key."""
    for file in (Path(os.path.normpath(directory / name)) for name in _KUSTOMIZATIONS):
        if file in inputs.places or not os.path.isfile(file):  # noqa: PTH113
            continue
        inputs.add(file)
        with contextlib.suppress(OSError, ValueError, yaml.YAMLError):  # the run will say so
            for token in yaml.scan(file.read_bytes()):
                name = token.value.rpartition("=")[2] if isinstance(token, yaml.ScalarToken) else ""
                if name and os.path.isfile(directory / name):  # noqa: PTH113
                    inputs.add(directory / name)
                elif name and os.path.isdir(directory / name):  # noqa: PTH112
                    _add_kustomization(inputs, directory / name)


def _add_code(inputs: Inputs, image: Image, base: Path) -> None:
    for pattern in image.sources:
        inputs.add_pattern(pattern, base)
    if image.sources:
        return
    if (image.prepare or image.build) and (module := go_module(base)):
        inputs.add(module, GO_FILES)
    if image.command and not image.prepare:  # else the program is what a run itself makes
        for file in source_files(image, base):
            inputs.add(file)
