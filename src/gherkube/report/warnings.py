"""Lists and counts a run's warnings, in the same way for every report."""

from collections.abc import Iterable, Sequence

from gherkube.errors import GherkubeWarning
from gherkube.report.record import Record
from gherkube.report.text import counted, printable


def warnings_of(record: Record) -> list[GherkubeWarning]:
    """List the warnings of the suite and of each scenario that the run selected."""
    of_scenarios = (w for result in record.scenarios.values() for w in result.warnings)
    return distinct([*record.warnings, *of_scenarios])


def distinct(warnings: Iterable[GherkubeWarning]) -> list[GherkubeWarning]:
    """Drop the repeats of Backgrounds, outlines and shards. Acknowledged warnings come last."""
    return sorted(dict.fromkeys(warnings), key=lambda w: (bool(w.reason), w.file, w.line or 0))


def unacknowledged(warnings: Iterable[GherkubeWarning]) -> list[GherkubeWarning]:
    return [warning for warning in warnings if not warning.reason]


def warning_count(warnings: Sequence[GherkubeWarning]) -> str:
    """Count warnings, as in "1 warning, 2 acknowledged warnings"."""
    left = len(unacknowledged(warnings))
    acknowledged = len(warnings) - left
    counts = [counted(left, "warning")] if left or not acknowledged else []
    counts += [counted(acknowledged, "acknowledged warning")] if acknowledged else []
    return ", ".join(counts)


def warning_lines(warnings: Iterable[GherkubeWarning]) -> list[str]:
    """Describe each warning that is not acknowledged, for the terminal."""
    return [printable(str(warning)) for warning in unacknowledged(warnings)]


def strict_problem(warnings: Iterable[GherkubeWarning]) -> str:
    """Say why `--fail-on-warning` fails a run. Empty if it does not."""
    if unacknowledged(warnings):
        return "A warning is not acknowledged, and --fail-on-warning is set."
    return ""
