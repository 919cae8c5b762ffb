"""Fetches pinned conda packages into a directory that either is complete or does not exist."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gherkube import progress
from gherkube.errors import SetupError

ATTEMPTS = 3
STALL_SECONDS = 30.0


class Package(NamedTuple):
    file: str
    sha256: str
    size: int

    @property
    def stem(self) -> str:
        return self.file.removesuffix(".conda").removesuffix(".tar.bz2")


class _BadDownload(Exception):
    pass


def fetch(
    packages: Sequence[Package],
    programs: Sequence[str],
    directory: Path,
    *,
    channel: str,
    subdir: str,
) -> None:
    """Leave `programs` in `directory/bin`, with the packages' libraries and licences beside them."""
    from filelock import FileLock, Timeout

    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory.with_name(f"{directory.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress.say(f"waiting for another run to fetch {packages[0].stem}")
            lock.acquire()
        try:
            if not all((directory / "bin" / name).is_file() for name in programs):
                _install(packages, programs, directory, channel, subdir)
        finally:
            lock.release()
    except OSError as error:
        raise SetupError(
            f"Could not store {packages[0].stem} in {directory.parent}: {error}. "
            "Set GHERKUBE_CACHE to a writable directory with room for it."
        ) from error


def _install(
    packages: Sequence[Package], programs: Sequence[str], directory: Path, channel: str, subdir: str
) -> None:
    from rattler.package_streaming import extract

    # One fixed name, guarded by the lock, so that the next run clears what a killed one left.
    partial = directory.with_name(f"{directory.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    tree = partial / "tree"
    tree.mkdir(parents=True)
    try:
        for package in packages:
            archive = partial / package.file
            _download(package, f"{_base_url(channel)}/{subdir}/{package.file}", archive)
            unpacked = partial / package.stem
            extract(archive, unpacked)
            _take(unpacked / "info" / "licenses", tree / "licenses" / package.stem)
            for library in unpacked.glob("lib/*.so*"):
                _take(library, tree / "lib" / library.name)
            for name in programs:
                _take(unpacked / "bin" / name, tree / "bin" / name)
        shutil.rmtree(directory, ignore_errors=True)
        tree.rename(directory)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _take(source: Path, destination: Path) -> None:
    if source.is_symlink() or source.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)


def _base_url(channel: str) -> str:
    from rattler import Channel

    try:
        return str(Channel(channel).base_url).rstrip("/")
    except Exception as error:
        raise SetupError(
            f'cluster.channel "{channel}" is no channel name or URL: {error}'
        ) from error


def _download(package: Package, url: str, archive: Path) -> None:
    import hashlib

    problem = ""
    for attempt in range(ATTEMPTS):
        if attempt:
            progress.say(f"fetching {package.stem} again: {problem}")
        try:
            with archive.open("w+b") as file, progress.download(package.stem, package.size) as show:
                _receive(url, _Sink(file, package.size, show))
                if file.tell() != package.size:
                    raise _BadDownload(f"it ended after {file.tell()} of {package.size} bytes")
                file.seek(0)
                if hashlib.file_digest(file, "sha256").hexdigest() != package.sha256:
                    raise _BadDownload("its SHA-256 is not the pinned one")
            return
        except _BadDownload as error:
            problem = _without_credentials(str(error))
    raise SetupError(
        f"Could not fetch {_without_credentials(url)} in {ATTEMPTS} tries: {problem}\n"
        "Check the network, set cluster.channel to a mirror, or supply the programs in a directory "
        "named by cluster.binaries."
    )


def _without_credentials(text: str) -> str:
    return re.sub(r"/t/[^/\s]+/", "/t/***/", re.sub(r"://[^/@\s]+@", "://", text))


class _Sink:
    def __init__(self, file: IO[bytes], limit: int, show: Callable[[int], None]) -> None:
        self.received = 0
        self._file, self._limit, self._show = file, limit, show

    def write(self, data: bytes) -> int:
        self.received += len(data)
        if self.received > self._limit:
            raise _BadDownload(f"it is longer than the pinned {self._limit} bytes")
        self._show(self.received)
        return self._file.write(data)


def _receive(url: str, sink: _Sink) -> None:
    import asyncio

    from rattler import Client
    from rattler.package_streaming import download_to_writer

    async def transfer() -> None:
        task = asyncio.ensure_future(download_to_writer(Client(), url, sink))
        seen = -1
        while not task.done():
            if sink.received == seen:
                raise _BadDownload(f"nothing arrived for {STALL_SECONDS:g} s")
            seen = sink.received
            await asyncio.wait([task], timeout=STALL_SECONDS)
        task.result()

    try:
        asyncio.run(transfer())
    except Exception as error:  # rattler's errors share no base class
        raise _BadDownload(str(error)) from error
