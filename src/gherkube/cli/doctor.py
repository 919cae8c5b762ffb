"""`gherkube doctor`: what this machine can run, and how to fix the rest. It starts no cluster."""

from __future__ import annotations

import argparse
import platform
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gherkube.cli.settings import config_of
from gherkube.clusters import programs
from gherkube.config.model import ClusterSettings, Config, Provider
from gherkube.errors import ExitStatus, GherkubeError, shown_path
from gherkube.providers import existing
from gherkube.providers.kind.cluster import installed_kind
from gherkube.providers.kind.configuration import compose
from gherkube.providers.kind.engine import find_engine
from gherkube.providers.kind.references import canonical
from gherkube.providers.local.providing import find_sandbox

Examination = Callable[[ClusterSettings], Iterator[str]]
"""Yields findings, and raises at the first that keeps the provider from running."""


def doctor(config: Config) -> int:
    settings = config.cluster
    print(f"Machine: {sys.platform} {platform.machine()}, Python {platform.python_version()}")
    print(f"Cache: {programs.cache_directory()}")
    examinations: dict[Provider, Examination] = {
        "local": _local,
        "kind": _kind,
        "existing": _existing,
    }
    status = ExitStatus.PASSED
    for provider, examine in examinations.items():
        is_configured = provider == settings.provider
        findings, verdict = [], "can run"
        try:
            for finding in examine(settings):
                findings.append(finding)
        except GherkubeError as error:
            findings.append(str(error))
            verdict = "cannot run"
            if is_configured:
                status = ExitStatus.COULD_NOT_START
        print(f"\n{provider}{' (configured)' if is_configured else ''}: {verdict}")
        print(textwrap.indent("\n".join(findings), "  "))
    return status


def _local(settings: ClusterSettings) -> Iterator[str]:
    yield from _programs(programs.CONTROL_PLANE, settings)
    bwrap, problem = find_sandbox(settings)
    if bwrap:
        yield "Pods run in a sandbox."
        return
    yield f"Pods get no sandbox: {problem}"
    if settings.allow_unsandboxed_pods:
        yield "Pods with volumes run as plain processes, as cluster.allowUnsandboxedPods allows."
    else:
        yield (
            "Pods with volumes are refused. Install bubblewrap and allow user namespaces, "
            "use --cluster kind, or set cluster.allowUnsandboxedPods."
        )


def _kind(settings: ClusterSettings) -> Iterator[str]:
    engine = find_engine()
    yield f"The engine is {engine.name}."
    if kind := installed_kind(settings):
        yield f"kind is {kind}."
    else:
        yield from _programs(["kind"], settings)
    for image in dict.fromkeys(node["image"] for node in compose(settings, Path())["nodes"]):
        state = "is present" if engine.image_id(canonical(image)) else "will be pulled"
        yield f"The node image {image.partition('@')[0]} {state}."


def _existing(settings: ClusterSettings) -> Iterator[str]:
    files = [file for file in existing.kubeconfig_files(settings) if file.exists()]
    if files and settings.provider != "existing" and not programs.is_cached("kubectl", settings):
        yield from _programs(["kubectl"], settings)
        yield f"The contexts in {', '.join(map(shown_path, files))} are unchecked until then."
    else:
        yield f"It would use {existing.describe(existing.resolve(settings))}."
        yield "That cluster was not contacted."


def _programs(names: Sequence[str], settings: ClusterSettings) -> Iterator[str]:
    for name in names:
        programs.require_obtainable(name, settings)
    if present := [name for name in names if programs.is_cached(name, settings)]:
        yield f"Present: {', '.join(present)}."
    if absent := [name for name in names if name not in present]:
        yield f"Fetched on first use: {', '.join(absent)}."


def run_doctor(given: argparse.Namespace) -> int:
    return doctor(config_of(given))
