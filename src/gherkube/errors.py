"""The error tree, and warnings. Every message names the cause and, where there is one, the fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Literal


class ExitStatus(IntEnum):
    """The exit statuses of the `gherkube` command."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    COULD_NOT_START = 3
    NOTHING_SELECTED = 5
    INTERRUPTED = 130


@dataclass(frozen=True)
class Location:
    """A user's file, and a line in it if one is known."""

    file: Path
    line: int | None = None

    def below(self, lines: int) -> Location:
        """The location that many lines further down."""
        return Location(self.file, (self.line or 1) + lines)

    def __str__(self) -> str:
        shown = shown_path(self.file)
        return f"{shown}:{self.line}" if self.line else shown


class GherkubeError(Exception):
    """The base of all gherkube errors. It is shown as it is, without a traceback."""

    exit_status = ExitStatus.FAILED

    def __init__(self, message: str, *, at: Location | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.at = at

    def __str__(self) -> str:
        return f"{self.at}: {self.message}" if self.at else self.message


class InputError(GherkubeError):
    """Bad usage, config, feature file or manifest."""

    exit_status = ExitStatus.BAD_INPUT


class SetupError(GherkubeError):
    """The cluster or a system could not start."""

    exit_status = ExitStatus.COULD_NOT_START


class CheckFailed(GherkubeError):
    """The cluster was observed, and it is not as a check or trial expects."""


class Inconclusive(GherkubeError):
    """No verdict can be given: evidence is missing or history was lost."""

    def __init__(
        self, message: str, *, at: Location | None = None, lacks_evidence: bool = False
    ) -> None:
        super().__init__(message, at=at)
        self.lacks_evidence = lacks_evidence


class DiskFull(Inconclusive):
    """A log may lack lines, since the machine had no space for them."""


class SystemCrashed(GherkubeError):
    """A system's process exited although the scenario did not expect it."""


class MissingRight(GherkubeError):
    """The user of a run in one namespace lacks a right, so the scenario is skipped."""


class CleanupFailed(GherkubeError):
    """Something that a scenario made or changed could not be undone."""


AcknowledgeBy = Literal["comment", "marker", "config"]
_HOW_TO_ACKNOWLEDGE = {
    "comment": "write `# acknowledge {}: REASON` above that line",
    "marker": 'add @pytest.mark.acknowledge("{}", "REASON")',
    "config": "add `acknowledge: {{{}: REASON}}` to the config",
}


@dataclass(frozen=True)
class GherkubeWarning:
    """Something that may be a mistake, though gherkube cannot tell. It changes no verdict.

    Field names are keys of the result record, and must not change.
    """

    code: str
    """A short name for its kind, such as `no-check`."""
    message: str
    file: str = ""
    line: int | None = None
    acknowledge_by: AcknowledgeBy = "comment"
    reason: str = ""
    """Why its author accepts it. Empty unless it is acknowledged."""

    @classmethod
    def at(
        cls, at: Location | None, code: str, message: str, by: AcknowledgeBy = "comment"
    ) -> GherkubeWarning:
        """Make a warning about a location."""
        return cls(code, message, shown_path(at.file) if at else "", at.line if at else None, by)

    def acknowledged(self, reasons: Mapping[str, str]) -> GherkubeWarning:
        """Return a copy with the reason that is given for its code, if there is one."""
        return replace(self, reason=reasons.get(self.code, self.reason))

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def remark(self) -> str:
        """Why it is acknowledged, or else how to acknowledge it."""
        if self.reason:
            return f"Acknowledged ({self.code}): {self.reason}"
        return f"If this is meant, {_HOW_TO_ACKNOWLEDGE[self.acknowledge_by].format(self.code)}."

    def __str__(self) -> str:
        return f"{self.where}{': ' if self.where else ''}warning: {self.message} {self.remark}"


def shown_path(path: Path) -> str:
    """The path as the user would type it from the current directory."""
    try:
        return str(path.absolute().relative_to(Path.cwd()))
    except ValueError:
        return str(path)


def suggest(word: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "NAME"?' with the nearest known name, or "" if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
