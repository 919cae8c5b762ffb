"""Turns the results of `chaos` into entries of the record, from which every report is made."""

import dataclasses
from collections.abc import Iterator

from gherkube.chaos.results import Finding, Results, TriedPlan
from gherkube.chaos.terminal import advice, difference_text, left_out, total
from gherkube.report.entries import Failure, ScenarioResult, Section


def entries_of(results: Results, suffix: str) -> Iterator[ScenarioResult | Section]:
    """Yield each finding as a failed scenario, and a section that lists every plan."""
    yield from map(_as_scenario, results.findings)
    plans = sorted(results.plans, key=lambda tried: tried.verdict == "survived")
    yield Section(
        f"Scenarios with a fault{suffix}",
        "\n".join([total(results), *results.problems]),
        not (results.findings or results.problems),
        " ".join(
            [
                "A plan adds one fault to a passing scenario. It is judged by the scenario's "
                "checks, and by each object's end state and history in the clean runs.",
                left_out(results),
                *results.notes,
            ]
        ).strip(),
        ["Plan", "Scenario and fault", "Verdict", "Seconds"],
        list(map(_row, plans)),
        [index for index, tried in enumerate(plans) if tried.verdict == "finding"],
        [n for n, tried in enumerate(plans) if tried.verdict not in ("finding", "survived")],
    )


def _row(tried: TriedPlan) -> list[str]:
    verdict = ": ".join(filter(None, [tried.verdict, " ".join(tried.reason.split())]))
    fault = f"{tried.scenario}: {tried.plan.fault}"
    return [f"{tried.plan.pattern} {tried.id}", fault, verdict, f"{tried.seconds:.1f}"]


def _as_scenario(finding: Finding) -> ScenarioResult:
    result = finding.result
    message = "\n".join([finding.tried.plan.fault, difference_text(finding), "", advice(finding)])
    step = result.failure.step if result.failure else None
    failure = Failure("ChaosFinding", message, step, changes=finding.timeline)
    return dataclasses.replace(
        result, status="failed", failure=failure, cleanup_failure=None, rerun=finding.replay
    )
