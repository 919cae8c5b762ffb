"""The forms in which a Secret's value can appear in other text."""

import base64
import binascii
import json
import re
from collections.abc import Iterator
from urllib.parse import quote

SHORTEST_WORD = 6
_SHORTEST = 4
_SHORTEST_LINE = 8
_SHORTEST_WITHIN_BASE64 = 12


def encodings_of(plain: bytes) -> Iterator[str]:
    if len(encoded := base64.b64encode(plain).decode()) >= _SHORTEST:
        yield encoded
    text = plain.decode(errors="replace")
    if not _is_distinctive(text.strip()):
        return
    yield from (text, text.strip(), quote(text, safe=""), repr(text)[1:-1])
    yield base64.b64encode(plain + b"\n").decode()  # by `echo | base64`
    yield json.dumps(text)[1:-1]
    yield (quoted := json.dumps(text, ensure_ascii=False)[1:-1])
    yield re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", quoted)  # as Go writes JSON
    for skipped in range(3):
        # Inside a longer base64 text, such as a Basic header, it may begin at any of three offsets.
        inner = base64.b64encode(plain[skipped:][: (len(plain) - skipped) // 3 * 3]).decode()
        if len(inner) >= _SHORTEST_WITHIN_BASE64:
            yield inner
    # A doc string or log shows a value of several lines with other indentation.
    for line in map(str.strip, text.splitlines()):
        setting, _, value = line.rpartition(": ")
        is_frame = line.endswith(":") or setting in ("apiVersion", "kind", "name", "namespace")
        if len(line) >= _SHORTEST_LINE and _is_distinctive(value) and not is_frame:
            yield line


def _is_distinctive(text: str) -> bool:
    """Whether a text is unlikely to appear by coincidence, as "true", "admin" or "5432" would."""
    return len(text) >= (SHORTEST_WORD if text.isalpha() or text.isdigit() else _SHORTEST)


def decoded(text: str) -> bytes:
    """Decode base64. What is not base64 stands for itself."""
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except (binascii.Error, ValueError):
        return text.encode(errors="replace")
