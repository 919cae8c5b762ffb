"""Writes the reports and the cluster's logs, masked, to the directory that `--report` names."""

import contextlib
import os
import tempfile
from pathlib import Path

from gherkube.masking.masker import Masker
from gherkube.masking.pattern_files import load_patterns
from gherkube.masking.records import masked
from gherkube.report.directory import ReportDirectory
from gherkube.report.record import Record
from gherkube.run.run import Run

_LONGEST_LOG = 16 * 2**20


def export_cluster_logs(run: Run, directory: ReportDirectory) -> None:
    """Copy each cluster's logs, keeping only the end of a long one."""
    if any(each.cluster.files.masks_lost.exists() for each in run.on_started_clusters):
        return
    with tempfile.TemporaryDirectory(dir=run.files.directory) as unmasked:
        masker = run.masker.copy()
        for each in run.on_started_clusters:
            folder = Path(unmasked, _folder_of(each, run))
            with contextlib.suppress(OSError):  # a pod that is starting or ending moves its files
                folder.mkdir(exist_ok=True)
                each.cluster.export_logs(folder)
            load_patterns(masker, each.cluster.files)  # of earlier runs too, if it is kept
        for file in Path(unmasked).rglob("*"):
            if file.is_file() and not file.is_symlink() and file.stat().st_size > _LONGEST_LOG:
                _keep_end(file)
        directory.add_logs(Path(unmasked), masker.text)


def _folder_of(each: Run, first: Run) -> str:
    for number, copy in enumerate(first.copies, 2):
        if copy is each:
            return f"cluster-{number}"
    return "" if each is first else f"cluster-{each.cluster_name}"


def _keep_end(file: Path) -> None:
    with file.open("rb") as log:
        log.seek(-_LONGEST_LOG, os.SEEK_END)
        end = log.read().partition(b"\n")[2]
    file.write_bytes(b"(earlier lines are left out)\n" + end)


def publish(record: Record, masker: Masker, directory: ReportDirectory) -> None:
    """Write the reports, masked again: a later scenario may have shown a text to be secret."""
    final = Record(record.info)
    for entry in record.entries():
        again = masked(entry, masker)
        final.add(entry if again == entry else again)  # so that no second record is held
    directory.publish(final)
