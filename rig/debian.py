"""Debian packages, from the machine's own apt sources: for the host, and unpacked for images."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube import process, progress

_HOST_PACKAGES = ("podman", "netavark", "aardvark-dns", "runc", "iptables", "iproute2")
_INSTALL = ("apt-get", "install", "--yes", "--quiet", "--no-install-recommends")
_APT_SECONDS = 600


def update() -> None:
    # One dead source among the machine's need not matter; a missing package fails later.
    process.run(["apt-get", "update", "--quiet"], timeout=_APT_SECONDS, check=False)


def host_is_ready() -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", *_HOST_PACKAGES]
    states = process.run(query, timeout=30, check=False).stdout.split()
    return states == ["installed"] * len(_HOST_PACKAGES)


def prepare_host() -> None:
    Path("/lib/modules").mkdir(exist_ok=True)  # kind mounts it, and Podman makes no directories
    if host_is_ready():
        return
    progress.say(f"installing {', '.join(_HOST_PACKAGES)}")
    options = ["-oDPkg::Lock::Timeout=120", "-oDPkg::Options::=--force-unsafe-io"]
    env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    process.run([*_INSTALL, *options, *_HOST_PACKAGES], env=env, timeout=_APT_SECONDS)


def unpack(packages: Sequence[str], root: Path) -> None:
    """Unpack packages and all that they depend on. Running none of their scripts saves a minute."""
    downloads = root.with_name(f"{root.name}-packages")
    (downloads / "partial").mkdir(parents=True)
    (downloads / "status").touch()
    options = {
        "Dir::State::status": downloads / "status",
        "Dir::State::extended_states": downloads / "extended_states",
        "Dir::Cache::archives": downloads,
        "Dir::Cache::pkgcache": "",
        "Dir::Cache::srcpkgcache": "",
        "APT::Sandbox::User": "root",  # the directory is private
    }
    flags = [f"-o{name}={value}" for name, value in options.items()]
    process.run([*_INSTALL, "--download-only", *flags, *packages], timeout=_APT_SECONDS)

    def extract(package: Path) -> None:
        process.run(["dpkg-deb", "--extract", package, root], timeout=120)

    root.mkdir()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(extract, downloads.glob("*.deb")))
    for unread in ("doc", "man", "info", "locale"):
        shutil.rmtree(root / "usr/share" / unread, ignore_errors=True)
    (root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    (root / "tmp").mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)
