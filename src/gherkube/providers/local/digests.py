"""Digests of an image's files. A Go binary takes longer to hash than a scenario to run."""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from pathlib import Path

from gherkube.providers.local.layout import write_private

WORTH_REMEMBERING_BYTES = 2**20
SETTLED_SECONDS = 2.0
"""A file that changed more recently could change again within one tick of its clock."""


def file_digest(file: Path, memory: Path) -> bytes:
    """SHA-256. That of a large file is kept in the directory `memory` until the file changes."""
    with file.open("rb") as content:
        status = os.fstat(content.fileno())
        is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
        if status.st_size < WORTH_REMEMBERING_BYTES or not is_settled:
            return hashlib.file_digest(content, "sha256").digest()
        # Unlike the modification time, no program can set the change time back.
        marks = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        note = memory / "-".join(map(str, marks))
        with contextlib.suppress(OSError):
            if remembered := note.read_bytes():  # a power cut may leave it empty
                return remembered
        digest = hashlib.file_digest(content, "sha256").digest()
    with contextlib.suppress(OSError):
        memory.mkdir(mode=0o700, exist_ok=True)
        write_private(note, digest)
    return digest
