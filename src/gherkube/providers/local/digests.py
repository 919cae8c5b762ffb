"""Caches the digests of large files. A Go binary takes longer to hash than a scenario to run."""

import contextlib
import hashlib
import os
import time
from pathlib import Path

from gherkube.files import write_atomically

MIN_CACHED_BYTES = 2**20
SETTLED_SECONDS = 2.0
"""A file that changed more recently could change again within one tick of its clock."""


def file_digest(file: Path, cache: Path) -> bytes:
    """Return a file's SHA-256. That of a large file stays in `cache` until the file changes."""
    with file.open("rb") as content:
        status = os.fstat(content.fileno())
        is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
        if status.st_size < MIN_CACHED_BYTES or not is_settled:
            return hashlib.file_digest(content, "sha256").digest()
        # Unlike the modification time, no program can set the change time back.
        key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        entry = cache / "-".join(map(str, key))
        with contextlib.suppress(OSError):
            if cached := entry.read_bytes():  # a power cut may leave it empty
                return cached
        digest = hashlib.file_digest(content, "sha256").digest()
    with contextlib.suppress(OSError):
        cache.mkdir(mode=0o700, exist_ok=True)
        write_atomically(entry, digest)
    return digest
