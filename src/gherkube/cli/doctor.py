"""`gherkube doctor`: what this machine can run, and how to fix the rest. It starts no cluster."""

import argparse
import platform
import sys
import textwrap

from gherkube.cli.settings import config_of
from gherkube.clusters import lifecycle, programs
from gherkube.config.model import Config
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
        findings, verdict = [], "can run"
        try:
            for finding in lifecycle.provider_class(provider).diagnose(settings):
                findings.append(finding)
        except GherkubeError as error:
            findings.append(str(error))
            verdict = "cannot run"
            if is_configured:
                status = ExitStatus.COULD_NOT_START
        print(f"\n{provider}{' (configured)' if is_configured else ''}: {verdict}")
        print(textwrap.indent("\n".join(findings), "  "))
    return status


def run_doctor(given: argparse.Namespace) -> int:
    return doctor(config_of(given))
