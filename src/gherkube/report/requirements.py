"""Groups the scenarios of a suite, those that did not run too, by requirement and by feature."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from gherkube.report.entries import ScenarioResult, Status
from gherkube.report.outline import WORST_FIRST, all_scenarios
from gherkube.report.record import Record
from gherkube.report.warnings import unacknowledged

_MOST_TITLES = 3


@dataclass
class Group:
    """Some scenarios, and their worst outcome."""

    scenarios: list[ScenarioResult] = field(default_factory=list, kw_only=True)

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.scenarios)

    @property
    def status(self) -> Status:
        return next(status for status in WORST_FIRST if self.counts[status])


@dataclass
class Requirement(Group):
    """The scenarios of one `@id:`, in any file. Without an id, those of a Rule, or a single one."""

    id: str

    @property
    def titles(self) -> list[str]:
        titles = list(dict.fromkeys(result.rule or result.name for result in self.scenarios))
        if len(titles) <= _MOST_TITLES:
            return titles
        return [*titles[: _MOST_TITLES - 1], f"and {len(titles) - _MOST_TITLES + 1} more"]

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(result.feature or result.file for result in self.scenarios))

    @property
    def has_warning(self) -> bool:
        return any(unacknowledged(result.warnings) for result in self.scenarios)


@dataclass
class Feature(Group):
    """The scenarios of one file."""

    name: str
    file: str

    @property
    def ids(self) -> list[str]:
        return sorted({id_ for r in self.scenarios for id_ in r.requirements}, key=_in_order)


def requirements_of(record: Record) -> list[Requirement]:
    """List the ids in order, and then what has none. A scenario counts for each of its ids."""
    found: dict[object, Requirement] = {}
    for result in all_scenarios(record):
        for id_ in dict.fromkeys(result.requirements) or [""]:
            key = id_ or (result.file, result.rule or result.line)
            found.setdefault(key, Requirement(id_)).scenarios.append(result)
    return sorted(found.values(), key=lambda each: (not each.id, _in_order(each.id)))


def features_of(record: Record) -> list[Feature]:
    found: dict[str, Feature] = {}
    for result in all_scenarios(record):
        feature = found.setdefault(result.file, Feature(result.feature or result.file, result.file))
        feature.scenarios.append(result)
    return list(found.values())


def left_out_of(record: Record) -> list[str]:
    """Name what a filter left out: each feature, with a count unless that is all of it."""
    left_out = Counter(result.file for result in record.scope.left_out)
    return [
        each.name + (f" ({count} of {len(each.scenarios)})" if count < len(each.scenarios) else "")
        for each in (features_of(record) if left_out else ())
        if (count := left_out[each.file])
    ]


def _in_order(id_: str) -> list[tuple[int, str]]:
    """Sort O2 before O10."""
    parts = re.split(r"([0-9]+)", id_.casefold())
    return [(len(part), part) if n % 2 else (0, part) for n, part in enumerate(parts)]
