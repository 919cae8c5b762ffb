"""Finds the values of Secrets in a scenario's own text, before any step has run."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gherkube.documents.features import Case, Step
from gherkube.documents.variables import Variables, expand_text, sole_name
from gherkube.masking.masker import Masker

_INNER = r'(?:[^"\\]|\\.)*+'
_REFERENCE = re.compile(r"\$\{([^{}\n]*)\}")
_OBJECT_NAME = re.compile(r'\b[A-Z][a-z]\w* "([a-z0-9.-]+)"')
_ABOUT_A_SECRET = re.compile(r'\bsecrets?(?:\.v1\.?)?\s+(?:"|labelled\s)', re.IGNORECASE)
_ONE_VALUE = re.compile(
    rf'\b(?P<part>key|field|setting)\s+"(?P<path>{_INNER})"(?P<words>[a-z\s]++)'
    rf'(?:"(?P<quoted>{_INNER})"|(?P<number>-?\d[\d.]*))'
)
_DECODED = re.compile(rf'\bkey\s+"{_INNER}",\s+decoded\s+as\s[\w\s]+,(?:\s+field\s+"{_INNER}")?')
_LAST_VALUE = re.compile(rf'[a-z\s]+\s(?:"(?P<quoted>{_INNER})"|(?P<bare>true|false|[-\d$]\S*))\s*')
_NO_VALUE_FOLLOWS = re.compile(r"remembered|owned|\bkeys?\b|except|namespace|at most")
_IN_DATA = re.compile(r"""[{$]*(?:\.|\[['"])?(data|stringData)\b""")
_LITERAL = re.compile(r"""--from-literal[= ]['"]?[\w.-]+=(?:'([^']*)'|"([^"]*)"|([^\s'"]+))""")
_SAYS_SECRET = re.compile(r"""kind['"]?\s*:\s*['"]?Secret\b""")


class _Span(NamedTuple):
    """A secret value, and where it is written in a text."""

    start: int
    end: int
    value: str
    is_encoded: bool = False


def masked_case(case: Case, masker: Masker, variables: Variables) -> Case:
    """Return the case with its values masked. The masker learns them, also those of `--set`."""
    values: list[str] = []

    def mask(text: str, found: list[_Span]) -> str:
        for start, end, value, is_encoded in sorted(set(found), reverse=True):
            for name in _REFERENCE.findall(value):
                masker.learn_value(variables.get(name), encoded=is_encoded)
            if value and sole_name(value) is None:
                values.append(value)
                expanded = expand_text(value, variables, keep_unknown=True)
                masker.learn_value(expanded, encoded=is_encoded)
                text = text[:start] + masker.mask_of(expanded, encoded=is_encoded) + text[end:]
        return text

    def mask_step(step: Step) -> Step:
        masker.never_mask(*_OBJECT_NAME.findall(step.text))
        names_secret = bool(_ABOUT_A_SECRET.search(step.text))
        docstring, table = step.docstring, step.table
        if not names_secret and "secret" not in (docstring or "").lower():
            return step
        if names_secret and (decoded := _DECODED.search(step.text)):
            text = mask(step.text, list(_last_value(step.text, decoded.end())))
            docstring = docstring and mask(docstring, _in_yaml(docstring, _all_values))
            return dataclasses.replace(step, text=text, docstring=docstring)
        if table and "value" in table[0] and not re.search("annotat|label(led with|s)", step.text):
            rows = [
                tuple(
                    mask(cell, [_Span(0, len(cell), cell)] if column == "value" else [])
                    for column, cell in zip(table[0], row, strict=True)
                )
                for row in table[1:]
            ]
            table = (table[0], *rows)
        return dataclasses.replace(
            step,
            text=mask(step.text, list(_in_sentence(step.text)) if names_secret else []),
            docstring=docstring and mask(docstring, _in_docstring(docstring, names_secret)),
            table=table,
        )

    steps = tuple(map(mask_step, case.steps))
    if masker.reveals or not values:
        return case
    steps = tuple(_with_masked_calls(step, values, masker) for step in steps)
    return dataclasses.replace(case, name=_name(case, values, masker), steps=steps)


def _with_masked_calls(step: Step, values: list[str], masker: Masker) -> Step:
    """Mask the arguments of shared steps that end up in a Secret's value."""
    if not step.shared:
        return step
    call = _with_masked_calls(step.shared.call, values, masker)
    text = call.text
    for start, end in reversed(step.shared.arguments):
        argument = text[start:end].replace('\\"', '"')
        if _is_part(argument, values):
            text = text[:start] + masker.mask_of(argument) + text[end:]
    part = dataclasses.replace(step.shared, call=dataclasses.replace(call, text=text))
    return dataclasses.replace(step, shared=part)


def _is_part(text: str, values: list[str]) -> bool:
    return any(text == value or (len(text) > 3 and text in value) for value in values)


def _name(case: Case, values: list[str], masker: Masker) -> str:
    """Mask the case's name. It becomes the node id, so no other case may affect it."""
    cells = {cell for cell in case.example if _is_part(cell, values)}
    name = case.name
    if cells := cells - {""}:
        pattern = "|".join(
            re.escape(cell) if len(cell) > 2 else rf"(?<!\w){re.escape(cell)}(?!\w)"
            for cell in sorted(cells, key=len, reverse=True)
        )
        name = re.sub(pattern, lambda found: masker.mask_of(found[0]), name)
    own = Masker()
    own.never_mask(*(name for step in case.steps for name in _OBJECT_NAME.findall(step.text)))
    for value in values:
        own.learn_value(value)
    return own.text(name)


def _in_sentence(text: str) -> Iterator[_Span]:
    for found in _ONE_VALUE.finditer(text):
        section = _IN_DATA.match(found["path"]) if found["part"] != "key" else None
        if (section or found["part"] == "key") and not _NO_VALUE_FOLLOWS.search(found["words"]):
            group = "number" if found["number"] else "quoted"
            is_encoded = bool(section and section[1] == "data")
            yield _Span(*found.span(group), found[group].replace('\\"', '"'), is_encoded)


def _last_value(text: str, start: int) -> Iterator[_Span]:
    if found := _LAST_VALUE.fullmatch(text, start):
        group = found.lastgroup or 0
        yield _Span(*found.span(group), found[group].replace('\\"', '"'))


@functools.lru_cache(256)
def _in_docstring(text: str, names_secret: bool) -> list[_Span]:
    if "create secret" in text:
        return [
            _Span(*found.span(found.lastindex or 0), value)
            for found in _LITERAL.finditer(text)
            if not (value := found[found.lastindex or 0]).startswith("$")
        ]
    if not (names_secret or _SAYS_SECRET.search(text)):
        return []
    return _in_yaml(text, functools.partial(_in_nodes, names_secret=names_secret))


def _in_yaml(text: str, find: Callable[[str, list[Any]], Iterator[_Span]]) -> list[_Span]:
    import yaml

    # Read loosely, keeping positions: variables are not expanded yet, and it may not be YAML.
    loose = _REFERENCE.sub(lambda found: f"$\ue000{found[1]}\ue001", text)
    try:
        documents = list(yaml.compose_all(loose, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        documents = []
    if not any(isinstance(document, yaml.CollectionNode) for document in documents):
        # A script with a manifest in it, or a key's value.
        return [_Span(0, len(text), text)]
    return list(find(text, documents))


def _all_values(text: str, nodes: list[Any], *, is_encoded: bool = False) -> Iterator[_Span]:
    for each in (leaf for node in nodes for leaf in _leaves(node)):
        start, end = each.start_mark.index, each.end_mark.index
        written = text[start:end].rstrip()
        value = _scalar(each).replace("\ue000", "{").replace("\ue001", "}")
        if written not in ("null", "~"):
            yield _Span(start, start + len(written), value, is_encoded)


def _in_nodes(text: str, documents: list[Any], names_secret: bool) -> Iterator[_Span]:
    waiting, seen = [(document, names_secret) for document in documents], set()
    while waiting:
        node, is_secret = waiting.pop()
        if id(node) in seen or node.id == "scalar":
            continue
        seen.add(id(node))
        fields = _fields(node)
        inner = node.value if node.id == "sequence" else fields.values()
        waiting += [(each, is_secret and node.id == "sequence") for each in inner]
        if not (is_secret or _scalar(fields.get("kind")) == "Secret"):
            continue
        for section in ("data", "stringData"):
            is_patch = _scalar(fields.get("path")).startswith(f"/{section}")
            if (values_node := fields.get("value" if is_patch else section)) is not None:
                yield from _all_values(text, [values_node], is_encoded=section == "data")


def _leaves(top: Any) -> Iterator[Any]:
    waiting, seen = [top], set()
    while waiting:
        if id(node := waiting.pop()) in seen:  # by an alias
            continue
        seen.add(id(node))
        if node.id == "scalar":
            yield node
        else:
            waiting += node.value if node.id == "sequence" else _fields(node).values()


def _fields(node: Any) -> dict[str, Any]:
    return {_scalar(key): value for key, value in node.value} if node.id == "mapping" else {}


def _scalar(node: Any) -> str:
    return node.value if node is not None and node.id == "scalar" else ""
