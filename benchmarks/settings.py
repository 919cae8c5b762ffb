"""The benchmark's command line."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import Path

from benchmarks.rows import LeftOut

_PATHS = {
    "chainsaw": "Chainsaw's binary",
    "kuttl": "KUTTL's binary",
    "godog": "the test binary of operator-controller's test/e2e",
    "upstream": "a checkout of operator-controller",
    "old": "a checkout of gherkube 0.1.0",
}


class Settings:
    def __init__(self, groups: Collection[str]) -> None:
        parser = argparse.ArgumentParser("make bench ARGS=")
        parser.add_argument("groups", nargs="*", help=f"some of: {', '.join(groups)}")
        parser.add_argument("--repeats", type=int, help="in place of each row's own number")
        for name, what in _PATHS.items():
            parser.add_argument(f"--{name}", type=Path, metavar="PATH", help=what)
        self._given = parser.parse_args()
        if unknown := set(self._given.groups) - set(groups):
            parser.error(f"there is no group {unknown.pop()}; there are {', '.join(groups)}")
        for name in _PATHS:
            if (path := getattr(self._given, name)) and not path.exists():
                parser.error(f"--{name}: {path} does not exist")
        self.groups: list[str] = self._given.groups or list(groups)

    def path(self, name: str) -> Path:
        """Return what the user has supplied, or leave the group out."""
        path: Path | None = getattr(self._given, name)
        if path is None:
            raise LeftOut(f"give --{name} with {_PATHS[name]}.")
        return path.absolute()

    def repeats(self, usual: int) -> int:
        return int(self._given.repeats or usual)
