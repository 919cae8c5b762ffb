"""Warns of manifests that are valid, but probably do not say what their author meant."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gherkube.checks.segments import Segments
from gherkube.documents.manifests import Manifest, find_files, read_manifests
from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse
from gherkube.errors import GherkubeWarning, InputError, Location
from gherkube.kube.objects import name_of, namespace_of, title_of

_Finding = tuple[str, str]
"""A warning's code and message."""

_MARKED = re.compile("\ue000(.*?)\ue001")
_SHELL_LINE = re.compile(
    r"\A#!.*sh\b|^\s*((\.|source) +\S*/|set -[a-z]|export \w+=|echo |if \[|for \w+ in .*; *do)",
    re.MULTILINE,
)
_SHELL_CALL = re.compile(r"(\S*/)?(ba|da|a|z|k)?sh( -\w+)* -\w*c\w*")


def manifest_warnings(
    values: Mapping[str, Any], reads_file: object, at: Location, names: Iterable[str]
) -> list[GherkubeWarning]:
    """Warn of the manifests among a step's arguments, and of those in the files that it reads."""
    found = list(_asserted_twice(values.get("partial_manifests", ())))
    if reads_file and "file" in values:
        is_partial = reads_file == "partial manifests"
        found += _file_warnings(values["file"], at.file.parent, frozenset(names), is_partial)
    # At the step, since that is where a warning is acknowledged.
    return [GherkubeWarning.at(at, code, message) for code, message in found]


@functools.cache
def _file_warnings(
    pattern: str, directory: Path, names: frozenset[str], is_partial: bool
) -> list[_Finding]:
    found: list[_Finding] = []
    marked = {name: f"\ue000{name}\ue001" for name in names}
    with contextlib.suppress(InputError):  # reported elsewhere, or a script has yet to write it
        for file in find_files(pattern, directory):
            found += _shell_text_rewritten(file, marked)
        if is_partial:
            as_written = {name: f"${{{name}}}" for name in names}
            found += _asserted_twice(read_manifests(pattern, directory, as_written, partial=True))
    return found


def _asserted_twice(manifests: Iterable[Manifest]) -> Iterator[_Finding]:
    first: dict[object, Manifest] = {}
    for manifest in manifests:
        obj = manifest.obj
        group = (obj.get("apiVersion") or "").rpartition("/")[0]
        key = manifest.at.file, group, obj["kind"], namespace_of(obj), name_of(obj)
        if name_of(obj) and (earlier := first.setdefault(key, manifest)) is not manifest:
            message = (
                f"{title_of(obj)} stands twice in {manifest.at.file.name}, at lines "
                f"{earlier.at.line} and {manifest.at.line}. Fix one name, or join the two."
            )
            yield "asserted-twice", message


def _shell_text_rewritten(file: Path, marked: Mapping[str, str]) -> Iterator[_Finding]:
    if "${" not in (text := read_text(file)):
        return
    for document in parse(text, Location(file, 1), marked, keep_unknown=True):
        for path, script in _scripts((), document.value):
            for name in dict.fromkeys(_MARKED.findall(script)):
                message = (
                    f"${{{name}}} in the shell text at {document.locate(path)} is replaced by the "
                    f"scenario's variable. If it is the shell's own, write $${{{name}}}."
                )
                yield "shell-text-rewritten", message


def _scripts(path: Segments, value: Any) -> Iterator[tuple[Segments, str]]:
    """Yield each text that looks like a shell script, or that a container hands to `sh -c`."""
    if isinstance(value, dict):
        words = [
            ((*path, key, index), str(word))
            for key in ("command", "args")
            if isinstance(value.get(key), list)
            for index, word in enumerate(value[key])
        ]
        for count, (at, word) in enumerate(words):
            if _SHELL_CALL.fullmatch(" ".join(earlier for _, earlier in words[:count])):
                yield at, word
        for key, item in value.items():
            if not (words and key in ("command", "args")):
                yield from _scripts((*path, key), item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _scripts((*path, index), item)
    elif isinstance(value, str):
        is_named = bool(path) and str(path[-1]).endswith((".sh", ".bash"))
        if is_named or ("\n" in value and _SHELL_LINE.search(value)):
            yield path, value
