"""Reads `--coverage` and `--debugger`, and puts them to work on a run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from gherkube.errors import GherkubeError, InputError
from gherkube.run.run import Run


class Tool(Protocol):
    def attach(self, run: Run) -> None:
        """Change how the run starts its systems. It has not started any yet."""

    def finish(self, run: Run) -> list[str]:
        """Stop what `attach` changed, and return lines for the user."""


class Tools:
    """The tools that a command line asks for. Each is imported only then."""

    def __init__(self, tools: list[Tool]) -> None:
        self._tools = tools

    @classmethod
    def read(cls, given: Callable[[str], Any]) -> Tools:
        """`given` returns the value of an option."""
        directory, system, port = map(given, ("coverage", "debugger", "debugger_port"))
        if port is not None and system is None:
            raise InputError("--debugger-port needs --debugger SYSTEM.")
        if directory is not None and system is not None:
            raise InputError("Give --coverage or --debugger: a debugger's process records nothing.")
        if directory is not None:
            from gherkube.develop.coverage import Coverage

            return cls([Coverage(Path(directory).absolute())])
        if system is not None:
            from gherkube.develop.debugger import Debugger

            return cls([Debugger(system, port)])
        return cls([])

    def attach(self, run: Run) -> None:
        for tool in self._tools:
            tool.attach(run)

    def finish(self, run: Run) -> list[str]:
        try:
            return [line for tool in self._tools for line in tool.finish(run)]
        except GherkubeError as error:
            return [run.masker.text(str(error))]
