"""Shares a masker's patterns with other processes and later runs, through the cluster's files.

They lie beside the cluster because its logs may outlive the run.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator

from gherkube.files import ClusterFiles, is_out_of_space
from gherkube.kube.objects import Object, name_of, namespace_of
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
            with _writing(self._files):
                self._file.touch(0o600)
                with self._file.open("a") as out:
                    out.write(json.dumps(patterns) + "\n")
            self._written += len(patterns)


def learn_listing(
    masker: Masker, pages: Iterable[list[Object]], files: ClusterFiles, run_id: str
) -> None:
    """Learn the Secrets that a cluster has already. Runs that find the same ones share a file."""
    digest, draft = hashlib.sha256(), files.listing(f"new-{os.getpid()}")
    for page in filter(None, pages):
        secrets = [(name_of(s), namespace_of(s), s.get("data") or {}) for s in page]
        _learn_listed(masker, secrets)
        digest.update(line := json.dumps(secrets).encode() + b"\n")
        with _writing(files):
            draft.touch(0o600)
            with draft.open("ab") as out:
                out.write(line)
    masker.listings.add(name := digest.hexdigest()[:16])
    with _writing(files):  # without any Secret, there is no draft
        draft.replace(files.listing(name))
        files.listed_by(run_id, name).touch()


def load_patterns(masker: Masker, files: ClusterFiles, run_id: str = "*") -> None:
    """Add the patterns that the processes of one run wrote, or by default those of every run."""
    for file in files.masks(run_id):
        for line in file.read_text().splitlines():
            with contextlib.suppress(ValueError):  # its writer was killed
                masker.add_patterns(json.loads(line))
    for name in files.listings(run_id) - masker.listings:
        masker.listings.add(name)
        with files.listing(name).open() as lines:
            for line in lines:
                with contextlib.suppress(ValueError):  # the disk was full
                    _learn_listed(masker, json.loads(line))


def _learn_listed(masker: Masker, secrets: list[tuple[str, str | None, dict[str, str]]]) -> None:
    for name, namespace, data in secrets:
        masker.never_mask(name, namespace)
        for key, value in data.items():
            masker.learn_listed(key, value or "")


@contextlib.contextmanager
def _writing(files: ClusterFiles) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:  # `gherkube down` removed the directory
        pass
    except OSError as error:
        if not is_out_of_space(error):
            raise
        # The logs may hold what the patterns would have masked, so they stay behind.
        with contextlib.suppress(OSError):
            files.masks_lost.touch()
