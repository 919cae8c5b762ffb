"""The hooks of a run with `--coverage` or `--debugger`."""

from collections.abc import Generator
from typing import Any

import pytest

from gherkube.develop.debugger import FOREVER
from gherkube.develop.tools import Tools
from gherkube.errors import InputError
from gherkube.run.run import Run


class DevelopingPlugin:
    """Attaches the tools in each process, and has the main one finish them."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self._run = run
        self._lines: list[str] = []
        self._is_debugging = config.getoption("gherkube_debugger") is not None
        self._has_timeouts = not self._is_debugging or bool(config.getoption("gherkube_timeout"))
        if self._is_debugging and config.getoption("tx", None):
            raise InputError("--debugger takes one scenario at a time, so leave out -n.")
        if self._is_debugging and config.getoption("gherkube_report"):
            raise InputError(
                "--debugger writes no report: a system that is held up does nothing wrong, so a "
                "pass would mean little. Leave out --report."
            )
        self._tools = Tools.read(lambda name: config.getoption(f"gherkube_{name}"))
        self._tools.attach(run)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        value = yield
        if fixturedef.argname == "gherkube_state" and self._is_debugging:
            for state in value.on_each_cluster:
                state.run.cluster.client.outwaits_webhooks = True
            if not self._has_timeouts:
                value.steps.extend_timeout(FOREVER)
        return value

    @pytest.hookimpl(trylast=True)  # after the last clean-up, and after xdist's workers
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not hasattr(session.config, "workerinput") and not session.config.option.collectonly:
            self._lines = self._tools.finish(self._run)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.line(line)
