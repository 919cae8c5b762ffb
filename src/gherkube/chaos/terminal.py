"""Words the results of `chaos`, for the terminal and for the record."""

import statistics
import textwrap
import time
from collections.abc import Iterator

from gherkube.chaos.patterns import PATTERNS
from gherkube.chaos.results import VERDICTS, Finding, Results
from gherkube.diagnostics.changes import HAD_EVENT
from gherkube.report.text import counted

_MOST_DIFFERENCES = 8
_CHANGES_BEFORE, _CHANGES_AFTER = 4, 12
_MOST_FIELDS = 3
_MOST_OTHERS = 5


def result_lines(results: Results) -> Iterator[str]:
    """Yield the findings, the plans without a verdict, and the totals."""
    for number, finding in enumerate(results.findings, 1):
        yield ""
        yield f"Finding {number}: {finding.tried.plan.fault}"
        yield _indented(f"In {finding.tried.scenario}")
        yield _indented(difference_text(finding))
        yield _indented("Timeline:\n" + _indented("\n".join(_timeline(finding))))
        yield _indented(f"Replay it:\n  {finding.replay}")
        yield _indented(advice(finding))
    yield ""
    for tried in results.plans:
        if tried.verdict not in ("survived", "finding"):
            yield f"{tried.verdict}: {tried.id}: {tried.scenario}: {tried.plan.fault}"
            yield _indented(tried.reason)
    yield from results.notes
    yield from results.problems
    for pattern in PATTERNS:
        if results.counts(pattern):
            yield f"  {pattern:10}  {_verdicts(results, pattern)}"
    yield from filter(None, [left_out(results), total(results)])


def difference_text(finding: Finding) -> str:
    lines = [each.text for each in finding.differences[:_MOST_DIFFERENCES]]
    if more := len(finding.differences) - len(lines):
        lines.append(f"And {counted(more, 'more difference')}.")
    return "\n".join([*lines, *finding.notes])


def advice(finding: Finding) -> str:
    """Give the regression test, and the other plans that seem to have the same cause."""
    lines = ["As a regression test, in a file beside it that has no Background:"]
    lines.append(_indented(finding.regression_test))
    if finding.also:
        lines.append(f"{counted(len(finding.also), 'more plan')} did the same damage, once each:")
        lines += [f"  {t.id}: {t.scenario}: {t.plan.fault}" for t in finding.also[:_MOST_OTHERS]]
    return "\n".join(lines)


def left_out(results: Results) -> str:
    parts = []
    if results.pruned:
        parts.append(f"{counted(results.pruned, 'plan')} on which the clean runs disagree")
    if results.over_budget:
        parts.append(f"{counted(results.over_budget, 'plan')} beyond the --budget")
    return f"Left out: {', and '.join(parts)}." if parts else ""


def total(results: Results) -> str:
    if not results.fired:
        return "No fault fired, so nothing was shown."
    median = statistics.median(tried.seconds for tried in results.fired)
    plans = f"{counted(len(results.plans), 'plan')}, a median of {median:.1f} s each"
    return f"{counted(len(results.findings), 'finding')} from {plans}: {_verdicts(results)}"


def _verdicts(results: Results, pattern: str | None = None) -> str:
    counts = results.counts(pattern)
    words = {"finding": "did damage"}
    return ", ".join(f"{counts[v]} {words.get(v, v)}" for v in VERDICTS if counts[v])


def _timeline(finding: Finding) -> Iterator[str]:
    changes = [c for c in finding.timeline if c.what != HAD_EVENT]  # the reports have those
    changes = [c for c in changes if c.lines or c.what != "changed"]
    fault = next(index for index, change in enumerate(changes) if change.what == "fired")
    for change in changes[max(fault - _CHANGES_BEFORE, 0) : fault + _CHANGES_AFTER + 1]:
        clock = time.strftime("%H:%M:%S", time.localtime(change.time))
        by = f" by {', '.join(change.managers)}" if change.managers else ""
        yield f"{clock}.{int(change.time % 1 * 1000):03} {change.title}{by}"
        shown = change.lines[:_MOST_FIELDS] if change.what != "fired" else []
        yield from (f"    {textwrap.shorten(line, 160)}" for line in shown)


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")
