"""Recognises what a shared system did for another scenario."""

from __future__ import annotations

import re

_SCENARIO_NAMESPACE = re.compile(r"\bgherkube-([a-z][a-z0-9]{7})\b(?!-)")


def is_about_other_scenario(text: str, scenario_id: str) -> bool:
    """Whether a log line or URI names another scenario's namespace, and not this scenario."""
    return scenario_id not in text and bool(_SCENARIO_NAMESPACE.search(text))
