"""Writes the first feature. Each scenario's name says no more than its steps check."""

import os
import textwrap
from collections.abc import Iterator
from pathlib import Path

from gherkube.documents.yaml import dump
from gherkube.init.draft import Draft
from gherkube.init.findings import Findings, Response, Tried
from gherkube.init.samples import Sample, moved
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import name_of, namespace_of

FEATURE = Path("features", "first.feature")


def feature_files(draft: Draft, samples: list[Sample], findings: Findings) -> dict[Path, str]:
    """Return the text of the feature, and of the copies of samples that it needs, by path."""
    writer = _Writer(draft)
    if responding := [tried for tried in findings.tried if any(tried.responses)]:
        about = "These steps record what the manager did once. Check that it is what you intend."
        scenarios = [writer.responds(tried) for tried in responding]
    else:
        about = "A start: no step checks yet what the operator does with a resource."
        scenarios = [writer.starts(findings)]
        scenarios += [writer.outline(samples[0])] if samples else []
    background = ["Background:", f"  Given {writer.system} is installed"]
    body = "\n\n".join("\n".join(lines) for lines in [[about], background, *scenarios])
    text = f"Feature: {draft.project.name}\n{textwrap.indent(body, '  ')}\n"
    return {FEATURE: text, **writer.copies}


class _Writer:
    """Writes scenarios, as lists of lines."""

    def __init__(self, draft: Draft) -> None:
        self.system = f'system "{draft.project.name}"'
        self.copies: dict[Path, str] = {}
        self._draft = draft

    def responds(self, tried: Tried) -> list[str]:
        responses = list(filter(None, tried.responses))
        *inputs, sample = self._applying(tried)
        checks = [check for response in responses for check in _checks(response)]
        steps = [*_steps("Given", inputs), f"When {sample}", *_steps("Then", checks)]
        for response in reversed(responses):
            steps += _deletion(response)
        first = tried.sample.resources[0]
        name = f'The manager responds to the sample {first["kind"]} "{name_of(first)}"'
        return _scenario(name, steps, ["@exclusive"] * tried.is_shared)

    def starts(self, findings: Findings) -> list[str]:
        """Write a scenario that holds for an operator that shows no response to a sample."""
        manager = self._draft.manager
        given = self._applying(findings.tried[0]) if findings.tried else []
        if manager is None:
            return self._installs(given)
        given.append(f"{self.system} is stopped")
        if findings.watched:
            kind, namespace = findings.watched[0]
            name, tags = f"The manager watches the kind {kind} once it starts", ["@requires:audit"]
            given.append(f"the requests of {self.system} are counted from now")
            check = f'{self.system} sent a "watch" request for any {kind}{_inside(namespace)}'
        else:
            name, tags = "The manager's pod becomes ready", []
            if not manager.runs:
                name = "The manifests make a pod, which the local cluster only simulates"
            count = "numberReady" if manager.workload["kind"] == "DaemonSet" else "readyReplicas"
            workload = manager.workload
            target = _target(
                workload["kind"], name_of(workload), namespace_of(workload) or "default"
            )
            check = f'{target} field ".status.{count}" is greater than 0'
        steps = [*_steps("Given", given), f"When {self.system} is started", f"Then {check}"]
        return _scenario(name, steps, tags)

    def outline(self, sample: Sample) -> list[str]:
        """Write, as a comment, a scenario for the user to finish."""
        first = sample.resources[0]
        target = _target(first["kind"], name_of(first), namespace_of(first))
        steps = [
            f"When file {_quoted(self._relative(sample.file.path))} is applied",
            f'Then {target} has condition "Ready" = "True"',
        ]
        lines = _scenario(f"The sample {first['kind']} becomes ready", steps, [])
        return [f"# {line}" for line in ["Next, say what should happen. For example:", *lines]]

    def _installs(self, given: list[str]) -> list[str]:
        """Write a scenario for manifests that run nothing."""
        # Without a cluster, only these kinds' scope is certain.
        known = [obj for obj in self._draft.objects if obj["kind"] in (CRD, "Namespace")]
        obj = min(known, key=lambda each: each["kind"], default=None)
        target = _target(obj["kind"], name_of(obj), None) if obj else 'Namespace "default"'
        steps = [*_steps("Given", given), f"Then {target} exists"]
        return _scenario("The cluster accepts the manifests", steps, ["@static"])

    def _applying(self, tried: Tried) -> list[str]:
        paths = []
        for file in (*tried.sample.inputs, tried.sample.file):
            path = file.path
            if tried.namespace:
                copy = Path("features", "copies", path.relative_to(self._draft.project.directory))
                about = "# A copy of a sample, in the one namespace that the manager watches.\n"
                documents = (dump(moved(obj, tried.namespace)) for obj in file.objects)
                self.copies[copy], path = about + "---\n".join(documents), self._draft.suite / copy
            paths.append(self._relative(path))
        return [f"file {_quoted(path)} is applied" for path in paths]

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self._draft.suite / FEATURE.parent)


def _checks(response: Response) -> Iterator[str]:
    target = _target(response.kind, response.name, response.namespace)
    for owned in response.owned:
        there = "there is 1" if owned.count == 1 else f"there are {owned.count}"
        yield f"{there} {owned.kind}{_inside(owned.namespace)} owned by {target}"
    for finalizer in response.finalizers:
        yield f'{target} field ".metadata.finalizers" contains {_quoted(finalizer)}'
    if response.good_condition:
        yield f'{target} has condition "{response.good_condition}" = "True"'
    elif response.good_phase:
        yield f'{target} field ".status.phase" is "{response.good_phase}"'
    elif response.status_key:
        if response.conditions:
            yield f"# It reported {' '.join(', '.join(response.conditions).split())}."
        yield f"{target} satisfies \"has(self.status) && '{response.status_key}' in self.status\""
    elif response.event and not (response.owned or response.finalizers):
        yield f"{target} has event {_quoted(response.event)}"


def _deletion(response: Response) -> list[str]:
    target = _target(response.kind, response.name, response.namespace)
    if kept := response.kept_finalizers:
        releases = [f"{target} is released from finalizer {_quoted(name)}" for name in kept]
        why = "# Only to clean up: the manager kept its finalizer, perhaps for want of a service."
        return [why, *_steps("When", [f"{target} is deleted", *releases])]
    if response.finalizers:
        return [f"When {target} is deleted", f"Then {target} does not exist"]
    return []


def _scenario(name: str, steps: list[str], tags: list[str]) -> list[str]:
    return [*tags, f"Scenario: {name}", *(f"  {step}" for step in steps)]


def _steps(keyword: str, sentences: list[str]) -> list[str]:
    lines = []
    for sentence in sentences:
        is_comment = sentence.startswith("#")
        lines.append(sentence if is_comment else f"{keyword} {sentence}")
        keyword = keyword if is_comment else "And"
    return lines


def _target(kind: str, name: str, namespace: str | None) -> str:
    return f"{kind} {_quoted(name)}{_inside(namespace)}"


def _inside(namespace: str | None) -> str:
    return f' in namespace "{namespace}"' if namespace else ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
