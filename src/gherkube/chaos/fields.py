"""Turns an object into fields that can be compared between two runs of a scenario."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import format_path
from gherkube.kube.discovery import is_built_in_group
from gherkube.kube.objects import Object
from gherkube.scenario.written_fields import without

Fields = dict[str, Any]
"""Each text, number and boolean, by a path that `FieldPath` reads."""

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)")
_BOOKKEEPING = {"resourceVersion", "generation", "observedGeneration", "managedFields"}
_OF_KUBERNETES = re.compile(r"(deployment|kubectl|pv|volume|volume\.beta)\.kubernetes\.io/.*")
_ITEM_KEYS = ("type", "name")


def fields_of(obj: Object, general: Callable[[str], str], ignored: Sequence[FieldPath]) -> Fields:
    """`general` replaces what is particular to one run in a text, such as its namespace."""
    hits = {where for path in ignored for where, _ in path.locate(obj)}
    for where in sorted(hits, key=lambda p: [(isinstance(s, str), s) for s in p], reverse=True):
        obj = without(obj, where)
    if is_built_in_group(obj["apiVersion"].rpartition("/")[0]):  # that status is Kubernetes' work
        obj = {key: value for key, value in obj.items() if key != "status"}
    if obj["kind"] == "Secret":
        data = obj.get("data") or {}
        obj = {**obj, "data": {key: _digest(value, general) for key, value in data.items()}}
    return dict(_leaves("", obj, lambda text: _TIME.sub("<a time>", general(text))))


def is_literal(value: object) -> bool:
    """Whether a field's value is as the object has it, so that a step can name it."""
    return not (isinstance(value, str) and re.search(r"<(a time|the uid|a secret|sorted)", value))


def _digest(encoded: str | None, general: Callable[[str], str]) -> str:
    plain = general(base64.b64decode(encoded or "").decode("latin-1"))
    return f"<a secret, sha256:{hashlib.sha256(plain.encode()).hexdigest()[:8]}>"


def _leaves(path: str, value: Any, general: Callable[[str], str]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        is_condition = ".conditions[" in path and "status" in value
        for key, item in value.items():
            is_prose = is_condition and key == "message"
            if not (key in _BOOKKEEPING or is_prose or _OF_KUBERNETES.fullmatch(key)):
                yield from _leaves(path + general(format_path((key,))), item, general)
    elif isinstance(value, list):
        if path.endswith(".finalizers") and len(value) > 1:
            yield path, f"<sorted> {general(json.dumps(sorted(map(str, value))))}"
            return
        key = next((key for key in _ITEM_KEYS if _identifies(key, value)), None)
        for index, item in enumerate(value):
            where = f"[?(@.{key}=='{general(item[key])}')]" if key else f"[{index}]"
            yield from _leaves(path + where, item, general)
    elif value is not None:
        yield path, general(value) if isinstance(value, str) else value


def _identifies(key: str, items: list[Any]) -> bool:
    names = [item.get(key) if isinstance(item, dict) else None for item in items]
    is_plain = all(isinstance(name, str) and re.fullmatch(r"[\w./-]+", name) for name in names)
    return is_plain and len(set(names)) == len(names)
