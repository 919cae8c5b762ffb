"""What a sentence speaks of: one named object, or those that a label selector picks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gherkube.kube.api import Ref
from gherkube.kube.discovery import CoreKind

Quantifier = Literal["the only", "every", "some"]


@dataclass(frozen=True)
class Target:
    """One named object, or the objects that a label selector picks."""

    kind: str
    """Any word that kubectl takes for the kind."""
    name: str | None = None
    namespace: str | None = None
    """By default, the scenario's own."""
    selector: str | None = None
    """A label selector, as `kubectl -l` takes it."""
    quantifier: Quantifier = "the only"
    """How many of the selected objects must satisfy a check."""

    @classmethod
    def of(cls, ref: Ref) -> Target:
        """Return the target at an address, with its kind fully qualified."""
        kind = ref.kind
        word = f"{kind.plural}.{kind.version}.{kind.group}" if kind.group else CoreKind(kind.name)
        return cls(word, ref.name, ref.namespace)

    def __post_init__(self) -> None:
        if (self.name is None) == (self.selector is None):
            raise ValueError("A Target needs either a name or a selector.")

    def __str__(self) -> str:
        what = f'{self.kind} "{self.name}"'
        if self.name is None:
            what = f'{self.quantifier} {self.kind} labelled "{self.selector}"'
        return f'{what} in namespace "{self.namespace}"' if self.namespace else what


@dataclass(frozen=True)
class AnyOf:
    """Every object of a kind in one namespace, by default the scenario's own."""

    kind: str
    namespace: str | None = None

    def __str__(self) -> str:
        return f"any {self.kind}" + (f' in namespace "{self.namespace}"' if self.namespace else "")
