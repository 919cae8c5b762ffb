"""Renders cucumber.json. Viewers take a scenario's status from its steps, so each goes in one."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gherkube.report.entries import ScenarioResult, StepResult
from gherkube.report.outline import by_file
from gherkube.report.record import Record
from gherkube.report.terminal import failure_text, full_failure_text
from gherkube.report.text import iso_time, slug
from gherkube.report.verdict import verdict_of
from gherkube.report.warnings import unacknowledged

Node = dict[str, Any]


def render_cucumber(record: Record) -> Iterator[str]:
    verdict = verdict_of(record)
    description = " ".join([f"Run: {verdict.headline}.", *(r.text for r in verdict.reasons)])
    if verdict.warnings:
        description = "\n".join([description, verdict.warning_count, *map(str, record.warnings)])
    began = record.info.started
    features = [
        _feature(file, results[0].feature or file, description, results)
        for file, results in by_file(record).items()
    ]
    if errors := verdict.run_errors:  # else a viewer would show the run as green
        whole = ScenarioResult("", "The run as a whole", "gherkube", 1, "gherkube", status="failed")
        step = _added_step("Then", "the run is complete", 1, "failed", "\n".join(errors))
        element = _scenario(whole, began) | {"steps": [step]}
        features.append(_feature("gherkube", "gherkube", description, [element]))
    # Each scenario becomes a node only as it is written.
    encoder = json.JSONEncoder(indent=1, default=lambda result: _scenario(result, began))
    yield from encoder.iterencode(features)
    yield "\n"


def _feature(
    file: str, name: str, description: str, elements: Sequence[ScenarioResult | Node]
) -> Node:
    return {
        "uri": file,
        "id": slug(file),
        "keyword": "Feature",
        "name": name,
        "description": description,
        "line": 1,
        "tags": [],
        "elements": elements,
    }


def _scenario(result: ScenarioResult, began: float) -> Node:
    marks = [slug(result.status)] if result.status in ("known defect", "flaky", "not run") else []
    reason = result.reason and f"{result.status}: {result.reason}"
    steps = _steps(result)
    marks += ["warning"] if unacknowledged(result.warnings) else []
    lines = [result.rule and f"Rule: {result.rule}", reason, *map(str, result.warnings)]
    for number, attempt in enumerate(result.attempts, start=1):
        output = f"Attempt {number} failed.\n{full_failure_text(attempt)}"
        steps[-1].setdefault("output", []).append(output)
    return {
        "id": f"{slug(result.file)};{slug(result.name)};{result.line}",
        "type": "scenario",
        "keyword": "Scenario",
        "name": result.name,
        "description": "\n".join(filter(None, lines)),
        "line": result.line,
        "start_timestamp": iso_time(result.started or began),
        "tags": [{"name": f"@{tag}"} for tag in [*result.tags, *marks]],
        "steps": steps,
    }


def _steps(result: ScenarioResult) -> list[Node]:
    steps, failure = [_step(step, result.file) for step in result.steps], result.failure
    bad = "pending" if result.status == "known defect" else "failed"
    if failure and failure.step is not None:
        steps[failure.step]["result"] |= {"status": bad, "error_message": failure_text(result)}
    elif failure:
        has_begun = not steps or any(step.started for step in result.steps)
        index, keyword = (len(steps), "After") if has_begun else (0, "Before")
        steps.insert(index, _added_step(keyword, "the steps", result.line, bad, failure.message))
    elif result.status not in ("passed", "flaky", "failed"):
        if all(step["result"]["status"] == "passed" for step in steps):
            steps.append(_added_step("*", result.name, result.line, "skipped"))
    elif not steps:  # a Python test
        steps.append(_added_step("*", result.name, result.line, "passed"))
    if message := result.cleanup_failure:
        steps.append(_added_step("After", "clean-up", result.line, "failed", message))
    return steps


def _step(step: StepResult, file: str) -> Node:
    status = step.status if step.status in ("passed", "failed") else "skipped"
    node: Node = {
        "keyword": f"{step.keyword} ",
        "name": step.text,
        "line": step.line,
        "match": {"location": f"{file}:{step.line}"},
        "result": {"status": status, "duration": round(step.seconds * 1e9)},
    }
    if step.docstring is not None:
        node["doc_string"] = {"value": step.docstring, "line": step.line + 1}
    if step.table:
        node["rows"] = [{"cells": row} for row in step.table]
    if step.seen:
        node["output"] = list(step.seen)
    return node


def _added_step(keyword: str, name: str, line: int, status: str, message: str = "") -> Node:
    result = {"status": status, "duration": 0} | ({"error_message": message} if message else {})
    return {
        "keyword": f"{keyword} ",
        "name": name,
        "line": line,
        "match": {"location": "gherkube"},
        "result": result,
    }
