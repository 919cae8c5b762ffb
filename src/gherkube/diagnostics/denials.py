"""Turns the systems' denied requests into timeline entries."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from gherkube.diagnostics.other_scenarios import is_about_other_scenario
from gherkube.rbac.permissions import Permission
from gherkube.report.entries import TimelineEntry
from gherkube.scenario.state import ScenarioState


def denial_entries(state: ScenarioState) -> Iterator[TimelineEntry]:
    """Yield the requests that were denied during the scenario. Needs an audit log."""
    systems = state.systems
    for name in systems.names if systems.has_audit_log else ():
        for request in systems.requests(name):
            if request.denied and not is_about_other_scenario(request.uri, state.namespace.id):
                permission = Permission(request.verb, request.group, request.resource)
                user = request.impersonated or request.user
                when = datetime.fromisoformat(request.received).timestamp()
                text = f"Denied: {permission} as {user} ({request.uri.partition('?')[0]})"
                yield TimelineEntry("denial", when, name, text)
