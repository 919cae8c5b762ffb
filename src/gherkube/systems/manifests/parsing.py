"""Parses a system's manifests, which may have the flaws that kubectl and Helm put up with."""

import functools
import json
from collections.abc import Iterable
from pathlib import Path

from gherkube.documents.manifests import manifests_in
from gherkube.documents.yaml import parse
from gherkube.errors import GherkubeWarning, Location
from gherkube.kube.objects import Object


class SourceObjects(list[Object]):
    """The objects of one or more sources, with what else reading them has shown."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        super().__init__(objects)
        self.warnings: list[GherkubeWarning] = []
        self.inputs: list[object] = []
        """What to take a digest of: the objects, but a chart's files and settings in place of
        what it renders, which may differ each time."""

    def add_text(self, text: str, file: Path) -> list[Object]:
        """Add the objects of YAML or JSON text, and return them."""
        as_json, warnings = _parsed(text, file)
        objects: list[Object] = json.loads(as_json)
        self.extend(objects)
        self.warnings += warnings
        return objects


def as_rendered(source: Path) -> Path:
    """What messages call a program's output for a file or directory."""
    return source.with_name(f"{source.name} (as rendered)")


@functools.lru_cache(maxsize=256)
def _parsed(text: str, file: Path) -> tuple[str, tuple[GherkubeWarning, ...]]:
    """Parse a file once for both lint and install. Cached as text, which no caller can change."""
    warnings = []

    def warn(key: str, at: Location) -> None:
        message = f'The key "{key}" is given twice. As under kubectl and Helm, the last one wins.'
        warnings.append(GherkubeWarning.at(at, "duplicate-key", message, "config"))

    manifests = manifests_in(parse(text, Location(file, 1), on_duplicate=warn))
    return json.dumps([manifest.obj for manifest in manifests]), tuple(warnings)
