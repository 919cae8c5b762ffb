"""Writes one-layer images as an uncompressed `docker save` archive, for Podman and containerd."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gherkube import process

_PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Image:
    """An image whose one layer is the directory `root`."""

    name: str
    root: Path
    entrypoint: Sequence[str] = ()


def write(images: Sequence[Image], archive: Path) -> Path:
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        directory = Path(scratch)
        manifest = [_add(image, directory, str(number)) for number, image in enumerate(images)]
        (directory / "manifest.json").write_text(json.dumps(manifest))
        _tar(directory, archive)
    return archive


def _add(image: Image, directory: Path, stem: str) -> dict[str, object]:
    layer, config = directory / f"{stem}.tar", directory / f"{stem}.json"
    _tar(image.root, layer)
    with layer.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    created = "2000-01-01T00:00:00Z"
    description = {
        "architecture": "amd64",
        "os": "linux",
        "created": created,
        "config": {"Env": [_PATH], "Entrypoint": list(image.entrypoint)},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        "history": [{"created": created}],
    }
    config.write_text(json.dumps(description))
    return {"Config": config.name, "RepoTags": [image.name], "Layers": [layer.name]}


def _tar(directory: Path, file: Path) -> None:
    names = sorted(entry.name for entry in directory.iterdir())
    process.run(["tar", "--create", "--file", file, "--directory", directory, *names], timeout=300)
