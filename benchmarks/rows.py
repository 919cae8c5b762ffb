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
    target: float | None
    """None for a row that is shown only for comparison."""

    def __str__(self) -> str:
        figure, result, goal = {
            "faster": (self.baseline / (self.ours or 1), "{:.1f}x faster", ">= {:g}x"),
            "times": (self.ours / (self.baseline or 1), "{:.2f}x", "<= {:g}x"),
            "within": (self.ours, "{:.1f} " + self.unit, "<= {:g} " + self.unit),
            "more": (self.ours - self.baseline, "{:+.2g} " + self.unit, "<= {:+g} " + self.unit),
        }[self.relation]
        sides = f"{self.ours:.4g} vs {self.baseline:.4g} {self.unit}"
        line = f"{self.what:46} {sides:22} {result.format(figure):14}"
        if self.target is None:
            return line.rstrip()
        holds = figure >= self.target if self.relation == "faster" else figure <= self.target
        return f"{line} {goal.format(self.target):16} {'holds' if holds else 'MISSED'}"


def in_turn(
    ours: Callable[[], float], theirs: Callable[[], float], repeats: int
) -> tuple[float, float]:
    pairs = [(ours(), theirs()) for _ in range(repeats)]
    return median(first for first, _ in pairs), median(second for _, second in pairs)
