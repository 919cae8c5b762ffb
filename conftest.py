"""Loads the sentences in steps/ and the pytest fixtures in fixtures/*.py."""

from pathlib import Path

pytest_plugins = [
    f"{directory}.{module.stem}"
    for directory in ("steps", "fixtures")
    for module in sorted((Path(__file__).parent / directory).glob("[!_]*.py"))
]
