"""The config that a command works with."""

from __future__ import annotations

import argparse
from pathlib import Path

from gherkube.config.loading import find_config, load_config
from gherkube.config.model import Config


def config_file(given: argparse.Namespace) -> Path | None:
    """The one named; else the nearest to the first path given; else to the current directory."""
    if given.config:
        return Path(given.config).absolute()
    written = (Path(word.partition(".feature")[0]) for word in getattr(given, "rest", []))
    paths = [
        p if p.is_dir() else p.parent
        for p in written
        if p.is_dir() or Path(f"{p}.feature").is_file()
    ]
    return (find_config(paths[0]) if paths else None) or find_config(Path.cwd())


def config_of(given: argparse.Namespace) -> Config:
    config = load_config(config_file(given))
    if provider := getattr(given, "cluster", None):
        cluster = config.cluster.model_copy(update={"provider": provider})
        return config.model_copy(update={"cluster": cluster})
    return config
