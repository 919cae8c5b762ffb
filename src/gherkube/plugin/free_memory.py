"""Frees what pytest's reports would keep of each scenario until the run ends."""

from collections import defaultdict

import pytest
from pytest_bdd.reporting import scenario_reports_registry, test_report_context_registry


class FreeMemoryPlugin:
    """Drops an item's results at `logfinish`, when every other plugin has read its reports."""

    def __init__(self) -> None:
        self._reports: defaultdict[str, list[pytest.TestReport]] = defaultdict(list)
        self._items: dict[str, pytest.Item] = {}

    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self._items[item.nodeid] = item

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports[report.nodeid].append(report)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        for report in self._reports.pop(nodeid, ()):
            vars(report).pop("gherkube", None)
            test_report_context_registry.pop(report, None)
        if item := self._items.pop(nodeid, None):
            scenario_reports_registry.pop(item, None)
