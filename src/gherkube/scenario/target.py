"""What a sentence speaks of: one named object, or those that a label selector picks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Quantifier = Literal["the only", "every", "some"]


@dataclass(frozen=True)
class Target:
    kind: str
    """Any word that kubectl takes for the kind."""
    name: str | None = None
    namespace: str | None = None
    """By default, the scenario's own."""
    selector: str | None = None
    quantifier: Quantifier = "the only"

    def __post_init__(self) -> None:
        if (self.name is None) == (self.selector is None):
            raise ValueError("A Target needs either a name or a selector.")

    def __str__(self) -> str:
        what = f'{self.kind} "{self.name}"'
        if self.name is None:
            what = f'{self.quantifier} {self.kind} labelled "{self.selector}"'
        return f'{what} in namespace "{self.namespace}"' if self.namespace else what
