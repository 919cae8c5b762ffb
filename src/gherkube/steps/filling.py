"""Puts a call's arguments into a shared step's body, so that they cannot change its structure."""

import json
import re
from collections.abc import Callable, Mapping

import yaml

from gherkube.documents import scalars
from gherkube.documents.features import PLACEHOLDER
from gherkube.errors import InputError
from gherkube.steps.grammar import QUOTED
from gherkube.steps.shared import WORD

_REFERENCE = re.compile(r"\$\{[\w.:/@-]+\}")
_PLAIN_IN_YAML = re.compile(r"\w[\w./-]*")
_TYPED_IN_YAML = re.compile(r"true|false|0|-?[1-9][0-9]{0,17}|-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
_PLAIN_IN_SCRIPT = re.compile(r"[\w.,:/@=+%-]+")
_QUOTED_IN_SCRIPT = re.compile(rf"\\.|'[^']*'|{QUOTED}")


class Arguments:
    """The arguments of one call. Each text is filled once, so a `<name>` in a value stays text."""

    def __init__(self, written: Mapping[str, str]) -> None:
        self.written = written
        self.unused = set(written)
        for name, value in written.items():
            if len(f"{value}.".splitlines()) > 1:
                raise InputError(f"<{name}> has a line break, which an argument cannot have.")

    def in_sentence(self, text: str) -> str:
        quoted = [found.span() for found in re.finditer(QUOTED, text)]

        def fill(found: re.Match[str], value: str) -> str:
            is_quoted = any(start < found.start() < end for start, end in quoted)
            if not (is_quoted or re.fullmatch(WORD, value)):
                raise InputError(
                    f"{found[0]} stands outside quotes here, so it must be one word or number. "
                    f'For any text, write "{found[0]}".'
                )
            return self.written[found[1]]

        return self._fill(text, fill)

    def in_text(self, text: str) -> str:
        return self._fill(text, lambda _, value: value)

    def in_yaml(self, text: str) -> str:
        """Fill each scalar, with the quotes and escapes that its value needs."""
        if not PLACEHOLDER.search(text):
            return text
        try:
            tokens = list(yaml.scan(_without_references(text), yaml.BaseLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"Line {line} of the doc string is not YAML.") from None
        except yaml.YAMLError:
            raise InputError("The doc string has a control character. Remove it.") from None
        parts, done = [], 0
        for token in tokens:
            if isinstance(token, yaml.ScalarToken):
                start, end = token.start_mark.index, token.end_mark.index
                parts += [text[done:start], self._in_scalar(text[start:end], token.style)]
                done = end
        return "".join([*parts, text[done:]])

    def in_script(self, text: str) -> str:
        """A script may be in any language, so refuse a value that could be more than text."""
        is_shell = not text.startswith("#!") or re.search(r"sh\b", text.partition("\n")[0])

        def fill(found: re.Match[str], value: str) -> str:
            line = _QUOTED_IN_SCRIPT.finditer(text, text.rfind("\n", 0, found.start()) + 1)
            quote = next((q[0][0] for q in line if q.start() < found.start() < q.end()), "")
            plain = _without_references(value) if is_shell and quote != "'" else value
            if not _PLAIN_IN_SCRIPT.fullmatch(f"_{plain.replace(' ', '')}" if quote else plain):
                raise InputError(
                    f"The value of {found[0]} could change what this script does. It may have "
                    "letters, digits and .,:/@=+%-_, and spaces if the script has it in quotes. "
                    "Other text can come from a variable, which the script has in its environment."
                )
            return value

        return self._fill(text, fill)

    def _in_scalar(self, source: str, style: str | None) -> str:
        if style == '"':
            return self._fill(source, lambda _, value: _escaped(value))
        if style == "'":
            return self._fill(source, lambda _, value: value.replace("'", "''"))
        filled = self.in_text(source)
        if style and _indentation(filled) not in (None, _indentation(source)):
            raise InputError("An argument begins with a space, which YAML would drop here.")
        if style or filled == source or _is_safe_without_quotes(filled):
            return filled
        escaped = re.sub(r'["\\]', r"\\\g<0>", source)
        return self._in_scalar(f'"{escaped}"', '"')

    def _fill(self, text: str, fill: Callable[[re.Match[str], str], str]) -> str:
        def replace(found: re.Match[str]) -> str:
            if found[1] not in self.written:
                return found[0]
            self.unused.discard(found[1])
            return fill(found, self.written[found[1]].replace('\\"', '"'))

        return PLACEHOLDER.sub(replace, text)


def _without_references(text: str) -> str:
    """Swap each `${name}` for as many letters: it is expanded later, as text."""
    return _REFERENCE.sub(lambda found: "x" * len(found[0]), text)


def _indentation(block: str) -> int | None:
    """That of a block scalar's first line, which sets it for all."""
    found = re.search(r"\n( *)\S", block)
    return len(found[1]) if found else None


def _escaped(value: str) -> str:
    text = json.dumps(value, ensure_ascii=False)[1:-1]
    return re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _is_safe_without_quotes(text: str) -> bool:
    """Whether YAML reads it as this very text, or as the number or boolean that JSON would."""
    if _TYPED_IN_YAML.fullmatch(text):
        return True
    text = _without_references(text)
    return bool(_PLAIN_IN_YAML.fullmatch(text)) and scalars.resolve(text) == text
