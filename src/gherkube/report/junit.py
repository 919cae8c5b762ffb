"""Renders junit.xml in Maven Surefire's format, which has elements for reruns."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gherkube.errors import ExitStatus
from gherkube.report.entries import ScenarioResult
from gherkube.report.outline import by_file, run_details
from gherkube.report.record import Record
from gherkube.report.terminal import full_failure_text, headline_of
from gherkube.report.text import iso_time, printable
from gherkube.report.verdict import verdict_of


def render_junit(record: Record) -> str:
    verdict = verdict_of(record)
    run_properties = {
        "verdict": verdict.headline,
        "reservations": " ".join(reason.text for reason in verdict.reasons),
        **({"warnings": verdict.warning_count} if verdict.warnings else {}),
        **{f"warning {n}": str(warning) for n, warning in enumerate(record.warnings, start=1)},
        **{f"system {s.name}{s.at_release}": s.description for s in record.environment.systems},
        **{name.lower(): value for name, value in run_details(record).items()},
    }
    root = Element("testsuites", name=f"gherkube: {verdict.headline}")
    began = iso_time(record.info.started)[:19]
    for file, results in by_file(record).items():
        suite = _add(root, "testsuite", name=results[0].feature or file, timestamp=began, file=file)
        _add_properties(suite, list(run_properties.items()))
        for result in results:
            _add_case(suite, result)
    if errors := verdict.run_errors:  # else a CI page would show the run as green
        suite = _add(root, "testsuite", name="gherkube", timestamp=began)
        _add_properties(suite, list(run_properties.items()))
        case = _add(suite, "testcase", classname="gherkube", name="The run as a whole", time="0")
        _add(case, "error", "\n".join(errors), message=errors[0], type=verdict.headline)
    for element in [*root, root]:
        _set_totals(element)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(suite: Element, result: ScenarioResult) -> None:
    names = {"classname": result.feature or result.file, "name": result.name}
    source = {"file": result.file, "line": str(result.line)}
    case = _add(suite, "testcase", **names, **source, time=f"{result.seconds:.3f}")
    properties = [("status", result.status), *(("requirement", id_) for id_ in result.requirements)]
    properties += [("warning", str(warning)) for warning in result.warnings]
    _add_properties(case, properties + ([("rule", result.rule)] if result.rule else []))
    if result.status == "failed":
        is_failure = result.failure and result.failure.exit_status == ExitStatus.FAILED
        tag = "failure" if is_failure else "error"
        _add(case, tag, full_failure_text(result), **_cause(result))
    elif result.status not in ("passed", "flaky"):
        message = ": ".join(filter(None, [result.status, result.reason]))
        _add(case, "skipped", full_failure_text(result), message=message)
    for attempt in result.attempts:
        tag = "flakyFailure" if result.status == "flaky" else "rerunFailure"
        _add(_add(case, tag, **_cause(attempt)), "stackTrace", full_failure_text(attempt))
    if result.steps:
        lines = [
            f"{step.status:8} {step.keyword} {step.text}"
            + "".join(f"\n{'':11}{seen}" for seen in step.seen)
            for step in result.steps
        ]
        _add(case, "system-out", "\n".join(lines))
    if result.warnings:  # few CI pages show properties
        _add(case, "system-err", "\n".join(map(str, result.warnings)))


def _cause(result: ScenarioResult) -> dict[str, str]:
    kind = result.failure.kind if result.failure else "CleanupFailed"
    return {"message": headline_of(result), "type": kind}


def _set_totals(element: Element) -> None:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for name, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        element.set(name, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def _add_properties(parent: Element, properties: list[tuple[str, str]]) -> None:
    element = _add(parent, "properties")
    for name, value in properties:
        _add(element, "property", name=name, value=value)


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {k: printable(v) for k, v in attributes.items()})
    element.text = printable(text) or None
    return element
