"""Describes a run for its record: the commit, how much of the suite ran, and the systems."""

import contextlib
import dataclasses
import hashlib
import itertools
import os
import re
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest

from gherkube import process
from gherkube.clusters.base import REAL_PODS
from gherkube.documents.text import read_text
from gherkube.errors import GherkubeError, GherkubeWarning, shown_path
from gherkube.plugin.feature_files import collectable_files, feature_files, real_path
from gherkube.plugin.items import ScenarioItem, planned_result
from gherkube.plugin.options import Options
from gherkube.plugin.suite_outline import outline_suite
from gherkube.report.entries import (
    ClusterInfo,
    Environment,
    RunInfo,
    ScenarioResult,
    Scope,
    SystemInfo,
)
from gherkube.report.record import RECORD_NAME
from gherkube.run.run import Run
from gherkube.steps.shared import shared_step_files
from gherkube.systems.install.state import Installation

_PYTEST_FILTERS = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--lf",
    "stepwise": "--stepwise",
}
_NOT_OF_A_SUITE = {"__pycache__", "node_modules", "vendor"}
_MOST_PATHS = 5


def run_info(id_: str, provider: str, root: Path, options: Options) -> RunInfo:
    """Describe the run. The commit and versions are looked up only for a report or baseline."""
    info = RunInfo(id_, time.time(), provider)
    if options.reports:
        info.harness, info.suite = version("gherkube"), root.name
        info.config = _within(root, options.config.file) if options.config.file else None
        if file := options.config.file:  # as text, since Git may convert the ends of lines
            info.config_digest = _short_digest(read_text(file))
        info.timeout, variables = options.config.timeout, options.config.variables
        info.variables = {name: _short_digest(repr((name, v))) for name, v in variables.items()}
        with contextlib.suppress(GherkubeError):  # no Git, no repository or no commit
            info.commit, info.dirty = _commit(root, options.reports)
    return info


def scope_of(
    config: pytest.Config,
    options: Options,
    collected: Sequence[pytest.Item],
    selected: Sequence[pytest.Item],
    own: Sequence[pytest.Item],
    left_out: Sequence[Path],
) -> Scope:
    """Describe how much of the suite runs. `own` is this shard's part of `selected`.

    `left_out` are the feature files below the given paths that pytest passed over.
    """
    scope = shard_scope(options)
    if not options.reports:
        return scope
    read = {item.path.resolve() for item in collected if isinstance(item, ScenarioItem)}
    root = config.rootpath.resolve()
    features = _suite_features(config, read)
    files = {*features, *shared_step_files(root, options.config.directory)}
    if (directory := root / "features").is_dir():
        files |= set(_files_below(directory, options.reports.resolve()))
        left_out = list(feature_files(directory))
    digest = hashlib.sha256()
    for name, file in sorted((_within(root, file), file) for file in files):
        with contextlib.suppress(OSError):
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(file.read_bytes()).digest())
    scope.features_digest = f"sha256:{digest.hexdigest()}"
    scope.left_out, scope.elsewhere = _stubs(collected, selected), _stubs(selected, own)
    scope.filters = list(_filters(config, read, features))
    scope.hidden_files = [_within(root, f) for f in left_out if real_path(f) not in features]
    if scope.left_out and not scope.filters:
        scope.filters = [f"{len(selected)} of {len(collected)} scenarios"]
    outline_suite(scope, config, collected, features, options.config.variables)
    return scope


def shard_scope(options: Options) -> Scope:
    shard = options.shard
    return Scope(shards=[shard[0]], shard_count=shard[1]) if shard else Scope()


def environment_of(run: Run, kubernetes: str = "") -> Environment:
    """Describe the cluster and the systems. Give `kubernetes` if its version is known already."""
    kubernetes = kubernetes or _version_of(run.on_started_clusters[0])
    clusters = [
        ClusterInfo(
            each.cluster_name,
            each.cluster.provider,
            _version_of(each),
            REAL_PODS in each.cluster.capabilities,
        )
        for each in run.on_each_cluster[1:]
        if each.has_cluster
    ]
    systems = []
    for name, settings in run.config.systems.items():
        own = (each for each in run.on_started_clusters if each.cluster_name == settings.cluster)
        states = filter(None, (Installation.load(e.cluster.files.system(name).state) for e in own))
        of_run = [(use, state) for state in states for use in state.uses if use["run"] == run.id]
        # If it failed to start on any copy of the cluster, that is what counts.
        of_run.sort(key=lambda pair: not pair[0]["started"])
        uses = {use["release"]: (use, state) for use, state in of_run}
        for release in (each for each in (None, *settings.releases) if each in uses):
            (use, state), description = uses[release], settings.at_release(release).description
            digest = use["manifests_digest"] and f"sha256:{use['manifests_digest']}"
            info = SystemInfo(name, description, digest, use["images"], release=release)
            info.simulated_pods, info.preinstalled = use["simulated_pods"], state.preinstalled
            info.started, info.unserved = use["started"], use["unserved"]
            info.cluster = settings.cluster if run.config.clusters else ""
            systems.append(info)
    return Environment(kubernetes, REAL_PODS in run.cluster.capabilities, systems, clusters)


def _version_of(run: Run) -> str:
    with contextlib.suppress(GherkubeError):
        return str(run.cluster.client.request("GET", "/version", patience=0).json()["gitVersion"])
    return ""


def source_warnings(run: Run) -> Iterator[GherkubeWarning]:
    """Yield the warnings that reading the sources of this run's systems gave."""
    found: list[dict[str, Any]] = []
    for each, name in itertools.product(run.on_started_clusters, run.config.systems):
        state = Installation.load(each.cluster.files.system(name).state)
        if state and run.id in state.runs:
            found += [fields for fields in state.warnings if fields not in found]
    for fields in found:
        yield GherkubeWarning(**fields).acknowledged(run.config.acknowledge)


def _short_digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()[:8]}"


def _commit(root: Path, report: Path) -> tuple[str, bool]:
    def git(*arguments: str) -> str:
        return process.run(["git", "--no-optional-locks", *arguments], cwd=root, timeout=30).stdout

    top, commit = git("rev-parse", "--show-toplevel", "HEAD").splitlines()
    changes = git("status", "--porcelain", "-z", "--untracked-files=all").split("\0")
    untracked = [Path(top, change[3:]) for change in changes if change.startswith("?? ")]
    reports = {report.resolve(), *(file.parent for file in untracked if file.name == RECORD_NAME)}
    reports -= {root.resolve(), *root.resolve().parents}
    added = [f for f in untracked if reports.isdisjoint(f.parents) and "__pycache__" not in f.parts]
    return commit, bool(added) or any(change and change[:2] != "??" for change in changes)


def _suite_features(config: pytest.Config, read: set[Path]) -> set[Path]:
    """List what a bare run reads or, without features/, each feature file below the root."""
    if (config.rootpath / "features").is_dir():
        files = collectable_files(config, config.rootpath / "features")
    else:
        files = collectable_files(config, config.rootpath, "vendor")
    beside = {file.parent for file in read - files}
    siblings = {f.resolve() for directory in beside for f in directory.glob("[!.]*.feature")}
    return files | read | siblings


def _files_below(top: Path, report: Path) -> Iterator[Path]:
    for directory, subdirectories, names in os.walk(top):
        is_foreign = RECORD_NAME in names or "pyvenv.cfg" in names or Path(directory) == report
        if is_foreign and Path(directory) != top:
            subdirectories.clear()
            continue
        subdirectories[:] = [s for s in subdirectories if s[0] != "." and s not in _NOT_OF_A_SUITE]
        yield from (real_path(Path(directory, name)) for name in names if name[0] != ".")


def _filters(config: pytest.Config, read: set[Path], features: set[Path]) -> Iterator[str]:
    if (tags := config.getoption("gherkube_tags")) is not None:
        yield f"--tags {tags}"
    for name, flag in _PYTEST_FILTERS.items():
        if value := config.getoption(name, None):
            words = [] if value is True else value if isinstance(value, list) else [value]
            yield " ".join([flag, *words])
    yield from (path for path in config.args if "::" in path)
    written = map(str, config.invocation_params.args)  # collection took the lines off `args`
    yield from (word for word in written if re.fullmatch(r".*\.feature(:\d+)+", word))
    if features - read:
        names = [shown_path(Path(path)) for path in config.args]
        named = f" ({', '.join(names)})" if 0 < len(names) <= _MOST_PATHS else ""
        yield f"{len(read)} of {len(features)} feature files{named}"


def _stubs(items: Sequence[pytest.Item], kept: Sequence[pytest.Item]) -> list[ScenarioResult]:
    known = set(kept)
    others = (planned_result(item) for item in items if item not in known)
    return [dataclasses.replace(result, steps=[], warnings=[], description="") for result in others]


def _within(root: Path, file: Path) -> str:
    return Path(os.path.relpath(file, root)).as_posix()
