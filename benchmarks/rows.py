"""A ratio beside its target, and how two sides are measured in turn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


class LeftOut(Exception):
    """A group cannot be measured here. The message says what it needs."""


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    baseline: float
    unit: str
    relation: str
    """faster, times, more, or within."""
    target: float

    def __str__(self) -> str:
        if self.relation == "faster":
            figure = self.baseline / self.ours
            result, goal, holds = (
                f"{figure:.1f}x faster",
                f">= {self.target:g}x",
                figure >= self.target,
            )
        elif self.relation == "times":
            figure = self.ours / self.baseline
            result, goal, holds = f"{figure:.2f}x", f"<= {self.target:g}x", figure <= self.target
        elif self.relation == "within":
            result, goal = f"{self.ours:.1f} {self.unit}", f"<= {self.target:g} {self.unit}"
            holds = self.ours <= self.target
        else:
            figure = self.ours - self.baseline
            result, goal = f"{figure:+.2g} {self.unit}", f"<= {self.target:+g} {self.unit}"
            holds = figure <= self.target
        sides = f"{self.ours:.3g} vs {self.baseline:.3g} {self.unit}"
        return f"{self.what:46} {sides:22} {result:14} {goal:16} {'holds' if holds else 'MISSED'}"


def in_turn(
    ours: Callable[[], float], theirs: Callable[[], float], repeats: int
) -> tuple[float, float]:
    pairs = [(ours(), theirs()) for _ in range(repeats)]
    return median(first for first, _ in pairs), median(second for _, second in pairs)
