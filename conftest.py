"""Loads the sentences in steps/ and the pytest fixtures in fixtures/*.py."""

from pathlib import Path

pytest_plugins = [
    f"{folder}.{module.stem}"
    for folder in ("steps", "fixtures")
    for module in sorted((Path(__file__).parent / folder).glob("[!_]*.py"))
]
