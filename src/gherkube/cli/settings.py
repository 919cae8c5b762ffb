"""Finds and loads the config that a command works with."""

import argparse
from pathlib import Path

from gherkube.config.loading import find_config, load_config
from gherkube.config.model import Config

OWN_DIRECTORY = Path("test", "gherkube")
"""Where `init` puts the suite of a project whose root has other features or Python tests."""


def config_file(args: argparse.Namespace) -> Path | None:
    """The file of `--config`, or the nearest to the first path or to the current directory."""
    if args.config:
        return Path(args.config).absolute()
    written = (Path(word.partition(".feature")[0]) for word in getattr(args, "rest", []))
    existing = [path for path in written if path.is_dir() or Path(f"{path}.feature").is_file()]
    paths = [path if path.is_dir() else path.parent for path in existing]
    starts = [*paths[:1], Path.cwd(), OWN_DIRECTORY]
    return next(filter(None, map(find_config, starts)), None)


def config_of(args: argparse.Namespace) -> Config:
    """Load the config, with `--cluster` applied."""
    config = load_config(config_file(args))
    if provider := getattr(args, "cluster", None):
        cluster = config.cluster.model_copy(update={"provider": provider})
        return config.model_copy(update={"cluster": cluster})
    return config
