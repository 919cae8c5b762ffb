"""The director's dealings with the folder that `--report` names."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from pathlib import Path

from gherkube.checks.masking import Masker
from gherkube.report.folder import ReportFolder
from gherkube.report.masks import masked
from gherkube.report.record import Record
from gherkube.scenario.run import Run


def share_masks(run: Run) -> None:
    """Leave what this process has learnt to mask in the run's private folder."""
    draft = run.folder / f"draft.{os.getpid()}"
    draft.write_text(json.dumps(run.masker.known))
    draft.replace(run.folder / f"masks.{os.getpid()}")


def adopt_masks(masker: Masker, folder: Path) -> None:
    for file in folder.glob("masks.*"):
        masker.known.update(json.loads(file.read_text()))


def export_cluster_logs(run: Run, folder: ReportFolder) -> None:
    with tempfile.TemporaryDirectory(dir=run.folder) as unmasked:
        with contextlib.suppress(OSError):  # a pod that is starting or ending moves its files
            run.cluster.export_logs(Path(unmasked))
        folder.add_logs(Path(unmasked), run.masker.text)


def publish(record: Record, masker: Masker, folder: ReportFolder) -> None:
    """Masks once more, since a later scenario may have shown an earlier text to be secret."""
    final = Record(record.info)
    for entry in record.entries():
        final.add(masked(entry, masker))
    folder.publish(final)
