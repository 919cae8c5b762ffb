"""Turns a system's log lines, and its denials in the audit log, into timeline entries."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from gherkube.rbac.permissions import Permission
from gherkube.report.entries import TimelineEntry
from gherkube.scenario.state import ScenarioState

MAX_LOG_LINES = 100
_MAX_LOG_CHARACTERS = 2_000_000
_MAX_LINE_CHARACTERS = 2000
_ISO_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_KLOG_TIME = re.compile(r"[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d+)")
_EPOCH_TIME = re.compile(r'"ts": ?(\d{10}(?:\.\d+)?)[,}]')
_SCENARIO_NAMESPACE = re.compile(r"\bgherkube-([a-z][a-z0-9]{7})\b(?!-)")


def log_entries(state: ScenarioState, system: str, began: float) -> Iterator[TimelineEntry]:
    """Yield the lines that a system logged since `began`, except those about other scenarios."""
    # Masked before it is split, since a secret may span several lines.
    log = state.run.masker.text(state.systems[system].log.read())[-_MAX_LOG_CHARACTERS:]
    now, when, is_unrelated = time.time(), 0.0, False
    for line in log.splitlines():
        if timestamp := log_time(line, now):  # a line without one continues the line before
            when, is_unrelated = timestamp, _is_about_other_scenario(line, state.namespace.id)
        earliest = int(began) if when.is_integer() else began
        if line.strip() and not is_unrelated and not 0 < when < earliest:
            text = line[:_MAX_LINE_CHARACTERS]
            yield TimelineEntry("log", when and max(when, began), system, text)


def log_time(line: str, now: float) -> float | None:
    """Parse a log line's timestamp: RFC 3339 or similar, klog's, or zap's epoch seconds."""
    if found := _EPOCH_TIME.search(line):
        return float(found[1])
    if found := _KLOG_TIME.match(line):
        written = f"{time.gmtime(now).tm_year}-{found[1]}-{found[2]}T{found[3]}"
    elif found := _ISO_TIME.search(line):
        written = found[0].replace("/", "-")
    else:
        return None
    try:
        moment = datetime.fromisoformat(written)
        # Without a zone it is UTC in a container, but may be local time in a host process.
        candidates = [moment] if moment.tzinfo else [moment.replace(tzinfo=UTC), moment]
        return min((each.timestamp() for each in candidates), key=lambda t: abs(t - now))
    except (ValueError, OverflowError):
        return None


def denial_entries(state: ScenarioState) -> Iterator[TimelineEntry]:
    """Yield the requests that were denied during the scenario. Needs an audit log."""
    systems = state.systems
    for name in systems.names if systems.has_audit_log else ():
        for request in systems.requests(name):
            if request.denied and not _is_about_other_scenario(request.uri, state.namespace.id):
                permission = Permission(request.verb, request.group, request.resource)
                user = request.impersonated or request.user
                when = datetime.fromisoformat(request.received).timestamp()
                text = f"Denied: {permission} as {user} ({request.uri.partition('?')[0]})"
                yield TimelineEntry("denial", when, name, text)


def _is_about_other_scenario(text: str, scenario_id: str) -> bool:
    """Whether a log line or URI names another scenario's namespace, and not this scenario."""
    return scenario_id not in text and bool(_SCENARIO_NAMESPACE.search(text))
