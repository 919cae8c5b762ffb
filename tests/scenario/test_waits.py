"""Any interleaving of writes, deliveries and lost history gives the right verdict or a gap."""

import threading
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from hypothesis import event, given, settings
from hypothesis import strategies as st

from gherkube.errors import CheckFailed, Inconclusive, Location
from gherkube.kube.api import Listing
from gherkube.kube.discovery import PODS
from gherkube.kube.feed import Feed
from gherkube.kube.view import Query, View
from gherkube.masking.masker import Masker
from gherkube.scenario import waits
from gherkube.scenario.evidence import EvidenceTracker
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.step import Steps

WRITES = ("good", "bad", "delete", "other object")
MOVES = st.lists(st.sampled_from([*WRITES, "good", "deliver", "deliver", "expire"]), max_size=12)
seeded = settings(derandomize=True, deadline=None, max_examples=600, database=None)


class NoSystems(list):
    def raise_on_crash(self):
        pass

    def running_and_not(self):
        return [], []

    def denials(self):
        return []


class World:
    """An API server, a lagging watch and a clock. A move is made whenever the harness waits."""

    def __init__(self):
        self.now = 0.0
        self.resource_version = 1
        self.states = [self._object("mine", "good")]
        self.in_flight = []
        self.has_expired = False
        self.moves = []
        self.feed = Feed(self.resource_version, threading.Condition())
        self.feed.connected_at = float("-inf")
        self.api = self

    def _object(self, name, value):
        return {
            "metadata": {"name": name, "resourceVersion": str(self.resource_version)},
            "value": value,
        }

    def move(self, move):
        if move == "deliver" and self.in_flight:
            self.feed.add(*self.in_flight.pop(0), 1)
        elif move == "expire":
            self.has_expired |= bool(self.in_flight)
            self.in_flight.clear()
            self.feed.skip_to(self.resource_version, "410")
        elif move in WRITES and (move != "delete" or self.states[-1]):
            self.resource_version += 1
            obj = self._object("other" if move == "other object" else "mine", move)
            self.in_flight.append(("DELETED" if move == "delete" else "MODIFIED", obj))
            if move != "other object":
                self.states.append(None if move == "delete" else obj)

    def list(self, *_, **__):
        self.listed = len(self.states)
        return Listing([state for state in self.states[-1:] if state], self.resource_version)

    def watch(self, *_):
        return SimpleNamespace(feed=self.feed, reconnect=lambda: None)

    def wait(self, has_changes, seconds):
        if has_changes():
            return
        if self.moves or self.in_flight:
            self.move(self.moves.pop(0) if self.moves else "deliver")
            self.now += 0.001
        else:
            self.now += max(seconds, 0.001)

    def verdict(self, wait, view, window=None):
        steps = Steps(Location(Path(__file__)), timeout=1)
        waiting = waits.Waits(
            self, steps, NoSystems(), EvidenceTracker(), LastAction(self, ""), Masker()
        )

        def find_problems():
            return [] if [obj["value"] for obj in view.objects] == ["good"] else ["bad"]

        with (
            mock.patch.object(waits.time, "monotonic", lambda: self.now),
            steps.prefixed(window=window),
        ):
            try:
                getattr(waiting, wait)([view], find_problems)
            except CheckFailed:
                return "failed"
            except Inconclusive:
                return "gap"
        return "passed"


def is_good(state):
    return bool(state) and state["value"] == "good"


@seeded
@given(before=MOVES, during=MOVES)
def test_eventually_checks_the_present_and_what_follows(before, during):
    world = World()
    for move in before:
        world.move(move)
    first, world.moves = len(world.states) - 1, during
    verdict = world.verdict("eventually", View(world, Query(PODS, name="mine")))
    event(verdict)
    held = any(map(is_good, world.states[first:]))
    assert verdict != "gap"
    if verdict == "passed":
        assert held
    else:
        assert not is_good(world.states[-1])
        assert world.has_expired or not held


@seeded
@given(before=MOVES, during=MOVES, window=st.sampled_from([None, 0.003, 0.5]))
def test_throughout_sees_every_version_or_reports_a_gap(before, during, window):
    world = World()
    baseline = world.list()
    for move in before:
        world.move(move)
    world.moves = during
    world.listed = None
    view = View(world, Query(PODS, name="mine"), baseline)
    verdict = world.verdict("throughout", view, window)
    event(verdict)
    if verdict == "passed":
        assert world.listed
        assert all(map(is_good, world.states[: world.listed]))
    elif verdict == "failed":
        assert not all(map(is_good, world.states))
    else:
        assert world.has_expired
