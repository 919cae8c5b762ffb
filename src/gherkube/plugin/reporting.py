"""The director's dealings with the directory that `--report` names."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from pathlib import Path

from gherkube.files import ClusterFiles
from gherkube.masking.masker import Masker
from gherkube.masking.records import masked
from gherkube.report.directory import ReportDirectory
from gherkube.report.record import Record
from gherkube.run.run import Run

_LONGEST_LOG = 16 * 2**20


def share_masks(run: Run, shared: int) -> int:
    """Leave what this process has learnt since, beside the cluster, whose logs may outlive it."""
    run.masker.catch_up()
    if news := run.masker.patterns[shared:]:
        file = run.cluster.files.own_masks(run.id)
        with contextlib.suppress(FileNotFoundError):  # `gherkube down` took the directory
            file.touch(0o600)
            with file.open("a") as out:
                out.write(json.dumps(news) + "\n")
    return shared + len(news)


def adopt_masks(masker: Masker, files: ClusterFiles, run: str = "*") -> None:
    for file in files.masks(run):
        for line in file.read_text().splitlines():
            with contextlib.suppress(ValueError):  # its writer was killed
                masker.adopt(json.loads(line))


def export_cluster_logs(run: Run, directory: ReportDirectory) -> None:
    with tempfile.TemporaryDirectory(dir=run.files.directory) as unmasked:
        with contextlib.suppress(OSError):  # a pod that is starting or ending moves its files
            run.cluster.export_logs(Path(unmasked))
        for file in Path(unmasked).rglob("*"):
            if file.is_file() and not file.is_symlink() and file.stat().st_size > _LONGEST_LOG:
                _keep_end(file)
        masker = Masker(reveal=run.masker.reveals)
        adopt_masks(masker, run.cluster.files)  # of earlier runs too, if the cluster is kept
        directory.add_logs(Path(unmasked), masker.text)


def _keep_end(file: Path) -> None:
    with file.open("rb") as log:
        log.seek(-_LONGEST_LOG, os.SEEK_END)
        end = log.read().partition(b"\n")[2]
    file.write_bytes(b"(earlier lines are left out)\n" + end)


def publish(record: Record, masker: Masker, directory: ReportDirectory) -> None:
    """Masks once more, since a later scenario may have shown an earlier text to be secret."""
    final = Record(record.info)
    for entry in record.entries():
        final.add(masked(entry, masker))
    directory.publish(final)
