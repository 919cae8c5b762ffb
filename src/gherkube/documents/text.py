"""Reads text files, within a size limit and with errors that name the file."""

import io
import json
from pathlib import Path

from gherkube.errors import InputError, Location, suggest

MAX_FILE_BYTES = 64 * 2**20


def read_text(path: Path, limit: int | None = None) -> str:
    """Read a UTF-8, UTF-16 or UTF-32 file, without its byte order mark and with `\\n` line ends."""
    data = _read_bytes(path, limit or MAX_FILE_BYTES)
    encoding = json.detect_encoding(data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise InputError(
            f"This line is not valid {error.encoding.upper()}; the file may be in an encoding "
            "such as Windows-1252 or Latin-1. Save it as UTF-8.",
            at=Location(path, line),
        ) from None
    if "\0" in text:  # no path, script or environment variable could take it
        raise InputError(
            "The file contains zero bytes, so it is not text. Save it as UTF-8.",
            at=Location(path, text.count("\n", 0, text.index("\0")) + 1),
        )
    return text


def suggest_sibling(path: Path) -> str:
    """Suggest the nearest name in the directory of a path that does not exist."""
    try:
        return suggest(path.name, (entry.name for entry in path.parent.iterdir()))
    except (OSError, ValueError):
        return ""


def _read_bytes(path: Path, limit: int) -> bytes:
    at = Location(path)
    try:
        with path.open("rb") as file:
            # A pipe reports no size, so the read is bounded too.
            too_large = path.stat().st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"There is no such file.{suggest_sibling(path)}", at=at) from None
    except IsADirectoryError:
        raise InputError("This is a directory. Name a file in it.", at=at) from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", at=at) from None
    if too_large or len(data) > limit:
        raise InputError(
            f"The file is larger than the limit of {limit // 2**20} MiB. Split it.", at=at
        )
    return data
