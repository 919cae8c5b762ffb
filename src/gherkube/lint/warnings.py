"""Warns of what is allowed, but probably not meant. No warning stops a run."""

import difflib
from collections.abc import Iterator, Sequence

from gherkube.clusters.base import CAPABILITIES
from gherkube.config.model import Config
from gherkube.documents.features import Case
from gherkube.errors import GherkubeWarning, Location, suggest
from gherkube.steps.definition import Sentence
from gherkube.steps.prefixes import split_prefixes

_PLAIN_TAGS = ("exclusive", "quiet", "static", "skip")
_VALUED_TAGS = ("requires", "timeout", "id")


def warnings_for(
    case: Case, sentences: Sequence[Sentence | None], config: Config
) -> Iterator[GherkubeWarning]:
    """Warn of a scenario's tags, of a lack of checks, and of checks that lack evidence.

    `sentences` has one entry per step; None stands for a step of which nothing is known.
    """
    at = Location(case.file, case.scenario.line)
    for code, text in _tag_warnings(case, config):
        warning = GherkubeWarning.at(at, code, text)
        # Capabilities come from the config, and the same feature may run under several.
        yield warning.acknowledged(config.acknowledge) if code == "always-skipped" else warning
    first = next((index for index, step in enumerate(case.steps) if step.type != "given"), 0)
    if all(sentence and sentence.role in ("action", "memory") for sentence in sentences[first:]):
        yield GherkubeWarning.at(at, "no-check", "This scenario checks nothing. Add a Then.")
    for column in case.unused_columns:
        text = (
            f"No step uses the column <{column}>. If it only describes a row, put it in the name."
        )
        yield GherkubeWarning.at(at, "unused-column", text)
    has_evidence = False
    for step, sentence in zip(case.steps, sentences, strict=True):
        has_window = any(prefix.word == "for" for prefix in split_prefixes(step.text)[0])
        if sentence is None or has_window or sentence.role == "trial":
            has_evidence = True
        elif sentence.role == "action":
            has_evidence = not sentence.is_built_in
        elif sentence.traits.get("needs_evidence") and not has_evidence:
            yield case.warning(
                step,
                "no-evidence",
                "No reconcile follows the last action, so this step will have no evidence. Put "
                "`OBJECT is reconciled` or a repair before it, or begin it with `for N seconds,`.",
            )


def _tag_warnings(case: Case, config: Config) -> Iterator[tuple[str, str]]:
    known = [*CAPABILITIES, *(c for s in config.systems.values() for c in s.capabilities)]
    for tag in case.tags:
        name, colon, value = tag.partition(":")
        if name == "requires" and value and value not in known:
            text = f'Nothing offers "{value}", so this is always skipped.{suggest(value, known)}'
            yield "always-skipped", text
        elif name in _VALUED_TAGS and not value:
            text = f"@{tag} means nothing to gherkube without a value, as in @{name}:VALUE."
            yield "ignored-tag", text
        elif name not in (ours := _VALUED_TAGS if colon else _PLAIN_TAGS):
            for near in difflib.get_close_matches(name.lower(), ours, 1, 0.8):
                text = f"@{tag} means nothing to gherkube. Did you mean @{near}{colon}{value}?"
                yield "ignored-tag", text
