"""Finds what a negative check just missed: it holds, but not on the reading that was likely meant.

Each function returns the message of a `near-miss` warning, or None if nothing is near.
"""

from __future__ import annotations

import base64
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gherkube.checks.conditions import contains_fragment
from gherkube.checks.field_managers import owners_of
from gherkube.checks.paths import FieldPath
from gherkube.checks.regex import is_found
from gherkube.errors import InputError
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, title_of
from gherkube.masking.masker import Masker
from gherkube.scenario.events import EventPattern, describe_event

NEAR_MISS = "near-miss"
NEAR_VERBS = {"update": "patch", "patch": "update", "get": "list", "delete": "deletecollection"}
"""For a verb, another that does the same to an object."""

_COLOUR = re.compile(r"(?:\x1b|\\u001[bB])\[[0-9;]*m")
_ESCAPED_MARK = re.compile(r'(?<!\\)\\++(["/])')
_ESCAPED_CHARACTER = re.compile(r"(?<!\\)\\++u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_OF_A_REGEX = re.compile(r"[.\]][*+]|\\[dsw]")
_WORD_START = re.compile(r"(?<![A-Z])(?=[A-Z])|(?=[A-Z][a-z])|^|(?<=[\W_])")
_NEGATIONS = ("No", "Not", "Non", "Un")
_GROUPS_WITH_ANY_NAME = ("rbac.authorization.k8s.io", "certificates.k8s.io")
_LONGEST_SHOWN = 300
_SHORTEST_ENCODED = 4
_SIMILAR = 0.85


def near_text(
    whole: str, text: str, masker: Masker, what: str, *, shows_line: bool = True
) -> str | None:
    """Look for a text that `whole` lacks, on each looser reading. `what` names the whole."""
    if (decoded := _decoded_secret(text, masker)) and contains_fragment(whole, decoded):
        return (
            f"The text is a Secret's value in base64, and {what} contains the decoded value. "
            "Look for that instead."
        )
    if (
        len(text) >= _SHORTEST_ENCODED
        and base64.b64encode(text.encode(errors="replace")).decode() in whole
    ):
        return f"The text is in {what} as base64, as in a Secret's data."
    plain = _plain(whole)
    for part in (text, *_alternatives(text)):
        if not (wanted := _plain(part).strip()) or not (found := _spelling(plain, wanted)):
            continue
        if part != text:
            advice = "A `|` is taken literally: write a step for each text, spelled as it is there."
        elif found != wanted:
            advice = "Letter case counts: spell it as it is there."
        else:
            advice = (
                "Colour codes, backslashes and spaces count: write a part that has none within it."
            )
        line = next((x for x in whole.splitlines() if _spelling(_plain(x), wanted)), found)
        # The masker knows a value only as it is spelled, so a variant of one is not shown.
        if not shows_line or masker.text(text) != text:
            return f"Nearly that text is in {what}. {advice}"
        shown = masker.text(_COLOUR.sub("", masker.text(line))).strip()[:_LONGEST_SHOWN]
        return f'Nearly "{text}" is in {what}: `{shown}`. {advice}'
    if _matches_as_regex(text, whole):
        return f"As a regular expression the text is in {what}, but it is taken literally."
    return None


def near_event(pattern: EventPattern, events: Sequence[Object], masker: Masker) -> str | None:
    """Look among an object's events, of which none fits the pattern, for one that nearly does."""
    for event in events:
        if pattern.type not in (None, event.get("type")):
            continue
        has_reason = pattern.reason in (None, event.get("reason"))
        advice = "" if has_reason else _reason_advice(pattern, event)
        if not (has_reason or advice):
            continue
        message, what = event.get("message", ""), f'the event "{event.get("reason", "")}"'
        if pattern.message is None or contains_fragment(message, pattern.message):
            return masker.text(f"There is this event: {describe_event(event)}. {advice}")
        if pattern.reason is None and pattern.message == event.get("reason"):
            meant = replace(pattern, reason=pattern.message, message=None)
            return masker.text(f"This is a reason, not a message: write `has no {meant}`.")
        if near := near_text(message, pattern.message, masker, what):
            return f"{near} {advice}".strip()
    return None


def owners_event(
    pattern: EventPattern, obj: Object, events: Sequence[Object], masker: Masker
) -> str | None:
    """Look for the reason among the events of the owners of an object that has none itself."""
    owners = {owner["uid"]: owner for owner in obj["metadata"].get("ownerReferences") or []}
    for event in filter(pattern.matches, events if pattern.reason else ()):
        if owner := owners.get(event.get("involvedObject", {}).get("uid")):
            return masker.text(
                f"{title_of(obj)} has no events at all, but its owner {owner['kind']} "
                f'"{owner["name"]}" has this one: {describe_event(event)}. Check the owner.'
            )
    return None


def near_request(system: str, verb: str, described: str) -> str:
    """Word the warning for a request that has the other verb of `NEAR_VERBS`."""
    other = NEAR_VERBS[verb]
    wider = '`sent no "list" request` too' if other == "list" else "`sent no writes`"
    return (
        f'System "{system}" sent no "{verb}", but it sent {described}. To rule out both, write '
        f"{wider}. If that request is expected, check first that it was sent."
    )


def require_possible_name(kind: Kind, name: str) -> None:
    """Raise InputError for a name that is a pattern or is padded, since no object has it."""
    if kind.group in _GROUPS_WITH_ANY_NAME:
        return
    start = f'No {kind.name} can be named "{name}", so this would prove nothing.'
    if "*" in name or "?" in name:
        raise InputError(f"{start} A name is no pattern: write it in full, or select by label.")
    if name != name.strip():
        raise InputError(f"{start} Remove the white space at its ends.")


def lower_case_name(kind: Kind, name: str) -> str | None:
    """Return the name that was probably meant, if it has upper case and the kind's have none."""
    is_odd = name != name.lower() and kind.group not in _GROUPS_WITH_ANY_NAME
    return name.lower() if is_odd else None


def has_manager(obj: Object, manager: str) -> bool:
    return any(e.get("manager") == manager for e in obj["metadata"].get("managedFields") or [])


def near_manager(obj: Object, path: FieldPath, manager: str, operation: str | None) -> str | None:
    """Look for an owner of the field with nearly the name of a manager that the object lacks."""
    if has_manager(obj, manager):
        return None
    entries = [entry for at, _ in path.locate(obj) for entry in owners_of(obj, at)]
    owners = [e.get("manager", "") for e in entries if operation in (None, e.get("operation"))]
    longer = [owner for owner in owners if owner.startswith(f"{manager}-")]  # as kubectl-edit
    if near := longer or difflib.get_close_matches(manager, owners, n=1, cutoff=_SIMILAR):
        return (
            f'{title_of(obj)} has no manager "{manager}", but "{near[0]}" owns {path}. '
            "Write the manager's exact name."
        )
    return None


def _plain(text: str) -> str:
    """Leave out what depends on the program that wrote a log, or JSON."""
    text = _ESCAPED_MARK.sub(r"\1", _COLOUR.sub("", text))
    text = _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text)
    return " ".join(_ESCAPED_SPACE.sub(" ", text).split()).replace('" :', '":').replace('": ', '":')


def _matches_as_regex(text: str, whole: str) -> bool:
    with suppress(re.error, OverflowError, RecursionError, InputError):
        return bool(_OF_A_REGEX.search(text)) and is_found(re.compile(text), whole)
    return False


def _spelling(whole: str, text: str) -> str | None:
    """Return the text as `whole` spells it.

    In another case it must be whole words, and neither a key nor a part of a path: a healthy log
    has `errors: 0`, `"error": null` and `error.go`.
    """
    if text in whole:
        return text
    before = r"(?<![\w/-])" if text[0].isalnum() else ""
    after = r'(?![\w/=-]|":|\.\w)' if text[-1].isalnum() else ""
    found = re.search(f"{before}{re.escape(text)}{after}", whole, re.IGNORECASE)
    return found[0] if found else None


def _alternatives(text: str) -> list[str]:
    """Split `a|b` or `(a|b)`, but not the columns of a log line, as in `| INFO | a`."""
    inner = text[1:-1] if text.startswith("(") and text.endswith(")") else text
    parts = re.split(r"\\?\|", inner)
    return parts if len(parts) > 1 and all(p and p == p.strip() for p in parts) else []


def _decoded_secret(text: str, masker: Masker) -> str | None:
    try:
        decoded = base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None
    is_known = any(form == text and mask for form, mask in masker.patterns)
    return decoded if is_known and decoded.strip() else None


def _reason_advice(pattern: EventPattern, event: Object) -> str:
    """Say what to write if the pattern's reason nearly names the event, and else nothing."""
    written, reason = pattern.reason or "", event.get("reason", "")
    if written.casefold() == event.get("type", "").casefold():
        meant = replace(pattern, reason=None, type=event["type"])
        return f'"{written}" is a type, not a reason: write `has no {meant}`.'
    # "Failed" is a part of "RenderFailed", but "Ready" is the opposite of "NotReady".
    starts = [found.start() for found in _WORD_START.finditer(reason)]
    rests = [reason[at:].casefold() for at in starts if not reason[:at].endswith(_NEGATIONS)]
    parts = tuple(part.casefold() for part in _alternatives(written) or [written])
    if any(rest.startswith(parts) for rest in rests):
        return f'A reason must match whole and in letter case: write "{reason}".'
    if " " in written.strip() and contains_fragment(event.get("message", ""), written):
        return 'This is a message, not a reason: write `has no event containing "…"`.'
    return ""
