"""Lints a system's settings and manifests."""

import contextlib
from collections.abc import Collection, Iterator, Mapping

from gherkube.checks.paths import FieldPath
from gherkube.config.model import Config
from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse
from gherkube.errors import GherkubeWarning, InputError, Location, suggest
from gherkube.systems.manifests.sources import is_url, read_source


def system_problems(name: str, config: Config, release: str | None = None) -> Iterator[InputError]:
    """Yield the errors in a release's local manifests and in its `reconcile` paths.

    Charts, kustomizations and URLs are left to the run: they need programs or a network.
    """
    system = config.systems[name]
    settings = system if release is None else system.releases[release]
    place = ("systems", name) if release is None else ("systems", name, "releases", release)
    for index, source in enumerate(settings.install or ()):
        if source.manifests is not None and not is_url(source.manifests):
            try:
                read_source(source, name, config)
            except InputError as error:
                at = error.at or _locate(config, *place, "install", index)
                yield InputError(error.message, at=at)
    for kind, recipe in (settings.reconcile or {}).items():
        tampered = recipe.tamper.path if recipe.tamper else None
        for key, path in (("toggle", recipe.toggle), ("tamper", tampered)):
            try:
                if path is not None:
                    FieldPath(path)
            except InputError as error:
                at = _locate(config, *place, "reconcile", kind, key)
                yield InputError(error.message, at=at)


def system_warnings(name: str, config: Config) -> Iterator[GherkubeWarning]:
    """Yield the warnings about a system's local manifests."""
    for source in config.systems[name].install:
        if source.manifests is not None and not is_url(source.manifests):
            with contextlib.suppress(InputError):  # which `system_problems` reports
                for warning in read_source(source, name, config).warnings:
                    yield warning.acknowledged(config.acknowledge)


def unknown_ids(
    config: Config, names_by_id: Mapping[str, Collection[str]]
) -> Iterator[GherkubeWarning]:
    """Yield a warning for each id or scenario that the config names and the suite lacks."""
    for name, settings in config.systems.items():
        named: list[tuple[str, str | int, str, str | None]] = [
            ("knownDefects", index, defect.id, defect.scenario)
            for index, defect in enumerate(settings.known_defects)
        ]
        for fault_name, fault in settings.faults.items():
            named += [("faults", fault_name, id_, None) for id_ in fault.caught_by]
        for section, key, id_, scenario in named:
            if id_ not in names_by_id:
                message = f"No scenario is tagged @id:{id_}.{suggest(id_, sorted(names_by_id))}"
            elif scenario and scenario not in names_by_id[id_]:
                advice = suggest(scenario, names_by_id[id_])
                message = f'No scenario with @id:{id_} is named "{scenario}".{advice}'
            else:
                continue
            at = _locate(config, "systems", name, section, key)
            yield GherkubeWarning.at(at, "unused-id", message, "config")


def _locate(config: Config, *path: str | int) -> Location | None:
    if config.file is None:
        return None
    return parse(read_text(config.file), Location(config.file, 1))[0].locate(path)
