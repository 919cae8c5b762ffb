"""Checks that a report's page shows all of its record: on paper, and on a narrow screen."""

import re

import pypdfium2

from gherkube.report.record import load
from gherkube.report.text import printable

MARGIN_POINTS = 38  # a little less than the page's, in which only its number stands
A4_PIXELS = 688
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
STICKING_OUT = """
[...document.querySelectorAll('main *')].filter(e => e.checkVisibility() && (
  e.getBoundingClientRect().right > document.documentElement.clientWidth + 1
  || (e.clientWidth && e.scrollWidth > e.clientWidth + 1 && e.tagName != 'SUMMARY')
)).map(e => e.outerHTML.slice(0, 200))
"""
SQUEEZED = """
[...document.querySelectorAll('td, dd, pre, p, .title, li > div')].filter(
  e => e.checkVisibility() && e.innerText.length > 40 && e.getBoundingClientRect().width < 180
).map(e => e.outerHTML.slice(0, 200))
"""


def assert_readable(browser, directory):
    page = directory / "report.html"
    browser.open(page, width=320)
    assert len(browser.events("Network.requestWillBeSent")) == 1  # the page itself
    assert not browser.events("Log.entryAdded")
    paper = squashed(text_of(browser.pdf()))  # while all is still folded
    lines = {line for text in evidence_of(load(directory)) for line in text.split("\n")}
    assert len(lines) > 10
    assert not (lost := [x for x in lines if squashed(printable(x)) not in paper]), lost

    browser.value(UNFOLD)
    assert not (found := browser.value(STICKING_OUT)), found
    assert not (found := browser.value(SQUEEZED)), found
    browser.open(page, width=A4_PIXELS, media="print")
    assert not (found := browser.value(STICKING_OUT)), found


def text_of(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return "\n".join(
            page.get_textpage().get_text_bounded(bottom=MARGIN_POINTS) for page in document
        )


def squashed(text):
    """Without what wrapping changes. PDFium reads a hyphen at a line's end as U+0002."""
    return re.sub(r"[\s\x02\ufffe-]", "", text)


def evidence_of(record):
    yield from filter(None, [record.info.commit, record.scope.features_digest])
    yield from (description.text for description in record.scope.descriptions)
    yield from (warning.message for warning in record.warnings)
    yield from (result.name for result in record.scope.left_out)
    for system in record.environment.systems:
        yield from (system.description, system.manifests_digest, *system.simulated_pods)
    for section in record.sections.values():
        yield from (section.title, section.finding, section.explanation)
        yield from (cell for row in section.rows for cell in row)
    for result in record.scenarios.values():
        yield from (result.name, result.description, result.reason, *result.requirements)
        yield from (warning.message for warning in result.warnings)
        for step in result.steps:
            yield from (step.text, step.docstring or "", *step.seen, *step.variables.values())
            yield from (cell for row in step.table or () for cell in row)
            yield from (call.text for call in step.calls)
        for attempt in [result, *result.attempts]:
            yield from _of_failure(attempt)


def _of_failure(attempt):
    yield from (attempt.rerun, attempt.cleanup_failure or "")
    if attempt.failure:
        yield attempt.failure.message
        yield from (line for change in attempt.failure.changes for line in change.lines)
    if diagnostics := attempt.evidence:
        yield from (line for change in diagnostics.changes for line in change.lines)
        yield from (entry.text for entry in diagnostics.sightings)
        yield from (*diagnostics.objects.values(), *diagnostics.gaps)
