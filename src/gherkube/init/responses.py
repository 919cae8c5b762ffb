"""Reads from the cluster what the manager has done about a resource."""

import re
from collections import Counter
from collections.abc import Collection

from gherkube.checks.conditions import has_condition
from gherkube.init.findings import Owned, Response
from gherkube.kube.api import Api, Ref
from gherkube.kube.discovery import EVENTS, Kind
from gherkube.kube.objects import Object, is_terminating, namespace_of, uid_of

_GOOD_CONDITIONS = ("Ready", "Available", "Synced", "Reconciled", "Succeeded")
_GOOD_PHASES = ("Ready", "Running", "Active", "Available", "Succeeded")
_TELLING_KEYS = ("conditions", "phase", "state")
_RESERVED_WORDS = ("system", "file")


def word_for(kind: Kind, api: Api) -> str:
    """Name a kind as a sentence must: with its group only where the name alone would not do."""
    alike = {each.resource for each in api.discovery.all_kinds() if each.is_called(kind.name)}
    is_clear = len(alike) == 1 and kind.name.lower() not in _RESERVED_WORDS
    return kind.name if is_clear else f"{kind.plural}.{kind.group or kind.version + '.'}"


def response_to(
    api: Api, ref: Ref, created: Object, written: list[Kind], fixed_namespaces: Collection[str]
) -> Response:
    """Compare a resource with how it was created. `written` are the kinds that the manager wrote.

    A namespace that is not among the fixed ones is the scenario's, or is named after it.
    """
    obj = api.get(ref) or created
    namespace = ref.namespace if ref.namespace in fixed_namespaces else None
    response = Response(word_for(ref.kind, api), ref.name, namespace)
    given = created["metadata"].get("finalizers") or []
    response.finalizers = [f for f in obj["metadata"].get("finalizers") or [] if f not in given]
    # Whether a Job exists yet often depends on the clock.
    for kind in (kind for kind in written if kind.name != "Job"):
        children = [each for each in api.list(kind).items if _is_owned(each, by=created)]
        for where, count in sorted(Counter(namespace_of(c) or "" for c in children).items()):
            if where in ("", ref.namespace, *fixed_namespaces):
                shown = where if where in fixed_namespaces else None
                response.owned.append(Owned(word_for(kind, api), shown, count))
    _read_status(obj, created, response)
    events = api.list(EVENTS, ref.namespace or "default").items
    about = (e for e in events if e["involvedObject"].get("uid") == uid_of(created))
    response.event = next((event["reason"] for event in about if event.get("reason")), None)
    return response


def _read_status(obj: Object, created: Object, response: Response) -> None:
    status, defaults = obj.get("status"), created.get("status") or {}
    if not isinstance(status, dict):
        return
    if status.get("phase") in _GOOD_PHASES and status["phase"] != defaults.get("phase"):
        response.good_phase, response.status_key = status["phase"], "phase"
    conditions = status.get("conditions")
    if isinstance(conditions, list) and all(isinstance(each, dict) for each in conditions):
        response.conditions = [
            f"{c.get('type')}={c.get('status')}" + (f" ({c['reason']})" if c.get("reason") else "")
            for c in conditions
        ]
        for name in _GOOD_CONDITIONS:
            mismatches = has_condition(name, "True")
            if not mismatches(obj) and mismatches(created):
                response.good_condition, response.status_key = name, "conditions"
                break
    new = [key for key in sorted(status) if key not in defaults and re.fullmatch(r"\w+", key)]
    telling = [key for key in _TELLING_KEYS if key in new]
    response.status_key = response.status_key or next(iter([*telling, *new]), None)


def _is_owned(obj: Object, by: Object) -> bool:
    owners = obj["metadata"].get("ownerReferences") or []
    return not is_terminating(obj) and any(owner["uid"] == uid_of(by) for owner in owners)
