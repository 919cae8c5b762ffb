"""The syntax of `excludedPaths`."""

from __future__ import annotations

import re

Path = tuple[str | int, ...]
"""Keys and indexes."""

_SEGMENT = re.compile(
    r"""\.(?P<bare>[^.\[]*)
    | \[ (?: '(?P<single>[^']*)' | "(?P<double>[^"]*)" | (?P<index>-?[0-9]+) ) \] (?=[.\[]|\Z)""",
    re.VERBOSE,
)


class BadPath(ValueError):
    """An excluded path cannot be parsed."""


class PathSyntax:
    """Parses excluded paths. It is a class so that a fault can override a rule."""

    def parse(self, text: str) -> Path:
        """Empty for an unrooted path, which excludes nothing."""
        try:
            if text in (".", "$", "$.", "/"):
                raise BadPath("names no field")
            if text.startswith("/"):
                return tuple(s for token in text.split("/")[1:] for s in self.token(token))
            rooted = text.removeprefix("$")
            return self._dotted(rooted) if rooted.startswith((".", "[")) else ()
        except BadPath as error:
            raise BadPath(f'excluded path "{text}": {error}') from None

    def bare(self, word: str) -> Path:
        """An unquoted number is an index."""
        if re.fullmatch(r"-[0-9]+", word):
            raise BadPath("negative index")
        return (int(word),) if re.fullmatch(r"[0-9]+", word) else _key(word)

    def quoted(self, word: str) -> Path:
        return _key(word)

    def token(self, word: str) -> Path:
        """One step of a JSON pointer."""
        return self.bare(word.replace("~1", "/").replace("~0", "~"))

    def _dotted(self, text: str) -> Path:
        path: Path = ()
        position = 0
        while position < len(text):
            if not (found := _SEGMENT.match(text, position)):
                raise BadPath("malformed bracket expression")
            read = self.quoted if found.lastgroup in ("single", "double") else self.bare
            path += read(found[found.lastgroup or 0])
            position = found.end()
        return path


def _key(word: str) -> Path:
    if not word:
        raise BadPath("empty segment")
    return (word,)
