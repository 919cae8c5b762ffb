"""Remembers each scenario's last result, and decides which ones a change makes due."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gherkube.config.model import Config
from gherkube.plugin.feature_files import is_feature
from gherkube.watch_mode.inputs import Inputs, inputs_of, may_import_more


@dataclass
class Entry:
    """What is known of one scenario or Python test."""

    file: Path
    title: str
    text: str
    """All that decides what it does, without line numbers."""
    systems: set[str]
    inputs: Inputs
    """The files that its steps name."""
    has_failed: bool = False
    is_due: bool = True
    """Until it has run to its end since the last change that touched it."""


@dataclass
class LastResults:
    """Passes from the watching process to each run, and back."""

    entries: dict[str, Entry] = field(default_factory=dict)
    """By pytest's node id."""
    unread: set[Path] | None = None
    """The feature files that have changed since they were collected; None for all."""
    modules: set[Path] = field(default_factory=set)
    """The Python files that the suite imports."""
    restarts: set[str] = field(default_factory=set)
    """The systems whose code may have changed in a way that a run would not notice."""
    run_id: str = field(default_factory=lambda: secrets.token_hex(4))
    """Stays as long as no system can have changed, which spares their builds."""

    @property
    def has_work(self) -> bool:
        return self.unread != set() or any(entry.is_due for entry in self.entries.values())

    @property
    def settled_files(self) -> set[Path]:
        """The feature files that the next run need not read."""
        if self.unread is None:
            return set()
        entries = self.entries.values()
        due = {entry.file for entry in entries if entry.is_due}
        return {entry.file for entry in entries if is_feature(entry.file)} - due - self.unread

    def note_changes(self, files: Iterable[Path], config: Config, *, during_run: bool) -> set[Path]:
        """Make due what these files touch. Returns those that count."""
        systems = {name: inputs_of(each, config) for name, each in config.systems.items()}
        return {file for file in files if self._note(file, systems, config, during_run)}

    def touch_all(self) -> None:
        self.unread = None
        self.distrust_systems()
        for entry in self.entries.values():
            entry.is_due = True

    def distrust_systems(self) -> None:
        """Have the next run build its systems, and compare them with the cluster."""
        self.run_id = secrets.token_hex(4)

    def _note(
        self, file: Path, systems: dict[str, Inputs], config: Config, during_run: bool
    ) -> bool:
        if is_feature(file):
            if self.unread is not None:
                self.unread.add(file)
            return True
        changed = {name for name, inputs in systems.items() if file in inputs}
        users = [entry for entry in self.entries.values() if file in entry.inputs]
        is_python = file.suffix == ".py"
        if file == config.file or file in self.modules or file.suffix == ".steps":
            self.touch_all()
        elif changed or users:
            # One that names no system may still depend on any.
            users += [e for e in self.entries.values() if changed & (e.systems or changed)]
            # A script has the name in its text, from whichever directory.
            users += [e for e in self.entries.values() if file.name in e.text]
            for entry in users:
                entry.is_due = True
        elif during_run and not is_python:  # a script may have written it
            return False
        else:  # a template, say, or a module that an operator imports
            self.touch_all()
        if changed:
            self.distrust_systems()
        if is_python and not changed and file not in self.modules:
            self.restarts |= {n for n, each in config.systems.items() if may_import_more(each)}
        return True
