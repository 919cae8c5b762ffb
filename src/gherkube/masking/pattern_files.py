"""Shares a masker's patterns with other processes and later runs, through the cluster's files.

They lie beside the cluster because its logs may outlive the run.
"""

import contextlib
import json

from gherkube.files import ClusterFiles, is_out_of_space
from gherkube.masking.masker import Masker


class PatternWriter:
    """Appends what one process's masker has learned to that process's file."""

    def __init__(self, masker: Masker, files: ClusterFiles, run_id: str) -> None:
        self._masker, self._files = masker, files
        self._file = files.own_masks(run_id)
        self._written = 0

    def flush(self) -> None:
        """Write the patterns that are new since the last call."""
        self._masker.learn_new_secrets()
        if patterns := self._masker.patterns[self._written :]:
            try:
                self._file.touch(0o600)
                with self._file.open("a") as out:
                    out.write(json.dumps(patterns) + "\n")
            except FileNotFoundError:  # `gherkube down` removed the directory
                pass
            except OSError as error:
                if not is_out_of_space(error):
                    raise
                # The logs may hold what the patterns would have masked, so they stay behind.
                with contextlib.suppress(OSError):
                    self._files.masks_lost.touch()
            self._written += len(patterns)


def load_patterns(masker: Masker, files: ClusterFiles, run_id: str = "*") -> None:
    """Add the patterns that the processes of one run wrote, or by default those of every run."""
    for file in files.masks(run_id):
        for line in file.read_text().splitlines():
            with contextlib.suppress(ValueError):  # its writer was killed
                masker.add_patterns(json.loads(line))
