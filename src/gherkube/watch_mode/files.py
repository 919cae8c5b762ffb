"""Notices which files have other content than before.

It polls. Notifications would need a watch on each directory of a virtualenv, and shared folders
of containers and virtual machines send none.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_SKIPPED = {"__pycache__", "node_modules", "site-packages", "vendor"}
_MARKS_OF_SKIPPED = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_LARGEST_COMPARED = 2**20
_SHORTEST_PAUSE = 0.05
_IDLE_FACTOR = 20  # so that looking takes a twentieth of a core
_CLOCK_TICK_NS = 2 * 10**9  # of the coarsest file systems

Places = Mapping[Path, tuple[str, ...]]
"""Files and directories, each with the endings of the names that count below it."""
ANY = ("",)

_Stamp = tuple[int, int, int]


class Files:
    """The files in some places, as they were at the last look."""

    def __init__(self, left_out: Iterable[Path] = ()) -> None:
        self._left_out = set(map(str, left_out))
        self._places: Places = {}
        self._known: dict[str, tuple[_Stamp, object]] = {}
        self._looked_at = 0
        self.pause = _SHORTEST_PAUSE
        """How long to wait between two looks."""

    def watch(self, places: Places) -> None:
        """Look at these places from now on. A file that only thereby comes into view is not new."""
        if places == self._places:
            return
        before = dict(self._scan())
        self._places = places
        now = dict(self._scan())
        for name in before.keys() - now.keys():
            self._known.pop(name, None)
        for name in now.keys() - before.keys():
            self._known[name] = now[name], _content(name, now[name])

    def changes(self) -> set[Path]:
        """The files that were changed, made or deleted since the last call."""
        began, recent = time.process_time(), self._looked_at - _CLOCK_TICK_NS
        self._looked_at = time.time_ns()
        now = dict(self._scan())
        self.pause = max(_SHORTEST_PAUSE, _IDLE_FACTOR * (time.process_time() - began))
        changed = self._known.keys() - now.keys()
        for name in changed:
            del self._known[name]
        for name, stamp in now.items():
            old_stamp, old_content = self._known.get(name, (None, None))
            if stamp != old_stamp or recent < stamp[0] < self._looked_at:
                self._known[name] = stamp, (content := _content(name, stamp))
                if content != old_content:  # a generator may write the same again
                    changed.add(name)
        return set(map(Path, changed))

    def _scan(self) -> Iterator[tuple[str, _Stamp]]:
        for place, endings in self._places.items():
            for name in self._below(str(place), endings) if place.is_dir() else [str(place)]:
                with contextlib.suppress(OSError):
                    status = os.stat(name)  # noqa: PTH116 - a Path for each would double the time
                    yield name, (status.st_ctime_ns, status.st_ino, status.st_size)

    def _below(self, top: str, endings: tuple[str, ...]) -> Iterator[str]:
        seen = set()
        for directory, inner, names in os.walk(top, followlinks=True):
            real = os.path.realpath(directory)
            is_skipped = directory in self._left_out or _MARKS_OF_SKIPPED & {*names, *inner}
            if real in seen or (is_skipped and directory != top):
                inner.clear()
                continue
            seen.add(real)
            inner[:] = [name for name in sorted(inner) if name[0] != "." and name not in _SKIPPED]
            for name in names:
                is_of_editor = name[0] in ".#" or name.endswith("~")
                if name.lower().endswith(endings) and not is_of_editor:
                    yield f"{directory}{os.sep}{name}"


def _content(name: str, stamp: _Stamp) -> object:
    with contextlib.suppress(OSError):
        if stamp[2] <= _LARGEST_COMPARED and (file := Path(name)).is_file():
            return hashlib.sha256(file.read_bytes()).digest()
    return stamp
