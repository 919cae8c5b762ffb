"""Behaviour-driven end-to-end tests for Kubernetes operators."""

TYPE_CHECKING = False  # importing typing would delay the command's handling of Ctrl-C
if TYPE_CHECKING:  # `as` marks a name as exported
    from typing import Any

    from gherkube.checks.conditions import has_condition as has_condition
    from gherkube.checks.mismatch import Check as Check
    from gherkube.checks.mismatch import Mismatch as Mismatch
    from gherkube.checks.paths import FieldPath as FieldPath
    from gherkube.checks.rollout import rolled_out as rolled_out
    from gherkube.checks.segments import ABSENT as ABSENT
    from gherkube.checks.segments import Segments as Segments
    from gherkube.checks.staleness import stale_condition as stale_condition
    from gherkube.config.model import Patch as Patch
    from gherkube.config.model import Variation as Variation
    from gherkube.documents.manifests import Manifest as Manifest
    from gherkube.errors import CheckFailed as CheckFailed
    from gherkube.errors import CleanupFailed as CleanupFailed
    from gherkube.errors import GherkubeError as GherkubeError
    from gherkube.errors import Inconclusive as Inconclusive
    from gherkube.errors import InputError as InputError
    from gherkube.errors import Location as Location
    from gherkube.errors import SetupError as SetupError
    from gherkube.errors import SystemCrashed as SystemCrashed
    from gherkube.kube.api import Ref as Ref
    from gherkube.kube.audit import Request as Request
    from gherkube.kube.client import ApiError as ApiError
    from gherkube.kube.client import Unreachable as Unreachable
    from gherkube.kube.discovery import Kind as Kind
    from gherkube.kube.objects import Object as Object
    from gherkube.kube.objects import is_terminating as is_terminating
    from gherkube.rbac.permissions import Permission as Permission
    from gherkube.scenario.events import EventPattern as EventPattern
    from gherkube.scenario.expect.manifests import ShippedManifests as ShippedManifests
    from gherkube.scenario.expect.state import Seen as Seen
    from gherkube.scenario.scenario import Scenario as Scenario
    from gherkube.scenario.system_handle import SystemHandle as SystemHandle
    from gherkube.scenario.target import AnyOf as AnyOf
    from gherkube.scenario.target import Quantifier as Quantifier
    from gherkube.scenario.target import Target as Target
    from gherkube.scenario.variables import ScenarioVariables as ScenarioVariables
    from gherkube.steps.definition import action as action
    from gherkube.steps.definition import check as check
    from gherkube.steps.definition import memory as memory
    from gherkube.steps.definition import trial as trial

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


def __getattr__(name: str) -> "Any":
    """Import a public name on first use, since pytest loads this package in everybody's runs."""
    from importlib import import_module

    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"gherkube.{module}"), name)
    raise AttributeError(f"module 'gherkube' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted(name for names in _MODULES.values() for name in names)


if not TYPE_CHECKING:  # a type checker would read a computed list as empty
    __all__ = __dir__()
