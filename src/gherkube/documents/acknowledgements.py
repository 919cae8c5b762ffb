"""Reads the comments of a feature file that acknowledge a warning: `# acknowledge CODE: reason`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_COMMENT = re.compile(r"#\s*acknowledge\s+([^\s:]+)\s*(?:(:)(.*))?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """One such comment."""

    code: str
    reason: str
    line: int
    above: int
    """The line of the step or heading that it is about."""


def read_acknowledgements(comments: Iterable[int], lines: list[str]) -> Iterator[Acknowledgement]:
    """Yield the acknowledgements among the comments on these lines, also those with no reason."""
    above = 0
    for line in comments:
        found = _COMMENT.fullmatch(lines[line - 1].strip())
        if found and (found[2] or "-" in found[1]):  # else it is prose: "# acknowledge alerts"
            above = max(above, line)
            while above <= len(lines) and lines[above - 1].lstrip()[:1] in ("", "#", "@"):
                above += 1
            yield Acknowledgement(found[1], (found[3] or "").strip(), line, above)
