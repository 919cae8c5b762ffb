"""The directory that `--report` names. It may contain other files, which are left alone."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from gherkube.errors import InputError
from gherkube.files import write_atomically
from gherkube.report.baseline import SET_ASIDE_NAME, is_report_in
from gherkube.report.cucumber import render_cucumber
from gherkube.report.html import render_html
from gherkube.report.junit import render_junit
from gherkube.report.markdown import render_markdown
from gherkube.report.outline import failed_attempts
from gherkube.report.record import RECORD_NAME, Record
from gherkube.report.terminal import full_failure_text
from gherkube.report.text import printable
from gherkube.report.timeline import log_of, timeline_text

PAGE_NAME = "report.html"
CLUSTER_LOGS = "cluster-logs"
_DIAGNOSTICS = "evidence"
_INDEX = ".gherkube-files"
"""Lists the files written to subdirectories, so that a later run removes only those."""
_MODE = 0o666  # less the umask, since reports are meant to be shared
_FORMATS: dict[str, Callable[[Record], str | Iterator[str]]] = {
    RECORD_NAME: Record.lines,
    "junit.xml": render_junit,
    "cucumber.json": render_cucumber,
    "summary.md": render_markdown,
    PAGE_NAME: render_html,
}


class ReportDirectory:
    """Writes a run's reports, and removes those of an earlier run."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def clear(self, baseline: str | None = None) -> None:
        """Remove what an earlier run wrote, so that none of it can be taken for this run's.

        If this directory is also the `baseline`, its record is only set aside.
        """
        with self._as_input_error():
            self.path.mkdir(parents=True, exist_ok=True)
            if not (baseline and is_report_in(Path(baseline), self.path)):
                (self.path / SET_ASIDE_NAME).unlink(missing_ok=True)
            elif (self.path / RECORD_NAME).is_file():
                (self.path / RECORD_NAME).replace(self.path / SET_ASIDE_NAME)
            for name in _FORMATS:
                (self.path / name).unlink(missing_ok=True)
            self._remove(_DIAGNOSTICS)
            self._remove(CLUSTER_LOGS)

    def publish(self, record: Record) -> None:
        """Write the record, every format, and the diagnostics of each failure."""
        with self._as_input_error():
            self.path.mkdir(parents=True, exist_ok=True)
            self._remove(_DIAGNOSTICS)
            for name, content in _diagnostics_files(record):
                self._add(name, content)
            for name, render in _FORMATS.items():
                write_atomically(self.path / name, render(record), mode=_MODE)
            (self.path / SET_ASIDE_NAME).unlink(missing_ok=True)

    def add_logs(self, source: Path, mask: Callable[[str], str] = str, *, part: str = "") -> None:
        """Copy the cluster's own logs."""
        with self._as_input_error():
            for file in sorted(source.rglob("*")):
                if file.is_file() and not file.is_symlink():
                    name = Path(CLUSTER_LOGS, part, file.relative_to(source))
                    self._add(str(name), mask(file.read_text("utf-8", "replace")))

    def _add(self, name: str, content: str) -> None:
        with (self.path / _INDEX).open("a", encoding="utf-8") as index:
            index.write(f"{name}\n")
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / name, content, mode=_MODE)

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
            with contextlib.suppress(OSError):  # a directory with other files in it stays
                for directory in file.parents[: len(file.relative_to(root).parts) - 1]:
                    directory.rmdir()
        if kept:
            write_atomically(index, (f"{name}\n" for name in kept), mode=_MODE)
        else:
            index.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"--report cannot write to {error.filename or self.path}: {error.strerror}."
            ) from None


def _diagnostics_files(record: Record) -> Iterator[tuple[str, str]]:
    for failed in failed_attempts(record):
        attempt = failed.attempt
        objects = attempt.evidence.objects if attempt.evidence else {}
        files = {
            "failure.txt": f"{attempt.name}\n\n{full_failure_text(attempt)}",
            "timeline.txt": timeline_text(attempt),
            "objects.yaml": "---\n".join(objects.values()),
            "system.log": "\n".join(f"[{line.source}] {line.text}" for line in log_of(attempt)),
        }
        for name, content in files.items():
            if content:
                yield f"{failed.directory}/{name}", printable(content).rstrip("\n") + "\n"
