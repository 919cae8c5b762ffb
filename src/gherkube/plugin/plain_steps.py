"""Has plain pytest-bdd steps run by `run_body`, as gherkube's own sentences are."""

import functools
from collections.abc import Callable
from typing import Any

import pytest
from pytest_bdd import parser
from pytest_bdd.steps import StepFunctionContext, step_function_context_registry

from gherkube.steps.bodies import run_body
from gherkube.steps.definition import Sentence


class PlainStepsPlugin:
    """Replaces a definition's function for one call, since no hook is given a step's result."""

    @pytest.hookimpl(trylast=True)
    def pytest_bdd_before_step_call(
        self, request: pytest.FixtureRequest, step: parser.Step, step_func: Callable[..., Any]
    ) -> None:
        if isinstance(getattr(step_func, "__self__", None), Sentence):
            return
        # One function may have several definitions, and the hook does not say which is in use.
        definitions = [
            each for each in step_function_context_registry.values() if each.step_func is step_func
        ]

        def call(definition: StepFunctionContext, /, **arguments: Any) -> Any:
            for each in definitions:
                each.step_func = step_func
            is_check = step.type == "then" and definition.target_fixture is None
            return run_body(step_func, arguments, request, is_check=is_check)

        for definition in definitions:
            definition.step_func = functools.partial(call, definition)
