"""Decides a run's verdict. Every format takes it from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from gherkube.errors import ExitStatus, GherkubeWarning
from gherkube.report.entries import Status
from gherkube.report.record import Record
from gherkube.report.text import counted
from gherkube.report.warnings import warning_count, warnings_of


class Level(Enum):
    """The possible verdicts, worst first."""

    FAILED = "Failed"
    INCOMPLETE = "Incomplete"
    PARTIAL = "Passed in part"
    NO_SIGN_OFF = "Passed, but no sign-off"
    ACCEPTED = "Accepted"


_MEANINGS = {
    Level.FAILED: "Not accepted.",
    Level.INCOMPLETE: "Not accepted: the run did not finish.",
    Level.PARTIAL: "Nothing failed unexpectedly, but this run is not enough for a sign-off.",
    Level.NO_SIGN_OFF: "Every scenario passed, but not under the conditions of a sign-off.",
    Level.ACCEPTED: "Every scenario of the suite passed at the first attempt, in real containers.",
}
_FINISH = "Let the run finish."
_WHOLE = "Run the whole suite, without paths or filters."
_REAL = "Use a cluster that runs real containers: `--cluster kind` starts one in Docker."
_NOT_PASSED: dict[Status, tuple[Level, str, str]] = {
    "failed": (Level.FAILED, "failed", "Fix what failed."),
    "not run": (Level.INCOMPLETE, "did not run", _FINISH),
    "skipped": (Level.PARTIAL, "skipped", "Provide what each skipped scenario needs."),
    "known defect": (Level.PARTIAL, "failed on a known defect", "Fix the known defects."),
    "flaky": (Level.PARTIAL, "passed only on a rerun", "Fix what passes only at times."),
}
_NO_CONTAINERS = "is for quick checks: it runs the software without its containers."
_MOST_FILES = 5
_EXIT_REASONS = {
    ExitStatus.BAD_INPUT: "Bad usage, config or a bad feature file stopped the run.",
    ExitStatus.COULD_NOT_START: "The cluster or a system could not start.",
}


@dataclass(frozen=True)
class Reason:
    """One reason why a run is not accepted."""

    level: Level
    text: str
    remedy: str = ""
    """What to do about it, for a run that can be signed."""
    is_count: bool = False
    """Whether it only counts the scenarios' own results."""
    is_section: bool = False


@dataclass(frozen=True)
class Verdict:
    """Whether a run is accepted. Its worst reason sets the level."""

    reasons: list[Reason]
    """Why the run is not accepted, worst first."""
    warnings: list[GherkubeWarning]
    """They stand beside the verdict, and do not change it."""

    @property
    def warning_count(self) -> str:
        """Empty if there are none."""
        return warning_count(self.warnings) if self.warnings else ""

    @property
    def level(self) -> Level:
        return self.reasons[0].level if self.reasons else Level.ACCEPTED

    @property
    def headline(self) -> str:
        return self.level.value

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.level]

    @property
    def has_passed(self) -> bool:
        return self.level not in (Level.FAILED, Level.INCOMPLETE)

    @property
    def remedies(self) -> list[str]:
        return list(dict.fromkeys(reason.remedy for reason in self.reasons if reason.remedy))

    @property
    def run_errors(self) -> list[str]:
        """The reasons for not passing that no scenario's own result shows."""
        bad = [r for r in self.reasons if r.level in (Level.FAILED, Level.INCOMPLETE)]
        if any(r.is_count and r.level is Level.FAILED for r in bad):
            bad = [r for r in bad if not r.is_count]
        return [reason.text for reason in bad]


def verdict_of(record: Record) -> Verdict:
    sources = (_exit_reasons, _result_reasons, _scope_reasons, _environment_reasons)
    reasons = [reason for source in sources for reason in source(record)]
    failed = [section for section in record.sections.values() if not section.holds]
    reasons += [Reason(Level.FAILED, f"{s.title}: {s.finding}", is_section=True) for s in failed]
    reasons.sort(key=lambda reason: list(Level).index(reason.level))
    return Verdict(reasons, warnings_of(record))


def _exit_reasons(record: Record) -> Iterator[Reason]:
    end = record.end
    if end is None or end.exit_status == ExitStatus.INTERRUPTED:
        yield Reason(Level.INCOMPLETE, "The run was interrupted.", _FINISH)
    if end is None:
        return
    level = Level.INCOMPLETE if end.exit_status == ExitStatus.NOTHING_SELECTED else Level.FAILED
    counts = record.counts()
    if end.exit_status in _EXIT_REASONS:
        yield Reason(level, _EXIT_REASONS[ExitStatus(end.exit_status)])
    elif end.exit_status not in (ExitStatus.PASSED, ExitStatus.INTERRUPTED) and not (
        end.problems or counts["failed"] or counts["not run"]
    ):
        yield Reason(level, f"The run ended with exit status {end.exit_status}.")
    yield from (Reason(level, problem) for problem in end.problems)


def _result_reasons(record: Record) -> Iterator[Reason]:
    counts = record.counts()
    if not counts:
        yield Reason(Level.INCOMPLETE, "No scenario ran.")
    for status, (level, what, remedy) in _NOT_PASSED.items():
        if count := counts[status]:
            verb = ("was " if count == 1 else "were ") if status == "skipped" else ""
            yield Reason(
                level, f"{counted(count, 'scenario')} {verb}{what}.", remedy, is_count=True
            )


def _scope_reasons(record: Record) -> Iterator[Reason]:
    scope = record.scope
    missing = [n for n in range(1, scope.shard_count + 1) if n not in scope.shards]
    merge = "Run every shard (part of the suite) alike, and merge them with `gherkube report`."
    if scope.is_merged:
        for number in missing:
            yield Reason(Level.INCOMPLETE, f"Shard {number}/{scope.shard_count} is missing.", merge)
    elif missing:
        text = f"This is only shard {scope.shards[0]}/{scope.shard_count}."
        yield Reason(Level.PARTIAL, text, merge)
    if scope.filters:
        yield Reason(Level.PARTIAL, f"The run was filtered: {'; '.join(scope.filters)}.", _WHOLE)
    if hidden := scope.hidden_files:
        named = ", ".join(hidden[:_MOST_FILES]) + (", …" if hidden[_MOST_FILES:] else "")
        text = f"The run left out {counted(len(hidden), 'feature file')}: {named}."
        yield Reason(Level.PARTIAL, text, "Move or remove the feature files that no run reads.")
    yield from (Reason(Level.PARTIAL, text, merge) for text in scope.disagreements)


def _environment_reasons(record: Record) -> Iterator[Reason]:
    for system in record.environment.systems:
        if system.simulated_pods:
            text = f'Pods of system "{system.name}"{system.at_release} were only simulated: '
            text += "they ran no code."
            yield Reason(Level.NO_SIGN_OFF, text, _REAL)
        if system.unserved:
            text = f'Nothing called the webhooks or APIs of system "{system.name}"'
            yield Reason(Level.NO_SIGN_OFF, f"{text}: {'; '.join(system.unserved)}.", _REAL)
    if not record.environment.kubernetes:
        yield Reason(Level.NO_SIGN_OFF, "No cluster was reached.", _REAL)
    elif not record.environment.has_real_pods:
        text = f"The {record.info.provider} cluster {_NO_CONTAINERS}"
        yield Reason(Level.NO_SIGN_OFF, f"{text} A sign-off needs them (--cluster kind).", _REAL)
    for cluster in record.environment.clusters:
        if not cluster.has_real_pods:
            text = f'The {cluster.provider} cluster "{cluster.name}" {_NO_CONTAINERS}'
            remedy = f'Give cluster "{cluster.name}" `provider: kind` in the config.'
            yield Reason(Level.NO_SIGN_OFF, text, remedy)
    if record.info.dirty:
        text = "The work tree had uncommitted changes, so the commit is not what was tested."
        yield Reason(Level.NO_SIGN_OFF, text, "Commit or undo all changes to the files first.")
