"""Which system's reconcile counts for which subject."""

import pytest

from gherkube.errors import Inconclusive
from gherkube.scenario.evidence import Evidence, EvidenceTracker, Subject

OWNED = Subject('ConfigMap "web"', systems=["widgets"])
NAMED = Subject(systems=["widgets"], is_system_named=True)


def after_reconciles_by(*systems):
    tracker = EvidenceTracker()
    for system in systems:
        tracker.record(Evidence(tracker.now(), "It was reconciled", [system]))
    return tracker


def test_another_systems_reconcile_says_nothing_about_a_system_that_the_step_names():
    with pytest.raises(Inconclusive, match='but not by system "widgets"'):
        after_reconciles_by("gadgets").require(NAMED)


def test_another_systems_reconcile_counts_for_an_object_but_is_in_doubt():
    evidence = after_reconciles_by("gadgets").require(OWNED)
    assert 'not by system "widgets"' in evidence.wrong_system(OWNED)


@pytest.mark.parametrize("order", [("widgets", "gadgets"), ("gadgets", "widgets")])
def test_the_reconcile_by_the_owners_system_is_preferred(order):
    assert after_reconciles_by(*order).require(OWNED).systems == ["widgets"]
