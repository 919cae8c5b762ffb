"""Applies `knownDefects`: an item that is listed there must fail, and with the listed text."""

from collections.abc import Iterable

from gherkube.config.model import Config, KnownDefect
from gherkube.errors import ExitStatus
from gherkube.masking.masker import Masker
from gherkube.plugin.reworded_messages import in_old_wording
from gherkube.report.entries import Failure, ScenarioResult


def find_defect(
    config: Config, installed: Iterable[str], result: ScenarioResult
) -> KnownDefect | None:
    """Return the first known defect of an installed system that has one of the result's ids."""
    defects = (defect for name in installed for defect in config.systems[name].known_defects)
    return next((defect for defect in defects if defect.id in result.requirements), None)


def apply_defect(defect: KnownDefect, result: ScenarioResult, masker: Masker) -> str:
    """Mark a result as the known defect, or else as failed and return the reason."""
    failure = result.failure
    if failure is None:
        reason = (
            f"It passed, but {defect.id} is listed under `knownDefects`. "
            "If that is fixed, take it out."
        )
        result.status, result.failure = "failed", Failure("KnownDefectPassed", reason)
        return reason
    wordings = (failure.message, in_old_wording(failure.message))
    if failure.exit_status == ExitStatus.FAILED and any(
        masker.contained(defect.says, message) for message in wordings
    ):
        result.status = "known defect"
        result.reason = f"{defect.id}: {defect.reason or defect.says}"
        return ""
    reason = f'This is not the known defect {defect.id}, which says "{defect.says}".'
    failure.message += f"\n{reason}"
    return reason
