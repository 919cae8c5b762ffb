"""Runs a step's function to its end, and heeds what a check returns.

Calling an `async def` or a generator function runs none of it, and pytest-bdd ignores the result.
"""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import pytest

from gherkube.checks.mismatch import Mismatch
from gherkube.checks.reads import ReadingCheck
from gherkube.errors import CheckFailed, InputError
from gherkube.scenario.state import ScenarioState

_RUN = pytest.StashKey[Callable[[Coroutine[Any, Any, Any]], Any]]()
_ENDED = object()


def run_body(
    function: Callable[..., Any],
    arguments: dict[str, Any],
    request: pytest.FixtureRequest,
    *,
    is_check: bool,
) -> Any:
    """Call a step's function, and return its value.

    A coroutine is awaited. A generator runs to its `yield`, and on from there at clean-up, as a
    fixture does. A check fails if its value is False or has a Mismatch.
    """
    value = function(**arguments)
    while inspect.iscoroutine(value):
        value = _await(value, request)
    # An action may well return another function's generator, such as a stream with no end.
    yields = inspect.isgeneratorfunction(inspect.unwrap(function))
    if inspect.isasyncgen(value):
        stream = value
        value = _first(lambda: _await(anext(stream, _ENDED), request), request)
    elif inspect.isgenerator(value) and (yields or is_check):
        generator = value
        value = _first(lambda: next(generator, _ENDED), request)
    if is_check:
        _refuse_failure(value, request)
    return value


def _first(advance: Callable[[], Any], request: pytest.FixtureRequest) -> Any:
    def finish() -> None:
        if advance() is not _ENDED:
            raise InputError("A step yields twice, so its end never ran. Keep one `yield`.")

    if (value := advance()) is _ENDED:
        return None
    if not _mismatches(value):  # else it lists them, and has nothing to clean up
        request.addfinalizer(finish)
    return value


def _await(awaitable: Awaitable[Any], request: pytest.FixtureRequest) -> Any:
    """Await something in the scenario's event loop, which all its steps share."""
    import asyncio

    async def wait() -> Any:
        return await awaitable

    stash = request.node.stash
    if _RUN not in stash:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # not the thread's own loop
        stash[_RUN] = runner.run
        request.addfinalizer(runner.close)
        request.addfinalizer(lambda: stash.__delitem__(_RUN))
    return stash[_RUN](wait())


def _mismatches(value: object) -> list[Mismatch]:
    values = value if isinstance(value, list | tuple) else [value]
    return [each for each in values if isinstance(each, Mismatch)]


def _refuse_failure(value: object, request: pytest.FixtureRequest) -> None:
    values = value if isinstance(value, list | tuple) else [value]
    if any(each is False for each in values):
        raise CheckFailed("The step returned False. Use `assert` to say what differs.")
    if isinstance(value, AssertionError | CheckFailed):
        raise value
    if inspect.isfunction(value) or isinstance(value, ReadingCheck):
        doubt = "The step returned a function, which nothing calls. Give it to `scenario.expect`."
        request.getfixturevalue("scenario").warn("returned-function", doubt)
    if values and all(isinstance(each, str) and each for each in values):
        doubt = "The step returned lines, which fail nothing. If they are problems, use `assert`."
        request.getfixturevalue("scenario").warn("returned-lines", doubt)
    if mismatches := _mismatches(value):
        state: ScenarioState = request.getfixturevalue("gherkube_state")
        # Which kind they are about is not known, so mask as for a Secret.
        show = state.run.masker.formatter_for({"kind": "Secret"})
        lines = [mismatch.render(show) for mismatch in mismatches]
        raise CheckFailed("\n  ".join(["The step returned a mismatch:", *lines]))
