"""Behaviour-driven end-to-end tests for Kubernetes operators."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gherkube.checks.mismatch import ABSENT, Check, Mismatch
    from gherkube.checks.paths import FieldPath
    from gherkube.documents.manifests import Manifest
    from gherkube.errors import CheckFailed, Inconclusive, InputError
    from gherkube.kube.client import ApiError
    from gherkube.kube.objects import Object
    from gherkube.scenario.scenario import Scenario
    from gherkube.scenario.target import Target
    from gherkube.steps.definition import action, check, memory, trial

__all__ = [
    "ABSENT",
    "ApiError",
    "Check",
    "CheckFailed",
    "FieldPath",
    "Inconclusive",
    "InputError",
    "Manifest",
    "Mismatch",
    "Object",
    "Scenario",
    "Target",
    "action",
    "check",
    "memory",
    "trial",
]

_HOMES = {
    "checks.mismatch": ("ABSENT", "Check", "Mismatch"),
    "checks.paths": ("FieldPath",),
    "documents.manifests": ("Manifest",),
    "errors": ("CheckFailed", "Inconclusive", "InputError"),
    "kube.client": ("ApiError",),
    "kube.objects": ("Object",),
    "scenario.scenario": ("Scenario",),
    "scenario.target": ("Target",),
    "steps.definition": ("action", "check", "memory", "trial"),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, since pytest loads this package in everybody's test runs."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"gherkube.{home}"), name)
    raise AttributeError(f"module 'gherkube' has no attribute '{name}'")
