"""Finds steps and headings that a misspelt keyword has turned into description."""

import difflib
from collections.abc import Iterator

from gherkin.dialect import Dialect

from gherkube.documents.features import FeatureFile
from gherkube.errors import InputError, Location
from gherkube.lint.definitions import StepDefinitions

# Near to a keyword, yet likely to begin a line of description.
_ORDINARY_WORDS = {"the", "they", "them", "than", "an", "any", "give", "gives", "even"}
_ORDINARY_WORDS |= {"put", "bus"}


def misspelt_keywords(feature: FeatureFile, definitions: StepDefinitions) -> Iterator[InputError]:
    """Yield an error for each line of description that was meant as a step or heading."""
    dialect = Dialect.for_name(feature.language)
    if dialect is None:
        return
    steps = {*dialect.given_keywords, *dialect.when_keywords, *dialect.then_keywords}
    steps |= {*dialect.and_keywords, *dialect.but_keywords}
    steps = {word.strip() for word in steps} - {"*"}
    headings = {*dialect.scenario_keywords, *dialect.scenario_outline_keywords}
    headings |= {*dialect.background_keywords, *dialect.examples_keywords, *dialect.rule_keywords}
    for line, text in feature.description_lines:
        word, _, rest = text.partition(" ")
        word, rest = word.rstrip(":"), rest.strip()
        step = _nearest(word, steps, 0.7)
        heading = _nearest(text.partition(":")[0].strip(), headings, 0.8) if ":" in text else None
        if heading:
            fix = f"Write `{heading}:`."
        elif step == word and definitions.matching(rest):
            fix = "It stands outside any scenario; check the heading above it."
        elif definitions.matching(rest) or (
            step and step != word and _looks_like_a_step(word, rest, steps)
        ):
            fix = f'Did you mean "{step}"?' if step else "Begin it with Given, When or Then."
        elif not word.isalpha() and _is_a_step(rest, steps, definitions):
            fix = f'Remove the "{word}".'
        elif definitions.matching(text):
            fix = "Begin it with Given, When or Then."
        else:
            continue
        message = f'This line begins with "{word}", so it is read as description and never runs.'
        yield InputError(f"{message} {fix}", at=Location(feature.file, line))


def _is_a_step(text: str, keywords: set[str], definitions: StepDefinitions) -> bool:
    word, _, rest = text.partition(" ")
    return word in keywords and bool(definitions.matching(rest.strip()))


def _nearest(word: str, keywords: set[str], cutoff: float) -> str | None:
    folded = {keyword.casefold(): keyword for keyword in keywords}
    found = difflib.get_close_matches(word.casefold(), folded, 1, cutoff)
    return folded[found[0]] if found else None


def _looks_like_a_step(word: str, rest: str, keywords: set[str]) -> bool:
    """Whether the first word is a mistyped keyword: `Givn` is, but `when` or `The` is not."""
    if word.casefold() in {keyword.casefold() for keyword in keywords}:
        return word.isupper() or (rest.count('"') >= 2 and not rest.endswith("."))
    is_ordinary = word.casefold() in _ORDINARY_WORDS
    return word.istitle() and word.isalpha() and not is_ordinary and '"' in rest
