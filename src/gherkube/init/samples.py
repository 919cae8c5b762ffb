"""Finds a project's sample resources."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gherkube.documents.manifests import read_manifests
from gherkube.errors import InputError
from gherkube.init.project import Project
from gherkube.kube.discovery import is_built_in_group
from gherkube.kube.objects import Object, name_of

_PLACES = ("config/samples", "config/examples", "samples", "examples", "example")
_MORE_PLACES = ("deploy/crds", "deploy/examples", "deploy/samples", "docs/examples")
_MOST_RESOURCES = 4
"""A file with more custom resources would make too long a first scenario."""
_INPUT_KINDS = ("Secret", "ConfigMap", "ServiceAccount")


@dataclass(frozen=True)
class SampleFile:
    """A file of manifests."""

    path: Path
    objects: list[Object]


@dataclass(frozen=True)
class Sample:
    """A file with resources of the project's own kinds."""

    file: SampleFile
    resources: list[Object]
    inputs: list[SampleFile]
    """The files beside it with the Secrets and the like that it names."""


def find_samples(project: Project) -> list[Sample]:
    """List the samples, with one of each kind before a second one of any."""
    files = list(_files(project.directory))
    by_kind: dict[tuple[str, str], list[Sample]] = {}
    own = project.own_kinds
    for file in files:
        resources = [obj for obj in file.objects if _kind_of(obj) in own]
        if 0 < len(resources) <= _MOST_RESOURCES and all(map(name_of, resources)):
            named = set(_strings([obj.get("spec") for obj in resources]))
            inputs = [each for each in files if _is_input(each, file, named)]
            by_kind.setdefault(_kind_of(resources[0]), []).append(Sample(file, resources, inputs))
    ranked = [(turn, each) for samples in by_kind.values() for turn, each in enumerate(samples)]
    return [sample for _, sample in sorted(ranked, key=lambda entry: entry[0])]


def moved(obj: Object, namespace: str | None) -> Object:
    """Return a copy of the object in a namespace, if one is given."""
    return obj | {"metadata": obj["metadata"] | {"namespace": namespace}} if namespace else obj


def _files(directory: Path) -> Iterator[SampleFile]:
    for place in (*_PLACES, *_MORE_PLACES):
        paths = [path for path in (directory / place).rglob("*.y*ml") if path.is_file()]
        for path in sorted(paths, key=lambda each: (len(each.parts), each)):
            with contextlib.suppress(InputError):  # such as a kustomization or a chart's values
                yield SampleFile(path, [m.obj for m in read_manifests(str(path), directory)])


def _is_input(file: SampleFile, sample: SampleFile, named: set[str]) -> bool:
    present = {(obj["kind"], name_of(obj)) for obj in sample.objects}
    return (
        file.path.parent == sample.path.parent
        and all(is_built_in_group(_kind_of(obj)[0]) for obj in file.objects)
        and any(o["kind"] in _INPUT_KINDS and name_of(o) in named for o in file.objects)
        and present.isdisjoint((obj["kind"], name_of(obj)) for obj in file.objects)
    )


def _kind_of(obj: Object) -> tuple[str, str]:
    return obj["apiVersion"].rpartition("/")[0], obj["kind"]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
