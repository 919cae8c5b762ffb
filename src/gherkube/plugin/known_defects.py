"""Applies `knownDefects`: an item that is listed there must fail, and with the listed text."""

import re
from collections.abc import Iterable

import pytest

from gherkube.config.model import Config, KnownDefect
from gherkube.errors import CheckFailed, DiskFull, Inconclusive, SystemCrashed
from gherkube.masking.masker import Masker
from gherkube.plugin.crash_cause import crash_cause
from gherkube.plugin.reworded_messages import in_old_wording
from gherkube.report.entries import Failure, ScenarioResult

# A system that never reconciles, or logs in a hot loop, shows as a check with no verdict.
_OF_A_CHECK = (CheckFailed, Inconclusive, AssertionError, pytest.fail.Exception)
_NAME = re.compile(r'(System|Container|of Pod) "[^"]*"(?= crashed| of Pod| exited)')


def find_defect(
    config: Config, installed: Iterable[str], result: ScenarioResult
) -> KnownDefect | None:
    """Return the first known defect of an installed system that applies to the result."""
    defects = (defect for name in installed for defect in config.systems[name].known_defects)
    with_id = (defect for defect in defects if defect.id in result.requirements)
    return next((defect for defect in with_id if defect.scenario in (None, result.name)), None)


def apply_defect(
    defect: KnownDefect,
    result: ScenarioResult,
    masker: Masker,
    error: BaseException | None,
    *,
    is_set_up: bool,
) -> str:
    """Mark a result as the known defect, or else as failed and return the reason.

    `is_set_up` says that `error` came from a Given, before the behaviour was reached.
    """
    failure = result.failure
    if failure is None:
        reason = (
            f"It passed, but {defect.id} is listed under `knownDefects`. "
            "If that is fixed, take it out."
        )
        result.status, result.failure = "failed", Failure("KnownDefectPassed", reason)
        return reason
    text, objection = failure.message, ""
    if isinstance(error, SystemCrashed):
        text = crash_cause(text)
        if not any(mark in defect.says for mark in '"\n'):  # a name in it is no cause
            text = _NAME.sub(r'\1 ""', text)
    elif not isinstance(error, _OF_A_CHECK) or isinstance(error, DiskFull):
        objection = f" Only a failed check or a crash can be one, and this is {failure.kind}."
    elif is_set_up:
        objection = " A Given failed, so the behaviour was never reached."
    if not objection and _says(defect, text, masker):
        result.status = "known defect"
        result.reason = f"{defect.id}: {defect.reason or defect.says}"
        return ""
    if not objection and _says(defect, failure.message, masker):
        objection = " Of a crash, only the exit status and the log's last entry count."
    reason = f'This is not the known defect {defect.id}, which says "{defect.says}".{objection}'
    failure.message += f"\n{reason}"
    return reason


def _says(defect: KnownDefect, text: str, masker: Masker) -> bool:
    return any(masker.contained(defect.says, each) for each in (text, in_old_wording(text)))
