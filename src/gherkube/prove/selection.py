"""Selects the faults that `prove` tries and their scenarios, and validates the faults."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gherkube.config.model import Config, Fault
from gherkube.documents.features import read_feature
from gherkube.errors import InputError, Location, suggest
from gherkube.plugin.items import ScenarioItem
from gherkube.systems.manifests.forms import read_form
from gherkube.systems.manifests.overrides import with_variation
from gherkube.systems.manifests.sources import has_chart, read_system


@dataclass(frozen=True)
class ConfiguredFault:
    """A fault from gherkube.yaml, with its name and its system."""

    system: str
    name: str
    settings: Fault

    @property
    def title(self) -> str:
        return f"{self.system}/{self.name}"

    def applies_to(self, item: ScenarioItem, installed: Collection[str]) -> bool:
        """Whether a scenario that installs these systems is run against the fault."""
        if not self.settings.caught_by:
            return self.system in installed
        is_listed = not set(self.settings.caught_by).isdisjoint(item.case.tag_values("id"))
        return is_listed and (self.system in installed or not installed)

    def may_apply_to(self, item: ScenarioItem) -> bool:
        """Like `applies_to`, before the scenario has run. A custom step may install any system."""
        named = item.linted.systems
        return self.applies_to(
            item, named if named and not item.linted.has_own_steps else [self.system]
        )


def select_faults(names: Sequence[str], config: Config) -> list[ConfiguredFault]:
    """Return the faults with these names, each NAME or SYSTEM/NAME. Without names, all."""
    faults = [
        ConfiguredFault(system, name, settings)
        for system in config.systems
        for name, settings in config.systems[system].faults.items()
    ]
    for name in names:
        if not any(name in (fault.name, fault.title) for fault in faults):
            known = [fault.title if "/" in name else fault.name for fault in faults]
            listed = f" It has {', '.join(known)}." if known else " Add it under `faults:`."
            advice = suggest(name, known) or listed
            raise InputError(f'gherkube.yaml has no fault "{name}".{advice}')
    return [fault for fault in faults if not names or {fault.name, fault.title} & set(names)]


def scenarios_for(
    faults: Sequence[ConfiguredFault], items: Sequence[ScenarioItem]
) -> list[ScenarioItem]:
    return [item for item in items if any(fault.may_apply_to(item) for fault in faults)]


def validate_faults(
    faults: Sequence[ConfiguredFault], collected: Sequence[ScenarioItem], config: Config
) -> Iterator[InputError]:
    """Yield an error for each unknown `caughtBy` id, and each patch that cannot be applied."""
    at = Location(config.file) if config.file else None
    known = {name for item in collected for name in item.case.tag_values("id")}
    if any(name not in known for fault in faults for name in fault.settings.caught_by):
        known |= set(_ids_below(config.directory))
    for fault in faults:
        for name in fault.settings.caught_by:
            if name not in known:
                yield InputError(
                    f'Fault "{fault.title}" is `caughtBy` "{name}", but no scenario is tagged '
                    f"@id:{name}.{suggest(name, sorted(known))}",
                    at=at,
                )
    for system in dict.fromkeys(fault.system for fault in faults if fault.settings.patch):
        # What a chart holds is known only with a cluster, where the installation checks it.
        objects = None if has_chart(system, config) else read_system(system, config)
        for fault in faults:
            try:
                if fault.system == system:
                    if objects is not None:
                        with_variation(objects, fault.settings, config.systems[system].images)
                    for form in filter(None, {patch.form for patch in fault.settings.patch}):
                        read_form(system, form, config, fault.settings)
            except InputError as error:
                yield InputError(f'Fault "{fault.title}": {error.message}', at=at)


def _ids_below(directory: Path) -> Iterator[str]:
    """Yield the ids of all scenarios below a directory, collected by this run or not."""
    for parent, directories, files in os.walk(directory):
        directories[:] = [name for name in directories if not name.startswith(".")]
        for name in files:
            if name.endswith(".feature"):
                for case in read_feature(Path(parent, name)).cases:
                    yield from case.tag_values("id")
