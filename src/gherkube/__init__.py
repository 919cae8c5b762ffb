"""Behaviour-driven end-to-end tests for Kubernetes operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gherkube.checks.conditions import has_condition
    from gherkube.checks.mismatch import Check, Mismatch
    from gherkube.checks.paths import FieldPath
    from gherkube.checks.rollout import rolled_out
    from gherkube.checks.segments import ABSENT, Segments
    from gherkube.checks.staleness import stale_condition
    from gherkube.config.model import Patch, Variation
    from gherkube.documents.manifests import Manifest
    from gherkube.errors import (
        CheckFailed,
        CleanupFailed,
        GherkubeError,
        Inconclusive,
        InputError,
        Location,
        SetupError,
        SystemCrashed,
    )
    from gherkube.kube.api import Ref
    from gherkube.kube.audit import Request
    from gherkube.kube.client import ApiError, Unreachable
    from gherkube.kube.discovery import Kind
    from gherkube.kube.objects import Object, is_terminating
    from gherkube.rbac.permissions import Permission
    from gherkube.scenario.events import EventPattern
    from gherkube.scenario.expect.manifests import ShippedManifests
    from gherkube.scenario.expect.state import Seen
    from gherkube.scenario.scenario import Scenario
    from gherkube.scenario.system_handle import SystemHandle
    from gherkube.scenario.target import AnyOf, Quantifier, Target
    from gherkube.scenario.variables import ScenarioVariables
    from gherkube.steps.definition import action, check, memory, trial

__all__ = [
    "ABSENT",
    "AnyOf",
    "ApiError",
    "Check",
    "CheckFailed",
    "CleanupFailed",
    "EventPattern",
    "FieldPath",
    "GherkubeError",
    "Inconclusive",
    "InputError",
    "Kind",
    "Location",
    "Manifest",
    "Mismatch",
    "Object",
    "Patch",
    "Permission",
    "Quantifier",
    "Ref",
    "Request",
    "Scenario",
    "ScenarioVariables",
    "Seen",
    "Segments",
    "SetupError",
    "ShippedManifests",
    "SystemCrashed",
    "SystemHandle",
    "Target",
    "Unreachable",
    "Variation",
    "action",
    "check",
    "has_condition",
    "is_terminating",
    "memory",
    "rolled_out",
    "stale_condition",
    "trial",
]

_MODULES = {
    "checks.conditions": ("has_condition",),
    "checks.mismatch": ("Check", "Mismatch"),
    "checks.paths": ("FieldPath",),
    "checks.rollout": ("rolled_out",),
    "checks.segments": ("ABSENT", "Segments"),
    "checks.staleness": ("stale_condition",),
    "config.model": ("Patch", "Variation"),
    "documents.manifests": ("Manifest",),
    "errors": (
        "CheckFailed",
        "CleanupFailed",
        "GherkubeError",
        "Inconclusive",
        "InputError",
        "Location",
        "SetupError",
        "SystemCrashed",
    ),
    "kube.api": ("Ref",),
    "kube.audit": ("Request",),
    "kube.client": ("ApiError", "Unreachable"),
    "kube.discovery": ("Kind",),
    "kube.objects": ("Object", "is_terminating"),
    "rbac.permissions": ("Permission",),
    "scenario.events": ("EventPattern",),
    "scenario.expect.manifests": ("ShippedManifests",),
    "scenario.expect.state": ("Seen",),
    "scenario.scenario": ("Scenario",),
    "scenario.system_handle": ("SystemHandle",),
    "scenario.target": ("AnyOf", "Quantifier", "Target"),
    "scenario.variables": ("ScenarioVariables",),
    "steps.definition": ("action", "check", "memory", "trial"),
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, since pytest loads this package in everybody's runs."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"gherkube.{module}"), name)
    raise AttributeError(f"module 'gherkube' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(__all__)
