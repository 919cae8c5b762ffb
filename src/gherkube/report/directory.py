"""The directory that `--report` names. It may hold other files, which are left alone."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from gherkube.errors import InputError
from gherkube.report.cucumber import cucumber_pieces
from gherkube.report.html import html_pieces
from gherkube.report.junit import render_junit
from gherkube.report.markdown import render_markdown
from gherkube.report.outline import incidents_of
from gherkube.report.record import RECORD_NAME, Record
from gherkube.report.terminal import trouble_text
from gherkube.report.text import printable
from gherkube.report.timeline import log_of, timeline_text

PAGE_NAME = "report.html"
CLUSTER_LOGS = "cluster-logs"
_EVIDENCE = "evidence"
_INDEX = ".gherkube-files"
"""Lists what was written into subdirectories, so that a later run removes that and nothing else."""
_FORMATS: dict[str, Callable[[Record], Iterable[str]]] = {
    RECORD_NAME: Record.lines,
    "junit.xml": lambda record: [render_junit(record)],
    "cucumber.json": cucumber_pieces,
    "summary.md": lambda record: [render_markdown(record)],
    PAGE_NAME: html_pieces,
}


class ReportDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def clear(self) -> None:
        """Remove what an earlier run wrote, so that none of it can be taken for this run's."""
        with self._explained():
            self.path.mkdir(parents=True, exist_ok=True)
            for name in _FORMATS:
                (self.path / name).unlink(missing_ok=True)
            self._remove(_EVIDENCE)
            self._remove(CLUSTER_LOGS)

    def publish(self, record: Record) -> None:
        """Write the record, every format and the evidence."""
        with self._explained():
            self.path.mkdir(parents=True, exist_ok=True)
            self._remove(_EVIDENCE)
            self._add(dict(_evidence_files(record)))
            for name, render in _FORMATS.items():
                _replace(self.path / name, render(record))

    def add_logs(self, source: Path, mask: Callable[[str], str] = str, *, part: str = "") -> None:
        """Copy the cluster's own logs."""
        with self._explained():
            for file in sorted(source.rglob("*")):
                if file.is_file() and not file.is_symlink():
                    name = Path(CLUSTER_LOGS, part, file.relative_to(source))
                    self._add({str(name): mask(file.read_text("utf-8", "replace"))})

    def _add(self, files: Mapping[str, str]) -> None:
        for name, content in files.items():
            with (self.path / _INDEX).open("a", encoding="utf-8") as index:
                index.write(f"{name}\n")
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            _replace(self.path / name, [content])

    def _remove(self, subdirectory: str) -> None:
        index, root = self.path / _INDEX, self.path.resolve()
        names = index.read_text("utf-8", "replace").splitlines() if index.exists() else []
        kept = []
        for name in names:
            file = (root / name).parent.resolve() / Path(name).name
            if not file.parent.is_relative_to(root / subdirectory) or file.is_dir():
                kept.append(name)
                continue
            file.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # a directory that holds other files stays
                for directory in file.parents[: len(file.relative_to(root).parts) - 1]:
                    directory.rmdir()
        if kept:
            _replace(index, (f"{name}\n" for name in kept))
        else:
            index.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"--report cannot write to {error.filename or self.path}: {error.strerror}."
            ) from None


def _evidence_files(record: Record) -> Iterator[tuple[str, str]]:
    for incident in incidents_of(record):
        attempt = incident.attempt
        objects = attempt.evidence.objects if attempt.evidence else {}
        files = {
            "failure.txt": f"{attempt.name}\n\n{trouble_text(attempt)}",
            "timeline.txt": timeline_text(attempt),
            "objects.yaml": "---\n".join(objects.values()),
            "system.log": "\n".join(f"[{line.source}] {line.text}" for line in log_of(attempt)),
        }
        for name, content in files.items():
            if content:
                yield f"{incident.directory}/{name}", printable(content).rstrip("\n") + "\n"


def _replace(file: Path, pieces: Iterable[str]) -> None:
    """A reader finds the whole file or none."""
    draft = file.with_name(f".{file.name}.new")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as out:
            out.writelines(pieces)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
