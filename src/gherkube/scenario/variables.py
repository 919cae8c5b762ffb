"""The names that `${…}` can refer to in one scenario."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gherkube.errors import InputError

BUILT_IN = ("NAMESPACE", "ID")


class ScenarioVariables(Mapping[str, Any]):
    """A scenario's variables. Set one as in a dict; `NAMESPACE` and `ID` are built in."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)
        self._computed: dict[str, Callable[[str], Any]] = {}
        self._read: dict[str, Any] = {}
        self._set: dict[str, Any] = {}

    def __setitem__(self, name: str, value: Any) -> None:
        if name in BUILT_IN:
            raise InputError(f"${{{name}}} is built in. Choose another name.")
        self._values[name] = self._set[name] = value

    def compute(self, prefix: str, value_of: Callable[[str], Any]) -> None:
        """Give every `${PREFIX:argument}` the value that a function returns for the argument."""
        self._computed[prefix] = value_of

    def __getitem__(self, name: str) -> Any:
        prefix, colon, argument = name.partition(":")
        if name not in self._values and colon and prefix in self._computed:
            value = self._computed[prefix](argument)
        else:
            value = self._values[name]
        self._read[name] = value
        return value

    def _take_used(self, text: str) -> dict[str, Any]:
        """Return those that were set since the last call, or read for a reference in a text."""
        used = {name: v for name, v in self._read.items() if f"${{{name}}}" in text} | self._set
        self._read, self._set = {}, {}
        return used

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
