"""Explains Gherkin syntax errors, without quoting the line: it may contain a Secret's value."""

import re
import unicodedata
from pathlib import Path

from gherkin.dialect import Dialect
from gherkin.errors import ParserException

from gherkube.errors import InputError, Location, suggest

_KEYWORDS = ["Feature", "Background", "Rule", "Scenario", "Examples"]
_KEYWORDS += ["Given", "When", "Then", "And"]
_ODD_SPACE = re.compile(r"[^\S ]|[\u200b\u2060\ufeff]")
_LANGUAGE = re.compile(r"^\s*#\s*language\s*:\s*([\w-]+)", re.MULTILINE)


def hidden_keyword(line: str, language: str) -> str | None:
    """A message if an invisible character keeps the line's keyword from being read, else None."""
    if not (found := _ODD_SPACE.search(line)) or not (dialect := Dialect.for_name(language)):
        return None
    keywords = tuple(
        word if word.endswith(" ") else f"{word}:"
        for words in dialect.spec.values()
        if isinstance(words, list)
        for word in words
        if word != "* "
    )
    fixed = " ".join(_ODD_SPACE.sub(" ", line).split()).replace(" :", ":")
    if line.startswith(keywords) or not fixed.startswith(keywords):
        return None
    name = unicodedata.name(found[0], "tab").lower()
    return f"A {name} (U+{ord(found[0]):04X}) hides this line's keyword. Use a plain space or none."


def explain(error: ParserException, file: Path, lines: list[str]) -> InputError:
    """Turn the parser's error into one that names the line, the cause and the fix."""
    number = min(error.location["line"], len(lines))
    line, said = lines[number - 1].strip(), str(error).partition("): ")[2]
    word = line.split(" ")[0].rstrip(":")
    language = _LANGUAGE.search("\n".join(lines[:10]))
    if "unexpected end of file" in said and "#DocStringSeparator, #Other" in said:
        fences = ('"""', "```")
        number = max(n for n, text in enumerate(lines, 1) if text.strip().startswith(fences))
        message = 'This doc string is never closed. End it with """.'
    elif "unexpected end of file" in said:
        message = "The file ends where a scenario should follow."
    elif not said.startswith("expected:"):
        message = f"{said[0].upper()}{said[1:]}."
    elif hidden := hidden_keyword(line, language[1] if language else "en"):
        message = hidden
    elif word in _KEYWORDS:
        message = f"`{word}` cannot stand here. Check the lines above it, and any colon after it."
    elif advice := suggest(word, _KEYWORDS) if word.isalpha() and len(word) > 2 else "":
        message = f'"{word}" is not a keyword.{advice}'
    elif re.match(r"(- |---|[\w./-]+:( |$)|[{\[])", line):
        message = 'This looks like YAML. Under a step, put it between two lines of """.'
    elif re.match("[\u201c\u201d\u2018\u2019]", line):
        message = 'These quotes are curly. A doc string needs three straight ones: """.'
    else:
        message = "This line is not Gherkin. Begin it with a keyword, or with # for a comment."
    return InputError(message, at=Location(file, number))
