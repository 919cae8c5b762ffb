"""Tells whether a scenario itself wrote a field that its kind does not have, to see it pruned."""

import contextlib
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gherkube.kube.objects import Object
from gherkube.schemas.schema import Pattern

_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)\"""", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)[^\n]*\n(.*?)\n\s*\1\b""", re.DOTALL)
_FILE = re.compile(r"[\w./-]+\.(?:ya?ml|json|sh|py)\b")


class Written:
    """A scenario's manifests and scripts. Only a script can write without strict validation."""

    def __init__(self) -> None:
        self._manifests: list[Object] = []
        self._scripts: list[tuple[str, Path]] = []

    def add_manifest(self, manifest: Object) -> None:
        self._manifests.append(manifest)

    def add_script(self, text: str, directory: Path) -> None:
        self._scripts.append((text, directory))

    def has(self, kind: str, path: Pattern, is_name_known: bool) -> bool:
        """Whether the field was written. A name that the kind has elsewhere must be in place."""
        keys = [step for step in path if isinstance(step, str)]
        texts = [text for script in self._scripts for text in _with_files(*script)]
        as_key = re.compile(
            rf"""(?<![\w-]){re.escape(keys[-1])}\\?["']?\s*[:=]|/{re.escape(keys[-1])}\b"""
        )
        mentioning = [text for text in texts if as_key.search(text)]
        if mentioning and not is_name_known:
            return True
        documents = [*self._manifests, *(d for text in mentioning for d in _documents(text))]
        return any(_sets(document, kind, keys) for document in documents)


def _with_files(script: str, directory: Path) -> Iterator[str]:
    yield script
    for name in _FILE.findall(script):
        with contextlib.suppress(OSError):
            yield (directory / name).read_text(errors="replace")


def _documents(text: str) -> Iterator[Any]:
    """Each part of a script that can be read as YAML or JSON."""
    import yaml

    quoted = [single or double.replace('\\"', '"') for single, double in _QUOTED.findall(text)]
    bodies = [textwrap.dedent(body) for _, body in _HERE_DOCUMENT.findall(text)]
    for part in (text, *quoted, *bodies):
        with contextlib.suppress(yaml.YAMLError, RecursionError):
            yield from yaml.load_all(re.sub(r"\$\{(\w+)\}", r"\1", part), yaml.BaseLoader)


def _sets(document: Any, kind: str, keys: list[str]) -> bool:
    """Whether a manifest, merge patch or JSON patch sets the field."""
    if isinstance(document, dict):
        return document.get("kind", kind) == kind and _has(document, keys)
    for operation in document if isinstance(document, list) else ():
        if isinstance(operation, dict):
            value = operation.get("value")
            for step in reversed(str(operation.get("path")).split("/")[1:]):
                value = [value] if step == "-" or step.isdecimal() else {step: value}
            if _has(value, keys):
                return True
    return False


def _has(value: Any, keys: list[str]) -> bool:
    if not keys:
        return True
    if isinstance(value, list):
        return any(_has(item, keys) for item in value)
    return isinstance(value, dict) and keys[0] in value and _has(value[keys[0]], keys[1:])
