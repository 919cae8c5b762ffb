"""`gherkube steps`: lists the sentences that a suite can use."""

import argparse

from gherkube.cli.collect import collect
from gherkube.cli.settings import config_of
from gherkube.errors import ExitStatus
from gherkube.lint import reference


def steps(args: argparse.Namespace) -> int:
    directory = config_of(args).directory
    features = directory / "features"
    args.rest = [str(features)] if features.is_dir() else [str(directory), "--ignore-glob=*"]
    if (suite := collect(args)) is None:
        return ExitStatus.BAD_INPUT
    files = suite.collection.shared.files if suite.collection else []
    if problems := [problem for file in files for problem in file.problems]:
        raise problems[0]  # or the list would lack its sentences without a word
    words = " ".join(args.words).casefold().split()
    entries = [entry for entry in suite.entries if all(entry.mentions(word) for word in words)]
    if not entries:
        print(f'No sentence mentions "{" ".join(args.words)}".')
        return ExitStatus.NOTHING_SELECTED
    print(reference.as_markdown(entries) if args.markdown else reference.as_text(entries))
    return ExitStatus.PASSED
