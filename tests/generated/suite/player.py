"""Performs steps through pytest-bdd's hooks and definitions, and records the verdicts.

A scenario ends at its first failure, and costs a namespace. Here a test goes on to the next check.
"""

import json
from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import pytest_bdd.plugin
from pytest_bdd.steps import step_function_context_registry

from gherkube.errors import GherkubeError

AT_ONCE = "within 1 millisecond, "
BRIEFLY = "for 1 millisecond, "


@dataclass(frozen=True)
class Check:
    text: str
    passes: bool | None
    """The right verdict. If the rules leave it open, the check is run only for the laws."""
    why: str
    """What decides it."""
    document: object = None
    prefix: str = AT_ONCE


class Player:
    def __init__(self, request):
        self._request = request
        self._definitions = list(step_function_context_registry.values())
        # pytest-bdd's own hook only reports on a scenario, and there is none.
        self._before_step = request.config.pluginmanager.subset_hook_caller(
            "pytest_bdd_before_step", [pytest_bdd.plugin]
        )
        self.story = []
        """What led to the present state, to show beside a wrong verdict."""
        self.counts = Counter()
        self.wrong = []

    def act(self, text, document=None):
        self.story.append(_shown(text, document))
        self._perform("when", text, document)

    def attempt(self, check):
        """None if the check passes, else its error. Any error but gherkube's own is a bug."""
        try:
            self._perform("then", check.prefix + check.text, check.document)
        except GherkubeError as error:
            return error
        return None

    def judge(self, *checks):
        """Compare each verdict with the right one. Several checks must contradict each other."""
        errors = [self.attempt(check) for check in checks]
        for check, error in zip(checks, errors, strict=True):
            if check.passes is not None:
                self.record(check, error)
        if len(checks) > 1 and not any(errors):
            self._report("false pass", "a check and its negation both pass", checks, None)

    def record(self, check, error):
        self.counts["must pass" if check.passes else f"must not pass: {check.why}"] += 1
        if check.passes != (error is None):
            self._report("false alarm" if error else "false pass", check.why, [check], error)

    def _report(self, fault, why, checks, error):
        steps = [_shown(check.prefix + check.text, check.document) for check in checks]
        error = error and f"{type(error).__name__}: {error}"
        self.wrong.append(
            {"fault": fault, "why": why, "steps": steps, "error": error, "story": list(self.story)}
        )

    def _perform(self, keyword, text, document):
        (definition,) = (each for each in self._definitions if each.parser.is_matching(text))
        self._before_step(
            request=self._request,
            feature=SimpleNamespace(filename=str(self._request.path)),
            scenario=None,
            step=SimpleNamespace(type=keyword, line_number=1, name=text),
            step_func=definition.step_func,
        )
        docstring = None if document is None else json.dumps(document)
        arguments = definition.parser.parse_arguments(text)
        definition.step_func(request=self._request, docstring=docstring, **arguments)


def _shown(text, document):
    return text if document is None else f"{text} {json.dumps(document)}"
