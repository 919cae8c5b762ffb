"""Lays out an extra section's rows: as a table, or as cards where a table would be too wide."""

from dataclasses import dataclass
from itertools import zip_longest

from gherkube.report.entries import Section

_MOST_COLUMNS = 4
_LONGEST_FACT = 160
_VERDICT = "Verdict"


@dataclass(frozen=True)
class Card:
    """One row, without its empty cells."""

    title: str
    verdict: str
    tone: str
    facts: list[tuple[str, str]]
    """The short cells, with the names of their columns."""
    texts: list[tuple[str, str]]
    """The others, whose layout is kept."""


def tone_of(section: Section) -> str:
    """Name the colour of a section's finding, as that of a scenario's status."""
    return "failed" if not section.holds else "skipped" if _doubtful(section) else "passed"


def fits_a_table(section: Section) -> bool:
    has_lines = any("\n" in cell for row in section.rows for cell in row)
    return len(section.columns) <= _MOST_COLUMNS and not has_lines


def rows_of(section: Section) -> list[tuple[str, list[str]]]:
    """List the rows with their colours. The bad ones come first, and the doubtful ones last."""
    tones = dict.fromkeys(_doubtful(section), "skipped")
    tones |= dict.fromkeys(section.bad_rows, "failed")
    rows = [(tones.get(index, "passed"), row) for index, row in enumerate(section.rows)]
    return sorted(rows, key=lambda each: ("failed", "passed", "skipped").index(each[0]))


def cards_of(section: Section) -> list[Card]:
    cards = []
    for tone, row in rows_of(section):
        cells = [each for each in zip_longest(section.columns, row, fillvalue="") if each[1]]
        title = cells.pop(0)[1] if cells else ""
        verdict = next((cell for column, cell in cells if column == _VERDICT), "")
        cells = [each for each in cells if each != (_VERDICT, verdict)]
        facts = [each for each in cells if _is_short(each[1])]
        texts = [each for each in cells if not _is_short(each[1])]
        cards.append(Card(title, verdict, tone, facts, texts))
    return cards


def _doubtful(section: Section) -> list[int]:
    """Records of release 0.1.0 do not mark the rows that were not tried."""
    untried = [n for n, row in enumerate(section.rows) if "not tried" in row]
    return section.doubtful_rows or untried


def _is_short(cell: str) -> bool:
    return len(cell) <= _LONGEST_FACT and "\n" not in cell
