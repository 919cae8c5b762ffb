"""Fetches pinned packages into a directory that either is complete or does not exist."""

import hashlib
import io
import re
import shutil
import tarfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from gherkube import progress
from gherkube.errors import SetupError

ATTEMPTS = 3
STALL_SECONDS = 30.0
_LARGEST = 512 * 2**20  # for a package whose size is not pinned


class Package(NamedTuple):
    """A pinned conda package, or with `url` a maker's own release: a program, or a tar of it."""

    file: str
    sha256: str
    size: int | None = None
    """In bytes."""
    url: str | None = None

    @property
    def stem(self) -> str:
        return self.file.removesuffix(".conda").removesuffix(".tar.bz2").removesuffix(".tar.gz")


class _BadDownload(Exception):
    """One attempt failed. Its message has no credentials."""


def fetch(
    packages: Sequence[Package],
    programs: Sequence[str],
    directory: Path,
    *,
    channel: str,
    subdir: str,
) -> None:
    """Put `programs` in `directory/bin`, with the packages' libraries and licences beside them."""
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
            if package.url:
                _download(package, package.url, archive)
                _unpack_release(archive, programs[0], tree)
                continue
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


def _unpack_release(archive: Path, name: str, tree: Path) -> None:
    program = tree / "bin" / name
    program.parent.mkdir(exist_ok=True)
    if archive.name.endswith(".tar.gz"):
        places = {name: program, "LICENSE": tree / "LICENSE"}
        with tarfile.open(archive) as tar:
            for member in tar:
                place = places.get(Path(member.name).name)
                if place and (content := tar.extractfile(member)):
                    place.write_bytes(content.read())
    else:
        archive.rename(program)
    program.chmod(0o755)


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
    import asyncio

    import tenacity

    def announce(state: tenacity.RetryCallState) -> None:
        assert state.outcome is not None
        progress.say(f"fetching {package.stem} again: {state.outcome.exception()}")

    try:
        for attempt in tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_BadDownload),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            before_sleep=announce,
            reraise=True,
        ):
            with attempt, archive.open("w+b") as file:
                asyncio.run(_receive(package, url, file))
                _verify(package, file)
    except _BadDownload as error:
        other_way = "put the program on PATH" if package.url else "set cluster.channel to a mirror"
        raise SetupError(
            f"Could not fetch {_without_credentials(url)} in {ATTEMPTS} tries: {error}\n"
            f"Check the network, {other_way}, or supply the programs in a "
            "directory named by cluster.binaries."
        ) from None


async def _receive(package: Package, url: str, file: io.BufferedRandom) -> None:
    import asyncio

    from rattler import Client
    from rattler.package_streaming import download_to_writer

    loop = asyncio.get_running_loop()
    stall = asyncio.timeout(STALL_SECONDS)  # rattler's own time-out would end a slow download

    def write(data: bytes) -> None:  # called on rattler's thread
        if file.tell() + len(data) > (most := package.size or _LARGEST):
            raise _BadDownload(f"it is longer than the expected {most} bytes")
        loop.call_soon_threadsafe(stall.reschedule, loop.time() + STALL_SECONDS)
        file.write(data)
        show(file.tell())

    with progress.download(package.stem, package.size) as show:
        try:
            async with stall:
                await download_to_writer(Client(), url, SimpleNamespace(write=write))
        except Exception as error:  # rattler's errors share no base class
            problem = f"nothing arrived for {STALL_SECONDS:g} s" if stall.expired() else str(error)
            raise _BadDownload(_without_credentials(problem)) from error


def _verify(package: Package, file: io.BufferedRandom) -> None:
    if package.size not in (None, file.tell()):
        raise _BadDownload(f"it ended after {file.tell()} of {package.size} bytes")
    file.seek(0)
    if hashlib.file_digest(file, "sha256").hexdigest() != package.sha256:
        raise _BadDownload("its SHA-256 is not the pinned one")


def _without_credentials(text: str) -> str:
    """Remove a URL's user and password, and hide a conda token in its path."""
    return re.sub(r"/t/[^/\s]+/", "/t/***/", re.sub(r"://[^/@\s]+@", "://", text))
