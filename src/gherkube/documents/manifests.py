"""Reads Kubernetes objects from text, files, directories and globs."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gherkube.documents.text import read_text, suggest_sibling
from gherkube.documents.variables import Variables
from gherkube.documents.yaml import Document, parse
from gherkube.errors import InputError, Location, shown_path, suggest

_SUFFIXES = (".yaml", ".yml", ".json")
_REVIEW_GROUPS = ("authentication.k8s.io/", "authorization.k8s.io/")
_KUTTL_KINDS = ("TestAssert", "TestStep", "TestSuite", "TestFile")
_Segments = tuple[str | int, ...]


@dataclass(frozen=True)
class Manifest:
    """A Kubernetes object as the user wrote it, with its file and line."""

    obj: dict[str, Any]
    at: Location


def parse_manifests(
    text: str,
    at: Location,
    variables: Variables | None = None,
    *,
    keep_unknown: bool = False,
    partial: bool = False,
) -> list[Manifest]:
    """Parse the objects in the text, flattening Lists. A `partial` one needs only its kind."""
    manifests = manifests_in(parse(text, at, variables, keep_unknown=keep_unknown), partial=partial)
    if not manifests:
        raise InputError("This manifest contains no objects.", at=at.below(0))
    return manifests


def manifests_in(documents: Iterable[Document], *, partial: bool = False) -> list[Manifest]:
    """The objects of parsed documents, which may be none."""
    manifests = []
    for document in documents:
        for segments, obj in _objects(document, (), document.value):
            _refuse_other_tools(obj, document.locate(segments))
            _require_identity(document, segments, obj, partial)
            manifests.append(Manifest(obj, document.locate(segments)))
    return manifests


def find_files(pattern: str, base: Path) -> list[Path]:
    """Find the named file, the manifests directly in a directory, or what a glob matches."""
    if not pattern.strip():
        raise InputError("The path is empty. Name a file, a directory or a glob.")
    # Unlike their pathlib twins, these two never raise, and this glob takes absolute patterns.
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    if os.path.exists(base / pattern):  # noqa: PTH110
        found = [base / pattern]
    else:
        names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
        found = sorted(base / name for name in names)
    shown = shown_path(base / pattern)
    if not found:
        raise InputError(f'No file matches "{shown}".{suggest_sibling(base / pattern)}')
    files = list(dict.fromkeys(file for path in found for file in _files_at(path)))
    if not files:
        raise InputError(f'"{shown}" contains no .yaml, .yml or .json file.')
    return files


def read_manifests(
    pattern: str, base: Path, variables: Variables | None = None, *, partial: bool = False
) -> list[Manifest]:
    """Read the objects in a file, a directory or a glob.

    Unknown variables stay as written, since manifests contain shell scripts.
    """
    return [
        manifest
        for file in find_files(pattern, base)
        for manifest in parse_manifests(
            read_text(file), Location(file, 1), variables, keep_unknown=True, partial=partial
        )
    ]


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        message = f"The directory cannot be read: {error.strerror}."
        raise InputError(message, at=Location(path)) from None
    return [entry for entry in entries if _is_manifest_file(entry)]


def _is_manifest_file(path: Path) -> bool:
    """Whether it is YAML or JSON, and not hidden as editors' lock files are."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def _objects(
    document: Document, segments: _Segments, value: Any
) -> Iterator[tuple[_Segments, Any]]:
    if not isinstance(value, dict):
        raise InputError(
            "A manifest must be a map with apiVersion, kind and metadata. Separate several by ---.",
            at=document.locate(segments),
        )
    kind = value.get("kind")
    if not (kind == "List" or (str(kind).endswith("List") and "items" in value)):
        yield segments, value
        return
    items = value.get("items") or []
    if "items" not in value or not isinstance(items, list):
        raise InputError(f"A {kind} needs a list under items.", at=document.locate(segments))
    for index, item in enumerate(items):
        if isinstance(item, dict) and kind != "List" and "kind" not in item:
            item["kind"] = str(kind).removesuffix("List")
            if "apiVersion" in value:
                item.setdefault("apiVersion", value["apiVersion"])
        yield from _objects(document, (*segments, "items", index), item)


def _refuse_other_tools(obj: dict[str, Any], at: Location) -> None:
    """Raise for a document that looks like an object, but instructs a tool."""
    group, kind = str(obj.get("apiVersion") or "").partition("/")[0], obj.get("kind")
    if group in ("kuttl.dev", "kudo.dev") and kind in _KUTTL_KINDS:
        raise InputError(
            f"A {kind} is an instruction to KUTTL, which gherkube does not read. Remove this "
            "document, and say the same in steps; or run KUTTL itself, with "
            "`gherkube exec --system NAME -- kubectl kuttl test`.",
            at=at,
        )
    is_named_so = at.file.stem.lower() == "kustomization"
    if group == "kustomize.config.k8s.io" or (is_named_so and not group and "metadata" not in obj):
        raise InputError(
            "This is a kustomization, not a manifest. To install what it builds, give its "
            "directory as `kustomize:` in a system's `install`. Or name only the other files.",
            at=at,
        )


def _require_identity(
    document: Document, segments: _Segments, obj: dict[str, Any], partial: bool
) -> None:
    def require_text(parent: dict[str, Any], *path: str, needed: bool) -> None:
        value, name = parent.get(path[-1]), ".".join(path)
        at = document.locate((*segments, *path))
        if value is not None and not isinstance(value, str):
            raise InputError(f"{name} must be text. Put it in quotes.", at=at)
        if needed and not value:
            misspelt = [key for key in parent if key != path[-1] and _resembles(key, path[-1])]
            hint = f' Is "{misspelt[0]}" misspelt?' if misspelt else ""
            raise InputError(f"The manifest has no {name}.{hint}", at=at)

    require_text(obj, "kind", needed=True)
    require_text(obj, "apiVersion", needed=not partial)
    # The server answers a review without storing it, and refuses one that has a name.
    is_review = str(obj.get("apiVersion")).startswith(_REVIEW_GROUPS)
    needs_name = not (partial or is_review)
    if obj.get("metadata") is None:
        require_text(obj, "metadata", needed=needs_name)
        obj["metadata"] = {}
    metadata = obj["metadata"]
    if not isinstance(metadata, dict):
        raise InputError("metadata must be a map.", at=document.locate((*segments, "metadata")))
    for key in ("namespace", "generateName"):
        require_text(metadata, "metadata", key, needed=False)
    require_text(
        metadata, "metadata", "name", needed=needs_name and not metadata.get("generateName")
    )


def _resembles(key: str, wanted: str) -> bool:
    return key != "namespace" and bool(suggest(key, [wanted]))
