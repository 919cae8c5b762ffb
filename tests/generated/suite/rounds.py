"""The tests that `gherkube run` runs. Each plays one round of cases, and adds a line to a file."""

import json
import os
from pathlib import Path
from random import Random

import pytest
from delays import delay
from histories import history
from kinds import gadget_definition
from paths import Filter, at
from player import Player
from stand_in import StandIn
from states import conditions, fields, sets

SEED, CASES = os.environ["SEED"], int(os.environ["CASES"])
ROUND = 250
SHARES = {fields: 0.62, history: 0.25, sets: 0.1, conditions: 0.03}


@pytest.fixture(scope="session")
def stand_ins():
    return []


@pytest.fixture
def operator(scenario, stand_ins, tmp_path):
    if not stand_ins:
        scenario.run_script(f'cp "$KUBECONFIG" "{tmp_path}/kubeconfig"')
        stand_ins.append(StandIn((tmp_path / "kubeconfig").read_text()))
        definition = gadget_definition()
        stand_ins[0].create(definition)
        established = ("status", "conditions", Filter("type", "Established"), "status")
        name = definition["metadata"]["name"]
        stand_ins[0].wait(definition["kind"], name, lambda obj: at(obj, established) == "True")
    stand_ins[0].namespace = scenario.namespace
    return stand_ins[0]


@pytest.fixture
def player(request, scenario):
    yield (made := Player(request))
    with Path(os.environ["VERDICTS"]).open("a") as file:
        print(json.dumps({"counts": made.counts, "wrong": made.wrong}), file=file)


def play(story, name, player, operator):
    """A story depends only on the seed and its name."""
    player.story = [f"story {name}"]
    story(Random(f"{SEED} {name}"), player, operator, name)


@pytest.mark.parametrize("number", range(-(-CASES // ROUND)))
def test_round(player, operator, number):
    enough = 0
    for story, share in SHARES.items():
        enough, played = enough + share * ROUND, 0
        while not played or player.counts.total() < enough:
            play(story, f"{story.__name__}-{number}-{played}", player, operator)
            played += 1


def test_delays(scenario, player, operator):
    scenario.install("demo")  # only a running system is waited for
    for number in range(6 + CASES // 400):
        play(delay, f"delay-{number}", player, operator)
