"""Which faults and scenarios a run of `prove` is about."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gherkube.config.model import Config, Fault
from gherkube.documents.features import read_feature
from gherkube.errors import InputError, Location, suggest
from gherkube.plugin.items import ScenarioItem
from gherkube.systems.manifests.forms import read_form
from gherkube.systems.manifests.overrides import varied
from gherkube.systems.manifests.sources import read_system


@dataclass(frozen=True)
class Seeded:
    system: str
    name: str
    fault: Fault

    @property
    def title(self) -> str:
        return f"{self.system}/{self.name}"

    def is_for(self, item: ScenarioItem, installed: Collection[str]) -> bool:
        """Whether a scenario that installs these systems is run against the fault."""
        if not self.fault.caught_by:
            return self.system in installed
        is_named = not set(self.fault.caught_by).isdisjoint(item.case.tag_values("id"))
        return is_named and (self.system in installed or not installed)

    def may_be_for(self, item: ScenarioItem) -> bool:
        """Before a scenario has run: a suite's own step may install a system unannounced."""
        return self.is_for(item, item.reading.systems or [self.system])


def faults_named(names: Sequence[str], config: Config) -> list[Seeded]:
    """Each name is NAME or SYSTEM/NAME; without names, all."""
    faults = [
        Seeded(system, name, fault)
        for system, settings in config.systems.items()
        for name, fault in settings.faults.items()
    ]
    for name in names:
        if not any(name in (fault.name, fault.title) for fault in faults):
            known = [fault.title if "/" in name else fault.name for fault in faults]
            listed = f" It has {', '.join(known)}." if known else " Add it under `faults:`."
            raise InputError(
                f'gherkube.yaml has no fault "{name}".{suggest(name, known) or listed}'
            )
    return [fault for fault in faults if not names or {fault.name, fault.title} & set(names)]


def mistakes_in(
    faults: Sequence[Seeded], collected: Sequence[ScenarioItem], config: Config
) -> Iterator[InputError]:
    """Unknown `caughtBy` ids, and patches that fit nothing."""
    at = Location(config.file) if config.file else None
    known = {name for item in collected for name in item.case.tag_values("id")}
    if any(name not in known for seeded in faults for name in seeded.fault.caught_by):
        known |= set(_ids_below(config.directory))
    for seeded in faults:
        for name in seeded.fault.caught_by:
            if name not in known:
                yield InputError(
                    f'Fault "{seeded.title}" is `caughtBy` "{name}", but no scenario is tagged '
                    f"@id:{name}.{suggest(name, sorted(known))}",
                    at=at,
                )
    for system in dict.fromkeys(seeded.system for seeded in faults if seeded.fault.patch):
        objects = read_system(system, config)
        for seeded in faults:
            try:
                if seeded.system == system:
                    varied(objects, seeded.fault, config.systems[system].images)
                    for form in filter(None, {patch.form for patch in seeded.fault.patch}):
                        read_form(system, form, config, seeded.fault)
            except InputError as error:
                yield InputError(f'Fault "{seeded.title}": {error.message}', at=at)


def _ids_below(directory: Path) -> Iterator[str]:
    """An id may belong to a feature file that this run did not collect."""
    for parent, directories, files in os.walk(directory):
        directories[:] = [name for name in directories if not name.startswith(".")]
        for name in files:
            if name.endswith(".feature"):
                for case in read_feature(Path(parent, name)).cases:
                    yield from case.tag_values("id")
