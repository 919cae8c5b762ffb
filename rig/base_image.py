"""Debian's Python and PyYAML, under the name of the base image that the Dockerfile asks for."""

from __future__ import annotations

import re
from pathlib import Path

from gherkube import process
from gherkube.errors import SetupError
from rig import archive, debian

_DOCKERFILE = Path(__file__).parents[1] / "Dockerfile"
_PACKAGES = ("python3-minimal", "libpython3-stdlib", "python3-yaml", "dash", "coreutils")


def name() -> str:
    found = re.search(r"^ARG BASE=(\S+)$", _DOCKERFILE.read_text(), re.MULTILINE)
    if not found:
        raise SetupError(f"{_DOCKERFILE} needs a line `ARG BASE=IMAGE`.")
    return found[1]


def build(scratch: Path) -> Path:
    """Assemble the image, and return the path of its archive."""
    root = scratch / "root"
    debian.unpack(_PACKAGES, root)
    (root / "usr/bin/python").symlink_to("python3")
    # Pods cannot write byte code, and would compile the libraries at every start.
    libraries = [f"/{path.relative_to(root)}" for path in root.glob("usr/lib/python3*")]
    compile_all = ["/usr/bin/python3", "-m", "compileall", "-q", *libraries]
    process.run(["chroot", root, *compile_all], env={"PATH": "/usr/sbin:/usr/bin"}, timeout=300)
    return archive.write([archive.Image(name(), root)], scratch / "base.tar")
