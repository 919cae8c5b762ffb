"""Merges the records of shards into one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from gherkube.errors import ExitStatus, InputError
from gherkube.report.entries import Environment, RunEnd, Scope, SystemInfo
from gherkube.report.record import Record

T = TypeVar("T")
Parts = Mapping[Path, Record]

_MUST_AGREE: dict[str, Callable[[Record], object]] = {
    "commits": lambda record: record.info.commit or "none",
    "feature files": lambda record: record.scope.features_digest,
    "numbers of shards": lambda record: record.scope.shard_count or "not sharded",
}
_SHOULD_AGREE: dict[str, Callable[[Record], object]] = {
    "providers": lambda record: record.info.provider,
    "Kubernetes versions": lambda record: record.environment.kubernetes,
    "configs": lambda record: record.info.config,
    "configs, by content": lambda record: record.info.config_digest,
    "time-outs": lambda record: record.info.timeout and f"{record.info.timeout:g} s",
    "filters": lambda record: "; ".join(record.scope.filters) or "none",
}


def merge(parts: Parts) -> Record:
    """Merge shards, refusing those of different runs or that overlap. Note lesser differences."""
    for what, value_of in _MUST_AGREE.items():
        if len(_distinct(map(value_of, parts.values()))) > 1:
            found = "".join(f"\n  {path}: {value_of(part)}" for path, part in parts.items())
            raise InputError(f"These are not shards of one run. They have different {what}:{found}")
    _refuse_overlap(parts)
    records = sorted(parts.values(), key=lambda record: record.scope.shards)
    merged = Record(
        dataclasses.replace(
            records[0].info,
            id="+".join(record.info.id for record in records),
            started=min(record.info.started for record in records),
            provider=" and ".join(_distinct(record.info.provider for record in records)),
            dirty=any(record.info.dirty for record in records),
        )
    )
    for record in records:
        merged.scenarios |= record.scenarios
        merged.baseline = merged.baseline or record.baseline
        merged.warnings = _distinct([*merged.warnings, *record.warnings])
        # A passed section never replaces a failed one.
        merged.sections |= {
            title: section
            for title, section in record.sections.items()
            if title not in merged.sections or merged.sections[title].holds
        }
    for record in records:
        for result in record.scope.elsewhere:
            absent = dataclasses.replace(result, reason="its shard is missing")
            merged.scenarios.setdefault(result.id, absent)
    merged.scope = _scope(records, set(merged.scenarios))
    merged.environment = _environment(records)
    merged.end = _end(records, merged)
    return merged


def _refuse_overlap(parts: Parts) -> None:
    directories: dict[str, Path] = {}
    for directory, record in parts.items():
        shards = [f"shard {n}/{record.scope.shard_count}" for n in record.scope.shards]
        for item in [*shards, *record.scenarios]:
            if directories.setdefault(item, directory) != directory:
                raise InputError(
                    f"{directories[item]} and {directory} both contain {item}. Name each shard "
                    "once, and merge the shards of each cluster separately."
                )


def _scope(records: list[Record], present: set[str]) -> Scope:
    scopes = [record.scope for record in records]
    values = {what: _distinct(map(value_of, records)) for what, value_of in _SHOULD_AGREE.items()}
    for (name, _), system in _systems(records).items():
        title = f'manifests of system "{name}"{system[0].at_release}'
        values[title] = _distinct(f.manifests_digest for f in system)
    variables = [r.info.variables for r in records if r.info.variables is not None]
    for name in sorted({name for each in variables for name in each}):
        values[f"values of ${{{name}}}"] = _distinct(v.get(name, "none") for v in variables)
    disagreements = [
        f"The shards have different {what}: {' and '.join(map(str, found))}."
        for what, found in values.items()
        if len(found) > 1
    ]
    left_out = {r.id: r for scope in scopes for r in scope.left_out if r.id not in present}
    return Scope(
        features_digest="".join(_distinct(scope.features_digest for scope in scopes)),
        filters=_distinct(each for scope in scopes for each in scope.filters),
        shards=sorted(number for scope in scopes for number in scope.shards),
        shard_count=scopes[0].shard_count,
        left_out=list(left_out.values()),
        is_merged=True,
        hidden_files=_distinct(file for scope in scopes for file in scope.hidden_files),
        lists_unread_files=any(scope.lists_unread_files for scope in scopes),
        descriptions=_distinct(each for scope in scopes for each in scope.descriptions),
        disagreements=_distinct([*(d for s in scopes for d in s.disagreements), *disagreements]),
    )


def _systems(records: list[Record]) -> dict[tuple[str, str | None], list[SystemInfo]]:
    systems: dict[tuple[str, str | None], list[SystemInfo]] = {}
    for system in (system for record in records for system in record.environment.systems):
        systems.setdefault((system.name, system.release), []).append(system)
    return systems


def _environment(records: list[Record]) -> Environment:
    reached = [record.environment for record in records if record.environment.kubernetes]
    systems = [
        SystemInfo(
            name,
            " and ".join(_distinct(f.description for f in system)),
            ", ".join(_distinct(f.manifests_digest for f in system)),
            # Each machine builds its own images, so their ids may differ.
            {
                image: ", ".join(_distinct(f.images.get(image) or "" for f in system)) or None
                for each in system
                for image in each.images
            },
            _distinct(pod for f in system for pod in f.simulated_pods),
            any(f.preinstalled for f in system),
            all(f.started for f in system),
            release,
            _distinct(line for f in system for line in f.unserved),
            system[0].cluster,
        )
        for (name, release), system in _systems(records).items()
    ]
    versions = " and ".join(_distinct(each.kubernetes for each in reached))
    clusters = list(dict.fromkeys(cluster for each in reached for cluster in each.clusters))
    return Environment(versions, all(each.has_real_pods for each in reached), systems, clusters)


def _end(records: list[Record], merged: Record) -> RunEnd:
    ends = [r.end or RunEnd(r.info.started, ExitStatus.INTERRUPTED) for r in records]
    counts = merged.counts()
    # One shard may have had nothing to run; that matters only if none had.
    has_shown_nothing = counts["skipped"] == counts.total() or all(
        end.exit_status == ExitStatus.NOTHING_SELECTED for end in ends
    )
    bad = [
        end
        for end in ends
        if (end.exit_status or end.problems)
        and (has_shown_nothing or end.exit_status != ExitStatus.NOTHING_SELECTED)
    ]
    return RunEnd(
        max(end.finished for end in ends),
        int(max((end.exit_status for end in bad), default=ExitStatus.PASSED)),
        _distinct(problem for end in bad for problem in end.problems),
    )


def _distinct(values: Iterable[T]) -> list[T]:
    """Drop duplicates, and the empty values of shards that ended too early to learn them."""
    return list(dict.fromkeys(value for value in values if value))
