"""Progression probes: what an object must show before the next phase begins."""

import json
from collections.abc import Iterator

from operators.runtime import Kind, Object, dig, find_condition, selects


def probe_failures(probes: list[Object], obj: Object) -> list[str]:
    failures: list[str] = []
    for probe in probes:
        if not _applies(probe["selector"], obj):
            continue
        if dig(obj, "status", "observedGeneration") not in (
            None,
            dig(obj, "metadata", "generation"),
        ):
            return [".status outdated"]
        for assertion in probe["assertions"]:
            if "conditionEqual" in assertion and dig(obj, "status", "conditions") is None:
                return ["missing .status.conditions"]
            failures += _failures(assertion, obj)
    return failures


def _applies(selector: Object, obj: Object) -> bool:
    if selector["type"] == "Label":
        return selects(selector["label"], obj)
    kind = Kind.of(obj)
    return bool(selector["groupKind"] == {"group": kind.group, "kind": kind.name})


def _failures(assertion: Object, obj: Object) -> Iterator[str]:
    if wanted := assertion.get("conditionEqual"):
        subject = f'.status.condition["{wanted["type"]}"]'
        if (condition := find_condition(obj, wanted["type"])) is None:
            yield f"missing {subject}"
        elif condition.get("observedGeneration") not in (None, obj["metadata"].get("generation")):
            yield f"{subject} outdated"
        elif condition.get("status") != wanted["status"]:
            yield f"{subject} is {condition.get('status')}"
    elif wanted := assertion.get("fieldValue"):
        path, value = wanted["fieldPath"], wanted["value"]
        if (found := dig(obj, *path.split("."))) is None:
            yield f'missing key: "{path}"'
        elif found != value:
            shown = json.dumps(found)
            yield f'value at key "{path}" != "{value}"; expected: "{value}" got: {shown}'
    elif wanted := assertion.get("fieldsEqual"):
        paths = wanted["fieldA"], wanted["fieldB"]
        a, b = values = [dig(obj, *path.split(".")) for path in paths]
        if None in values:
            yield f'"{paths[values.index(None)]}" missing'
        elif a != b:
            yield f'"{paths[0]}" != "{paths[1]}" expected: "{a}" got: "{b}"'
