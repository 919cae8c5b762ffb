"""Text files as people and their editors save them."""

from __future__ import annotations

import codecs
from pathlib import Path

from gherkube.errors import InputError, Location, suggest

MAX_FILE_BYTES = 64 * 2**20

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "UTF-32-LE",
    codecs.BOM_UTF32_BE: "UTF-32-BE",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
    codecs.BOM_UTF8: "UTF-8",
    b"": "UTF-8",
}


def read_text(path: Path, limit: int | None = None) -> str:
    """The file's text, without a byte order mark and with `\\n` line ends."""
    data = _read_bytes(path, limit or MAX_FILE_BYTES)
    mark = next(mark for mark in _ENCODING_BY_MARK if data.startswith(mark))
    encoding, data = _ENCODING_BY_MARK[mark], data[len(mark) :]
    if encoding == "UTF-8" and (zero := data.find(b"\0")) >= 0:
        raise InputError(
            "The file holds zero bytes: it is UTF-16 without a byte order mark, or not text. "
            "Save it as UTF-8.",
            at=Location(path, data.count(b"\n", 0, zero) + 1),
        )
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"This line is not valid {encoding}; the file may be in an encoding such as "
            "Windows-1252 or Latin-1. Save it as UTF-8.",
            at=Location(path, line),
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def suggest_sibling(path: Path) -> str:
    """Offers the nearest name in the directory of a path that does not exist."""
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
