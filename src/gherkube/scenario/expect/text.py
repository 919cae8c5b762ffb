"""Words the problems of a check that looks for a text in a log or a reply."""

from __future__ import annotations

from collections.abc import Iterator

from gherkube.checks.conditions import contains_fragment
from gherkube.process import last_lines
from gherkube.scenario.base import ScenarioBase

_SHOWN_LINES = 8


class TextChecks(ScenarioBase):
    """What the checks of logs and of HTTP share."""

    def _if_missing(self, what: str, whole: str, text: str) -> list[str]:
        if contains_fragment(whole, text):
            return []
        end = f"It ends:\n{self._masked_end(whole)}" if whole.strip() else "It is empty."
        return [self._masker.text(f'{what} lacks "{text}". {end}')]

    def _if_present(self, what: str, whole: str, text: str) -> list[str]:
        if not contains_fragment(whole, text):
            return []
        lines = self._masked_end("\n".join(_lines_with(whole, text)) or whole)
        return [self._masker.text(f'{what} contains "{text}":\n{lines}')]

    def _masked_end(self, text: str) -> str:
        """Return a text's last lines, masked before they are shortened, which could cut a value."""
        return last_lines(text, _SHOWN_LINES, mask=self._masker.text)

    def _note_line_with(self, whole: str, text: str) -> None:
        self.note(self._masker.text(line_with(whole, text)))


def line_with(whole: str, text: str) -> str:
    """Return the first line that has a text which is known to be there."""
    return next(_lines_with(whole, text), f"over several lines: {text}")


def _lines_with(whole: str, text: str) -> Iterator[str]:
    return (line for line in whole.splitlines() if contains_fragment(line, text))
