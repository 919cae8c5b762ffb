"""Reads `--baseline`, and carries what is known of each scenario from one run to the next."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from gherkube.errors import ExitStatus, InputError, shown_path
from gherkube.report.entries import Baseline, FailingSince, LastResult, RunInfo, ScenarioResult
from gherkube.report.outline import all_scenarios
from gherkube.report.record import RECORD_NAME, Record, load
from gherkube.report.text import counted, date

SET_ASIDE_NAME = ".gherkube-baseline"
"""The earlier record, while a run that reports to its baseline's directory begins."""
FAILING = ("failed", "known defect")

_Known = ScenarioResult | LastResult


def read_baseline(path: Path, run: RunInfo) -> Baseline:
    """Read the record to compare a run with. What is wrong with it becomes a note."""
    directory = _directory_of(path)
    try:
        name = next((n for n in (RECORD_NAME, SET_ASIDE_NAME) if (directory / n).is_file()), None)
        if name is None:
            return Baseline([f"{shown_path(path)} has no earlier report, so nothing is compared."])
        earlier = load(directory, name)
        is_over = earlier.end is not None and earlier.end.finished < run.started
        if {*earlier.info.id.split("+")} & {*run.id.split("+")} and not is_over:
            note = f"{shown_path(path)} is a report of this same run, so nothing is compared."
            return earlier.baseline or Baseline([note])
        baseline = _as_baseline(earlier)
        for result in baseline.results:  # now, since a time out of range would stop the reports
            date(result.since.started if result.since else earlier.info.started)
    except (InputError, ArithmeticError, LookupError, ValueError, OSError, RecursionError) as error:
        why = f"{shown_path(path)}: {getattr(error, 'strerror', 'Its record is damaged')}."
        if isinstance(error, InputError):
            why = f"{error.at}: {error.message.partition('. ')[0].rstrip('.')}."
        return Baseline([f"The baseline cannot be read, so nothing is compared. {why}"])
    if not baseline.results:
        return Baseline([f"The run in {shown_path(path)} had no scenario, so nothing is compared."])
    if earlier.info.started > run.started:
        baseline.notes.append("The baseline is of a later run than this one.")
    return baseline


def is_report_in(path: Path, directory: Path) -> bool:
    return os.path.realpath(_directory_of(path)) == os.path.realpath(directory)


def _directory_of(path: Path) -> Path:
    """Take a report's record or page for its directory."""
    return path.parent if path.name in (RECORD_NAME, "report.html") else path


def paired(
    now: Sequence[ScenarioResult], before: Sequence[LastResult]
) -> tuple[list[tuple[ScenarioResult, LastResult | None]], list[LastResult]]:
    """Find each scenario's earlier self, and list the earlier ones that are left over."""
    keys: list[Callable[[_Known], Hashable]] = [
        lambda each: each.id,
        lambda each: (each.feature, _name(each)),  # its file was moved, or it has no name
    ]
    found: dict[str, LastResult] = {}
    left = list(before)
    for key in keys:
        open_ = [result for result in now if result.id not in found]
        now_counts, before_counts = Counter(map(key, open_)), Counter(map(key, left))
        only = {key(each): each for each in left if before_counts[key(each)] == 1}
        found |= {r.id: only[key(r)] for r in open_ if now_counts[key(r)] == 1 and key(r) in only}
        taken = {each.id for each in found.values()}
        left = [each for each in left if each.id not in taken]
    return [(result, found.get(result.id)) for result in now], left


def would_list(record: Record, file: str) -> bool:
    """Whether a record lists all the scenarios or tests of a file, even those that did not run."""
    is_read = record.scope.lists_unread_files and is_feature(file)
    return bool(record.scenarios) and (is_read or not record.scope.filters)


def is_feature(file: str) -> bool:
    return file.lower().endswith(".feature")


def is_new(baseline: Baseline, result: ScenarioResult, before: LastResult | None) -> bool:
    """Whether a scenario is known not to have existed in the baseline's time."""
    is_listed = baseline.lists_scenarios if is_feature(result.file) else baseline.lists_tests
    return before is None and is_listed


def last_result(
    info: RunInfo, result: ScenarioResult, before: LastResult | None, *, is_added: bool
) -> LastResult:
    """Sum up a scenario after a run. One that gave no result keeps what was known of it."""
    last = LastResult(
        result.id, result.name, result.file, result.feature, result.tags, result.status
    )
    if result.status in FAILING:
        is_exact = is_added or (before is not None and before.status in ("passed", "flaky"))
        since = FailingSince(info.started, info.commit, 1, is_exact)
        if before and before.since:
            since = replace(before.since, runs=before.since.runs + 1)
        return replace(last, failed_step=_failed_step(result), since=since)
    if before and (result.status == "not run" or (result.status == "skipped" and before.since)):
        return replace(before, id=last.id, name=last.name, file=last.file, tags=last.tags)
    # A Given may install a system, which only the first scenario waits for.
    return replace(last, seconds=sum(s.seconds for s in result.steps if s.type != "given"))


def _as_baseline(record: Record) -> Baseline:
    earlier = record.baseline or Baseline()
    pairs, gone = paired(all_scenarios(record), earlier.results)
    if pairs and not any(before for _, before in pairs):  # of another suite
        earlier, gone = Baseline(), []
    results = [
        last_result(record.info, result, before, is_added=is_new(earlier, result, before))
        for result, before in pairs
    ]
    return Baseline(
        _gaps(record),
        record.info,
        record.environment,
        record.scope.features_digest,
        results + [each for each in gone if not would_list(record, each.file)],
        earlier.lists_scenarios or would_list(record, ".feature"),
        earlier.lists_tests or would_list(record, ".py"),
        {title: section.finding for title, section in record.sections.items()},
    )


def _gaps(record: Record) -> list[str]:
    """Say which part of the suite the baseline's own run did not cover."""
    scope, end = record.scope, record.end
    missing = scope.shard_count - len(scope.shards)
    not_run = record.counts()["not run"]
    causes = {
        "was interrupted": end is None or end.exit_status == ExitStatus.INTERRUPTED,
        "was filtered": scope.filters,
        f"lacked {missing} of {scope.shard_count} shards": missing,
        f"did not reach {counted(not_run, 'scenario')}": not_run and not missing,
        "ran no scenario": not record.scenarios,
    }
    if not (found := [cause for cause, applies in causes.items() if applies]):
        return []
    note = f"The baseline's run {' and '.join(found)}."
    if record.baseline and record.baseline.results:
        note += " What it did not run is compared with the last run that did."
    return [note]


def _name(result: _Known) -> str:
    return re.sub(r"^line \d+(?=$|\[)", "", result.name)


def _failed_step(result: ScenarioResult) -> str:
    step = result.failure.step if result.failure else None
    text = result.steps[step].text if step is not None else str(result.failure is None)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
