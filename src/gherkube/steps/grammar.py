"""Turns a template such as `SUBJECT has label "key" = "value"` into a reader of steps.

| In a template          | Reads                                   | Gives the parameter     |
|------------------------|-----------------------------------------|-------------------------|
| `"name"`               | a quoted string                         | `name`                  |
| `{name}`               | one bare word                           | `name`                  |
| `OBJECT`, `SUBJECT`    | objects, as in the step reference       | `target`, then `other`  |
| `KIND`, `VALUE`, `N`   | a kind, a typed value, a whole number   | `kind`, `value`, `n`    |
| `LIST`                 | quoted strings, separated by commas     | `items`                 |
| `FORMATS`              | how to decode, as `gzip then YAML`      | `formats`               |
| `[words]`, `(a|b)`     | an optional part, alternatives          |                         |
| `(name=a|b)`           | alternatives                            | `name`, the one written |
"""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from gherkube.checks.decoding import Formats
from gherkube.documents.variables import Variables, expand_text, sole_name
from gherkube.errors import InputError
from gherkube.scenario.target import Quantifier, Target

QUOTED = r'"(?:[^"\\]|\\.)*"'
_KIND = r"(?!(?:system|file)\s)[A-Za-z][\w.-]*(?:\$\{[^{}]*\}[\w.-]*)*"
_NAMESPACE = rf"(?:\s+in\s+namespace\s+{QUOTED})?"
_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    r'"(?P<quoted>[\w.-]+)"|\{(?P<word>\w+)\}|\b(?P<slot>OBJECT|SUBJECT|KIND|VALUE|N|LIST|FORMATS)\b'
    r"|\((?P<choice>\w+)=|(?P<space>\s+)|(?P<other>.)"
)
_PUNCTUATION = {"[": "(?:", "]": ")?", "(": "(?:", ")": ")", "|": "|", ":": r"\s*:"}
_TARGET_PARTS = re.compile(
    rf"(?:(?P<quantifier>the\s+only|every|some)\s+)?(?P<kind>\S+)\s+(?P<labelled>labelled\s+)?"
    rf"(?P<text>{QUOTED})(?:\s+in\s+namespace\s+(?P<namespace>{QUOTED}))?"
)

Reader = Callable[[str, Variables], Any]


def unquote(written: str, variables: Variables) -> str:
    """Only a quote is escaped, so that paths and regular expressions keep their backslashes."""
    return expand_text(written[1:-1].replace('\\"', '"'), variables)


def _value(written: str, variables: Variables) -> Any:
    if written.startswith('"'):
        return unquote(written, variables)
    if (name := sole_name(written)) is not None:
        expand_text(written, variables)  # refuses an unknown name
        return variables[name]
    if re.fullmatch(_NUMBER, written) and not (written.isascii() and math.isfinite(float(written))):
        raise InputError("Kubernetes has no such number. For text, add quotes.")
    return json.loads(written)


def _target(written: str, variables: Variables) -> Target:
    parts = cast(re.Match[str], _TARGET_PARTS.fullmatch(written))
    kind, text = expand_text(parts["kind"], variables), unquote(parts["text"], variables)
    namespace = unquote(parts["namespace"], variables) if parts["namespace"] else None
    if not parts["labelled"]:
        return Target(kind, text, namespace)
    quantifier = cast(Quantifier, " ".join(parts["quantifier"].split()))
    return Target(kind, None, namespace, text, quantifier)


def _targets(quantifiers: str) -> str:
    return rf"(?:{_KIND}\s+{QUOTED}|(?:{quantifiers})\s+{_KIND}\s+labelled\s+{QUOTED}){_NAMESPACE}"


_SLOTS: dict[str, tuple[str, str, Reader]] = {
    "OBJECT": ("target", _targets(r"the\s+only"), _target),
    "SUBJECT": ("target", _targets(r"the\s+only|every|some"), _target),
    "KIND": ("kind", _KIND, expand_text),
    "VALUE": ("value", rf"{QUOTED}|{_NUMBER}|true|false|null|\$\{{[^{{}}]*\}}", _value),
    "FORMATS": ("formats", r"\w+(?:\s+\w+)*", lambda written, _: str(Formats(written))),
    "N": ("n", r"\d{1,9}", lambda written, _: int(written)),
    "LIST": (
        "items",
        rf"{QUOTED}(?:(?:\s*,\s*|,?\s+and\s+){QUOTED})*",
        lambda written, variables: [unquote(q, variables) for q in re.findall(QUOTED, written)],
    ),
}


@dataclass(frozen=True)
class Argument:
    """A part of a step as it is written, and the function that parses it."""

    written: str
    read: Reader


class Template:
    """The wording of a sentence, compiled when a step first needs it."""

    def __init__(self, text: str, *, ignore_case: bool = False) -> None:
        self.text = text
        self._flags = re.IGNORECASE if ignore_case else re.NOFLAG
        self._slots: list[tuple[str, Reader]] = []
        self._pattern = "".join(map(self._translate, _TOKEN.finditer(text)))
        fixed = text
        while (shorter := re.sub(r"\[[^][]*\]|\([^()]*\)", "\0", fixed)) != fixed:
            fixed = shorter
        words = re.findall(r"[a-z]{2,}", re.sub(r'"[^"]*"|\{\w+\}', "", fixed))
        self._needed_words = [] if ignore_case else words

    def match(self, text: str) -> dict[str, Argument] | None:
        """The arguments of a step as they are written, or None if it is another sentence."""
        # Compiling every template would take longer than a scenario does.
        if not all(word in text for word in self._needed_words):
            return None
        if not (found := self._regex.fullmatch(text)):
            return None
        written = zip(self._slots, found.groups(), strict=True)
        return {name: Argument(part, read) for (name, read), part in written if part is not None}

    def forms(self) -> list[str]:
        """The template with each optional part in or out, and each choice made."""
        forms, done = [re.sub(r"\(\w+=", "(", self.text)], []
        while forms:
            form = forms.pop()
            if inner := re.search(r"\[([^][()]*)\]|\(([^][()]*)\)", form):
                parts = ["", *inner[1].split("|")] if inner[2] is None else inner[2].split("|")
                forms += [form[: inner.start()] + part + form[inner.end() :] for part in parts]
            else:
                done.append(form)
        return list(dict.fromkeys(done))

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(self._pattern, self._flags)

    def _translate(self, token: re.Match[str]) -> str:
        if token["quoted"]:
            return self._capture(re.sub(r"\W", "_", token["quoted"]), QUOTED, unquote)
        if token["word"]:
            return self._capture(token["word"], r'[^\s"]+', expand_text)
        if token["slot"]:
            name, pattern, read = _SLOTS[token["slot"]]
            is_second = name == "target" and any(taken == name for taken, _ in self._slots)
            return self._capture("other" if is_second else name, pattern, read)
        if token["choice"]:
            self._slots.append((token["choice"], lambda written, _: " ".join(written.split())))
            return "("
        return r"\s+" if token["space"] else _PUNCTUATION.get(token[0], re.escape(token[0]))

    def _capture(self, name: str, pattern: str, read: Reader) -> str:
        self._slots.append((name, read))
        return f"({pattern})"
