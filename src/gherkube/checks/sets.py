"""Compares a list, or a map's keys, with a set of strings."""

from collections import Counter
from collections.abc import Sequence

from gherkube.checks.fields import field_present
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import PathRead, reading
from gherkube.kube.objects import Object


def consists_of(path: FieldPath, items: Sequence[str]) -> Check:
    """Check that a list, or a wildcard's hits, has just these items in any order. Repeats count."""

    def check(obj: Object) -> list[Mismatch]:
        if problems := field_present(path)(obj):
            return problems
        found = path.get(obj)
        are_strings = isinstance(found, list) and all(isinstance(item, str) for item in found)
        if are_strings and Counter(found) == Counter(items):
            return []
        segments = path.locate(obj)[0][0]
        return [Mismatch(segments, "", list(items), found, "in any order", path.text)]

    return reading(check, PathRead(path, list(items)))


def has_keys(path: FieldPath, keys: Sequence[str]) -> Check:
    """Check that a map has these keys and no others."""

    def problem(value: object) -> str:
        if not isinstance(value, dict):
            return "it is not a map"
        wrong = {"lacks": set(keys) - value.keys(), "also has": value.keys() - set(keys)}
        return "; ".join(f"it {how} {_quoted(which)}" for how, which in wrong.items() if which)

    def check(obj: Object) -> list[Mismatch]:
        return field_present(path)(obj) or [
            Mismatch(segments, why)
            for segments, value in path.locate(obj)
            if (why := problem(value))
        ]

    return reading(check, PathRead(path, keys, "has keys"))


def _quoted(keys: set[str]) -> str:
    return ", ".join(f'"{key}"' for key in sorted(keys))
