"""Collects a suite with pytest without running it, for `gherkube lint` and `steps`."""

import argparse
import contextlib
import io
from dataclasses import dataclass, field

import pytest

from gherkube.cli.run import pytest_arguments, run_pytest
from gherkube.lint import reference
from gherkube.plugin.activation import parts_of
from gherkube.plugin.collection import CollectionPlugin
from gherkube.plugin.step_lookup import definitions_seen_by


@dataclass(eq=False)
class CollectedSuite:
    """A pytest plugin that records the collected items and the suite's step definitions."""

    collection: CollectionPlugin | None = None
    items: list[pytest.Item] = field(default_factory=list)
    entries: list[reference.SentenceDoc] = field(default_factory=list)
    has_failed: bool = False
    _nodes: list[pytest.Collector] = field(default_factory=list)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.items.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.has_failed |= report.failed

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._nodes.append(collector)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.collection = parts_of(session.config).collection
        directories = [node for node in self._nodes if not isinstance(node, pytest.File)]
        seen = {id(d): d for node in directories for d in definitions_seen_by(node)}
        shared = [each.definition for each in self.collection.shared.steps]
        self.entries = list(map(reference.SentenceDoc.of, [*seen.values(), *shared]))


def collect(args: argparse.Namespace) -> CollectedSuite | None:
    """Collect the suite. If its Python or config cannot load, print why and return None."""
    suite, output = CollectedSuite(), io.StringIO()
    with contextlib.redirect_stdout(output):
        run_pytest([*pytest_arguments(args), "--collect-only", "-qqq"], [suite])
    if suite.collection is None or suite.has_failed:
        print(output.getvalue(), end="")
        return None
    return suite
