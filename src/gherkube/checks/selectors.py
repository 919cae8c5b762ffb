"""Label selectors, as `kubectl -l` takes them."""

import re
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

from gherkube.errors import InputError
from gherkube.kube.objects import Object

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_KEY = rf"(?:{_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}"
_VALUE = rf"\s*+(?:{_NAME})?\s*+"
_REQUIREMENT = re.compile(
    rf"""\s*(?: !\s*(?P<absent>{_KEY})
    | (?P<key>{_KEY})
      (?: \s*(?P<equality>==|=|!=)(?P<value>{_VALUE})
        | \s*(?P<order>[<>])\s*(?P<number>[0-9]{{1,18}})
        | \s+(?P<membership>in|notin)\s*\((?P<values>{_VALUE}(?:,{_VALUE})*)\)
      )?
    )\s*""",
    re.VERBOSE,
)
_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^()]*\))")
_FORMS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


@dataclass(frozen=True)
class _Requirement:
    """One of the comma-separated parts of a selector."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("<", ">"):
            if value is None or not re.fullmatch(r"[0-9]{1,18}", value):
                return False
            bound = int(self.values[0])
            return int(value) < bound if self.operator == "<" else int(value) > bound
        found = value in self.values if self.values else value is not None
        return found != (self.operator in ("!", "!=", "notin"))


class Selector:
    """A parsed label selector. Raises InputError if the text is not one."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise InputError("The label selector is empty. Write one such as app=web.")
        self.text = text
        self._requirements = [self._read(part) for part in _COMMA_OUTSIDE_PARENTHESES.split(text)]

    @classmethod
    def of(cls, selector: dict[str, Any]) -> Self:
        """From a workload's `matchLabels` and `matchExpressions`, or a Service's plain map."""
        is_plain = not selector.keys() & {"matchLabels", "matchExpressions"}
        labels = selector if is_plain else selector.get("matchLabels") or {}
        parts = [f"{key}={value}" for key, value in labels.items()]
        for rule in selector.get("matchExpressions") or []:
            if (form := _FORMS.get(rule.get("operator"))) is None:
                raise InputError(f"A selector's operator must be one of {', '.join(_FORMS)}.")
            parts.append(form.format(key=rule["key"], values=",".join(rule.get("values") or [])))
        return cls(",".join(parts))

    @property
    def is_contradictory(self) -> bool:
        """Whether it asks for two values of one key."""
        wanted = [r for r in self._requirements if r.operator in ("=", "==", "in")]
        return any(
            a.key == b.key and set(a.values).isdisjoint(b.values)
            for a, b in combinations(wanted, 2)
        )

    def matches(self, obj: Object) -> bool:
        labels = (obj.get("metadata") or {}).get("labels") or {}
        return all(requirement.matches(labels) for requirement in self._requirements)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Selector) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Selector({self.text!r})"

    def __str__(self) -> str:
        return self.text

    def _read(self, part: str) -> _Requirement:
        match = _REQUIREMENT.fullmatch(part)
        if not match:
            raise InputError(
                f'"{self.text}" is not a label selector: "{part.strip()}" cannot be read. '
                'Write one such as "app=web", "tier in (a,b),!canary".'
            )
        if match["absent"]:
            return _Requirement(match["absent"], "!")
        operator = match["equality"] or match["order"] or match["membership"]
        if not operator:
            return _Requirement(match["key"], "exists")
        values = match["value"] or match["number"] or match["values"] or ""
        return _Requirement(match["key"], operator, tuple(map(str.strip, values.split(","))))
