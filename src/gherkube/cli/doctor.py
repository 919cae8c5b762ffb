"""`gherkube doctor`: what this machine can run, and how to fix the rest. It starts no cluster."""

import argparse
import platform
import sys
import textwrap

from gherkube.cli.settings import config_of
from gherkube.clusters import lifecycle, programs
from gherkube.config.model import ClusterSettings, Config
from gherkube.config.providers import provider_names
from gherkube.errors import ExitStatus, GherkubeError


def doctor(config: Config) -> int:
    """Print each provider's findings. Fails only if the configured one cannot run."""
    settings = config.cluster
    print(f"Machine: {sys.platform} {platform.machine()}, Python {platform.python_version()}")
    print(f"Cache: {programs.cache_directory()}")
    status = ExitStatus.PASSED
    for provider in provider_names():
        is_configured = provider == settings.provider
        title = f"{provider}{' (configured)' if is_configured else ''}"
        if not _can_run(provider, settings, title) and is_configured:
            status = ExitStatus.COULD_NOT_START
    for name, own in config.clusters.items():
        if not _can_run(own.provider, own, f'cluster "{name}" ({own.provider})'):
            status = ExitStatus.COULD_NOT_START
    return status


def _can_run(provider: str, settings: ClusterSettings, title: str) -> bool:
    """Print a provider's findings, and tell whether it can run."""
    findings, can_run = [], True
    try:
        for finding in lifecycle.provider_class(provider).diagnose(settings):
            findings.append(finding)
    except GherkubeError as error:
        findings.append(str(error))
        can_run = False
    print(f"\n{title}: {'can run' if can_run else 'cannot run'}")
    print(textwrap.indent("\n".join(findings), "  "))
    return can_run


def run_doctor(given: argparse.Namespace) -> int:
    return doctor(config_of(given))
